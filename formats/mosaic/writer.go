package mosaic

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/writing"
)

// A writer works in two stages. Batches are encoded as they arrive, by a lane of
// jobs for each run of columns, so that a row group is held in compact form. When
// it is full, other jobs compress its buckets.
type writer struct {
	sink     io.Writer
	env      core.Env
	plan     *lower.Plan
	orders   lower.Orders
	schema   *schema
	plans    []*bucketPlan
	settings *settings
	work     *scratch

	group    *openGroup
	sizes    []int64
	lanes    []lane
	encoding *pipeline.Queue[struct{}]

	parts *pipeline.Queue[*part]
	// unwritten is the memory held by the parts in that queue.
	unwritten int64
	// entry gathers the index entry of the row group whose parts are being written.
	entry  rowGroup
	index  []byte
	groups int
	offset int64

	guard writing.Guard
}

type lane struct {
	pipeline.Lane
	work *scratch
}

func newWriter(sink io.Writer, from *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	options, err := writeOptions().Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	w := &writer{sink: sink, env: config.Env.WithDefaults()}
	if err := w.planSchema(from, options); err != nil {
		return nil, err
	}
	if w.settings, err = newSettings(options, w.schema, from); err != nil {
		return nil, err
	}
	columns, pool := len(w.schema.fields), w.env.Pool
	w.work, w.sizes = newScratch(w.env.Allocator), make([]int64, columns)
	// More than four lanes would make the jobs of a narrow batch too short.
	w.lanes = make([]lane, min(columns, 2*pool.Threads(), max(4, columns/64)))
	for i := range w.lanes {
		w.lanes[i].work = newScratch(w.env.Allocator)
	}
	w.encoding = pipeline.NewQueue[struct{}](pool, 2*batchesPerThread(columns), nil)
	w.parts = pipeline.NewQueue(pool, 8, (*part).release)
	return w, nil
}

func (w *writer) planSchema(from *arrow.Schema, options core.Options) error {
	buckets, err := positive(options, "buckets", 1)
	if err != nil {
		return err
	}
	if w.plan, err = lower.NewPlan(from, heldTypes()); err != nil {
		return err
	}
	if w.schema, err = newSchema(w.plan.Schema(), buckets); err != nil {
		return err
	}
	for number := range min(w.schema.buckets, len(w.schema.fields)) {
		w.plans = append(w.plans, w.schema.planBucket(number))
	}
	w.orders = lower.NewOrders(from)
	return nil
}

func (w *writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.guard.Do(ctx, func() error {
		lowered, err := w.plan.Lower(w.env.Allocator, batch)
		if err != nil {
			return err
		}
		defer lowered.Release()
		w.orders.Observe(batch)
		for from := 0; from < int(lowered.NumRows()); {
			p := w.nextPiece(lowered, from)
			if err := w.encode(ctx, p); err != nil {
				return err
			}
			from = p.to
		}
		return w.writeParts(ctx, math.MaxInt64)
	})
}

func (w *writer) Flush(ctx context.Context) error {
	return w.guard.Do(ctx, func() error {
		if err := w.endGroup(ctx); err != nil {
			return err
		}
		return w.writeParts(ctx, -1)
	})
}

func (w *writer) Finish(ctx context.Context) error {
	if err := w.Flush(ctx); err != nil {
		return err
	}
	defer w.guard.Stop(writing.ErrEnded)
	return w.guard.Do(ctx, w.writeMetadata)
}

// writeParts writes those that are ready, and waits for more while the others
// hold over so many bytes.
func (w *writer) writeParts(ctx context.Context, mayHold int64) error {
	for w.parts.Len() > 0 && (w.parts.Ready() || w.unwritten > mayHold || !w.parts.HasRoom(0)) {
		p, err := w.parts.Pop(ctx)
		if err == nil {
			err = w.writePart(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) writePart(p *part) error {
	defer p.release()
	w.unwritten -= p.held
	for _, e := range p.buckets {
		e.offset += w.offset
		w.entry.buckets = append(w.entry.buckets, e)
	}
	w.entry.rows, w.entry.stats = p.rows, append(w.entry.stats, p.stats...)
	if p.last {
		w.index, w.entry = w.entry.append(w.index), rowGroup{}
		w.groups++
	}
	return w.write(p.content.Values)
}

func (w *writer) write(content []byte) error {
	n, err := w.sink.Write(content)
	if w.offset += int64(n); err == nil && n < len(content) {
		return io.ErrShortWrite
	}
	return err
}

func (w *writer) writeMetadata() (err error) {
	if w.plan.Changed() || w.plan.IsAnnotated() {
		if w.schema.original, err = lower.EncodeSchema(w.orders.Record(w.plan)); err != nil {
			return err
		}
	}
	payload := w.schema.payload()
	if len(payload) > maxPieceBytes {
		return fmt.Errorf("the schema takes more than %d bytes: %w", maxPieceBytes, core.ErrLimit)
	}
	out := column.NewVec[byte](w.env.Allocator)
	defer out.Release()
	if w.settings.zstd {
		out.Append(appendSeal(nil, w.index)...)
	}
	f := footer{buckets: w.schema.buckets, rowGroups: w.groups, zstd: w.settings.zstd}
	f.schemaOffset = w.offset + int64(len(out.Values))
	binary.BigEndian.PutUint32(out.Extend(4), uint32(len(payload)))
	if err := w.settings.compress(&out, [][]byte{payload}, w.work); err != nil {
		return err
	}
	f.indexOffset = w.offset + int64(len(out.Values))
	out.Append(f.append(w.index)...)
	return w.write(out.Values)
}

func (w *writer) Close() error {
	w.encoding.Close()
	w.parts.Close()
	if w.group != nil {
		releaseBuckets(w.group.buckets)
		w.group = nil
	}
	for _, lane := range w.lanes {
		lane.work.release()
	}
	w.work.release()
	w.guard.Stop(writing.ErrEnded)
	return nil
}
