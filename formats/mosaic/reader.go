package mosaic

import (
	"context"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// A reader works in two stages: one job decompresses a row group, and then a job
// for each batch decodes a range of its rows.
type reader struct {
	file *File
	selection
	requests []request
	work     *scratch

	// waiting are the row groups that are still to be loaded.
	waiting []*rowGroup
	loads   *pipeline.Queue[*loadedGroup]
	// lastBytes is the size of the last one queued, which stands for the current one.
	lastBytes int64
	// loading is the context of those jobs, which outlive a call of Read.
	loading     context.Context
	stopLoading context.CancelFunc

	current *loadedGroup
	nextRow int
	batches *pipeline.Queue[[]arrow.RecordBatch]
	// ready is what is left of the last job's batches, of which raising may make several.
	ready []arrow.RecordBatch

	// Past the scan's limit nothing is done ahead of need. These count down to it.
	rowsToLoad, rowsToDecode int64
	// stopped is why no more batches will be queued.
	stopped      error
	stopFetching func()
}

// Scan implements [core.File].
func (f *File) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	selected, err := f.selectColumns(scan.Columns)
	if err != nil {
		return nil, err
	}
	indexes, err := scan.Groups(len(f.groups))
	if err != nil {
		return nil, f.inFile(err)
	}
	var groups []*rowGroup
	for _, i := range indexes {
		if f.groups[i].rows > 0 {
			groups = append(groups, &f.groups[i])
		}
	}
	r := &reader{
		file:      f,
		selection: selected,
		requests:  f.schema.requests(selected.sorted),
		work:      newScratch(f.env.Allocator),
		waiting:   groups,
		loads:     pipeline.NewQueue(f.env.Pool, 1, (*loadedGroup).release),
	}
	r.batches = pipeline.NewQueue(f.env.Pool, batchesPerThread(len(selected.sorted)), column.ReleaseAll[arrow.RecordBatch])
	r.loading, r.stopLoading = context.WithCancel(context.WithoutCancel(ctx))
	r.rowsToLoad = math.MaxInt64
	if scan.Limit > 0 {
		r.rowsToLoad = scan.Limit
	}
	r.rowsToDecode = r.rowsToLoad
	r.stopFetching = core.Want(f.src, r.ranges)
	return r, nil
}

// ranges are the buckets that will be read whole. Of a paged one, only its head says where a column is.
func (r *reader) ranges(yield func(core.Range) bool) {
	rows := r.rowsToLoad
	for _, group := range r.waiting {
		for _, request := range r.requests {
			e := group.bucket(request.plan.number)
			isWhole := !e.paged() || !slices.Contains(request.outputs, -1)
			if rows > 0 && isWhole && !yield(core.Range{Offset: e.offset, Size: int64(e.stored)}) {
				return
			}
		}
		rows -= int64(group.rows)
	}
}

// batchesPerThread is lower for a wide table, whose batches are large, and whose
// jobs are long enough to need no spare.
func batchesPerThread(columns int) int {
	if core.BatchBytes(columns) > 4<<20 {
		return 1
	}
	return 2
}

func (r *reader) Schema() *arrow.Schema { return r.schema }

func (r *reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if len(r.ready) == 0 {
		if err := r.refill(ctx); err != nil {
			return nil, err
		}
	}
	batch := r.ready[0]
	r.ready = r.ready[1:]
	return batch, nil
}

// refill reports an error only after the batches that come before it.
func (r *reader) refill(ctx context.Context) (err error) {
	if r.stopped == nil {
		r.stopped = pipeline.Safely(func() error { return r.queueBatches(ctx) })
	}
	if r.batches.Len() > 0 {
		if r.ready, err = r.batches.Pop(ctx); err == nil {
			return nil
		}
		r.batches.Close()
		r.stopped = err
	}
	if stream.IsEnd(r.stopped) || ctx.Err() != nil {
		return r.stopped
	}
	return r.file.inFile(r.stopped)
}

// queueBatches waits for a row group only when there is no batch to wait for.
func (r *reader) queueBatches(ctx context.Context) error {
	for {
		idle := r.batches.Len() == 0
		r.queueLoads(idle && r.current == nil)
		if !idle && (r.rowsToDecode <= 0 || !r.batches.HasRoom(int64(core.BatchBytes(len(r.sorted))))) {
			return nil
		}
		if r.current == nil {
			if r.loads.Len() == 0 && len(r.waiting) == 0 {
				return io.EOF
			}
			if !idle && !r.loads.Ready() {
				return nil
			}
			var err error
			if r.current, err = r.loads.Pop(ctx); err != nil {
				return err
			}
			r.nextRow = 0
		}
		if err := r.queueBatch(); err != nil {
			return err
		}
	}
}

// queueLoads loads ahead as far as the budget allows, and one row group
// whatever its size if it is needed now.
func (r *reader) queueLoads(needed bool) {
	for len(r.waiting) > 0 {
		group := r.waiting[0]
		bytes := loadedBytes(group, r.requests)
		ahead := r.rowsToLoad > 0 && r.loads.HasRoom(bytes+r.lastBytes) && bytes+r.lastBytes <= r.file.env.Pool.Memory()/2
		if !ahead && (!needed || r.loads.Len() > 0) {
			return
		}
		r.waiting, r.lastBytes = r.waiting[1:], bytes
		r.rowsToLoad -= int64(group.rows)
		r.loads.Push(pipeline.Job[*loadedGroup]{Bytes: bytes, Run: func() (*loadedGroup, error) {
			return r.file.loadGroup(r.loading, group, r.requests, len(r.sorted))
		}})
	}
}

func (r *reader) queueBatch() error {
	group, from, limit := r.current, r.nextRow, r.current.rows
	if r.rowsToDecode > 0 {
		limit = int(min(int64(limit), r.rowsToDecode))
	}
	to, size, err := group.cut(from, limit, r.work)
	if err != nil {
		return err
	}
	group.retain()
	r.batches.Push(pipeline.Job[[]arrow.RecordBatch]{Bytes: size, Skip: group.release, Run: func() ([]arrow.RecordBatch, error) {
		defer group.release()
		return r.decode(group, from, to)
	}})
	r.rowsToDecode -= int64(to - from)
	if r.nextRow = to; to == group.rows {
		r.dropCurrent()
	}
	return nil
}

func (r *reader) decode(group *loadedGroup, from, to int) ([]arrow.RecordBatch, error) {
	work := newScratch(r.file.env.Allocator)
	defer work.release()
	batch, err := group.decode(r.stored, from, to, work)
	switch {
	case err != nil:
		return nil, err
	case r.plan == nil:
		return []arrow.RecordBatch{batch}, nil
	}
	defer batch.Release()
	return r.plan.RaiseAll(work.allocator, batch)
}

func (r *reader) dropCurrent() {
	if r.current != nil {
		r.current.release()
		r.current = nil
	}
}

func (r *reader) Close() error {
	r.stopFetching()
	r.stopLoading()
	r.loads.Close()
	r.batches.Close()
	r.dropCurrent()
	r.work.release()
	column.ReleaseAll(r.ready)
	r.ready, r.stopped = nil, fs.ErrClosed
	return nil
}
