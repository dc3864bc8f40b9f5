package arrow

import (
	"context"
	"iter"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/arrays/stream"
)

type reader struct {
	file    *file
	schema  *arrow.Schema
	columns []int
	decoder *ipcbatch.Decoder
	next    func() (message, error)
	queue   *pipeline.Queue[arrow.RecordBatch]

	// wanted counts down the rows that are worth queueing ahead.
	wanted  int64
	limited bool
	// lastBytes stands for the size of the next batch, which is not yet known.
	lastBytes int64
	// end is what follows the queued batches: io.EOF, or an error.
	end error

	// current is being handed out in pieces.
	current    arrow.RecordBatch
	from, step int64

	stopFetching func()
}

func (f *file) Scan(_ context.Context, scan core.Scan) (core.Reader, error) {
	schema, columns, err := core.Project(f.schema.Schema, scan.Columns)
	if err != nil {
		return nil, err
	}
	r := &reader{file: f, schema: schema, columns: columns, next: f.streamMessages(), wanted: scan.Limit, limited: scan.Limit > 0}
	if r.decoder, err = ipcbatch.NewDecoder(f.schema, f.env.Allocator); err != nil {
		return nil, core.InFile(f.src.Name(), err)
	}
	r.stopFetching = func() {}
	if f.footer != nil {
		indexes, err := scan.Groups(len(f.footer.Batches))
		if err != nil {
			return nil, err
		}
		batches := make([]ipcmeta.Block, len(indexes))
		for i, index := range indexes {
			batches[i] = f.footer.Batches[index]
		}
		r.next = f.blockMessages(f.footer.Dictionaries, batches)
		if !r.limited && len(columns) == f.schema.NumFields() {
			r.stopFetching = core.Want(f.src, rangesOf(batches))
		}
	}
	r.queue = pipeline.NewQueue(f.env.Pool, 2, arrow.RecordBatch.Release)
	return r, nil
}

func rangesOf(blocks []ipcmeta.Block) iter.Seq[core.Range] {
	return func(yield func(core.Range) bool) {
		for _, block := range blocks {
			if !yield(core.Range{Offset: block.Offset, Size: block.MetadataBytes + block.BodyBytes}) {
				return
			}
		}
	}
}

func (r *reader) Schema() *arrow.Schema { return r.schema }

func (r *reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if r.current == nil {
		if err := r.advance(ctx); err != nil {
			return nil, err
		}
	}
	batch := stream.Slice(r.current, r.from, r.from+r.step)
	if r.from += r.step; r.from >= r.current.NumRows() {
		r.current.Release()
		r.current = nil
	}
	return batch, nil
}

func (r *reader) advance(ctx context.Context) error {
	for r.end == nil && r.queue.HasRoom(r.lastBytes) && (r.queue.Len() == 0 || !r.limited || r.wanted > 0) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if r.end = r.queueNext(); !stream.IsEnd(r.end) {
			r.end = core.InFile(r.file.src.Name(), r.end)
		}
	}
	if r.queue.Len() == 0 {
		return r.end
	}
	batch, err := r.queue.Pop(ctx)
	if err != nil {
		r.queue.Close()
		r.end = err
		return err
	}
	r.current, r.from, r.step = batch, 0, stream.RowsPerPiece(batch)
	return nil
}

// assumedRatio is how much a compressed batch is taken to grow, for the budget.
const assumedRatio = 4

func (r *reader) queueNext() error {
	next, err := r.next()
	if err != nil {
		return err
	}
	if next.Type == ipc.MessageDictionaryBatch {
		body, err := r.file.read(next.bodyOffset, next.BodyBytes)
		if err != nil {
			return err
		}
		return r.decoder.AddDictionary(next.Message, body)
	}
	batch, err := r.decoder.Batch(next.Message)
	if err != nil || next.Rows == 0 {
		return err
	}
	var stored int64
	for _, index := range r.columns {
		bytes, _ := batch.Describe(index)
		stored += bytes
	}
	if r.lastBytes = stored; next.Compression != 0 {
		r.lastBytes *= assumedRatio
	}
	r.wanted -= next.Rows
	r.queue.Push(pipeline.Job[arrow.RecordBatch]{Bytes: r.lastBytes, Run: func() (arrow.RecordBatch, error) {
		loaded, err := r.load(batch, next, stored)
		return loaded, core.InFile(r.file.src.Name(), err)
	}})
	return nil
}

// bytesPerTask is the least work that is worth a thread, or a read of its own.
const bytesPerTask = 256 << 10

func (r *reader) load(batch *ipcbatch.Batch, m message, stored int64) (arrow.RecordBatch, error) {
	body := func(span ipcmeta.Span) (*memory.Buffer, error) {
		bytes := column.NewVec[byte](r.file.env.Allocator)
		defer bytes.Release()
		if err := core.ReadFull(r.file.src, bytes.Extend(int(span.Size)), m.bodyOffset+span.Offset); err != nil {
			return nil, err
		}
		return bytes.Finish(), nil
	}
	if hasSmallColumns := stored < int64(len(r.columns))*bytesPerTask; hasSmallColumns && stored > m.BodyBytes/2 {
		whole, err := body(ipcmeta.Span{Size: m.BodyBytes})
		if err != nil {
			return nil, err
		}
		defer whole.Release()
		body = ipcbatch.InMemory(whole)
	}
	columns := make([]arrow.Array, len(r.columns))
	tasks := max(1, min(len(columns), int(stored/bytesPerTask)))
	err := r.file.env.Pool.Each(context.Background(), tasks, func(task int) (err error) {
		for i := task * len(columns) / tasks; i < (task+1)*len(columns)/tasks && err == nil; i++ {
			columns[i], err = batch.Column(r.columns[i], body)
		}
		return err
	})
	if err != nil {
		column.ReleaseAll(columns)
		return nil, err
	}
	return column.NewBatch(r.schema, columns, int(m.Rows)), nil
}

func (r *reader) Close() error {
	r.stopFetching()
	r.queue.Close()
	if r.current != nil {
		r.current.Release()
	}
	r.current, r.end = nil, os.ErrClosed
	return nil
}
