package untyped

import (
	"context"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/pipeline"
)

// Scan implements [core.File].
func (t *Table) Scan(ctx context.Context, scan core.Scan) (_ core.Reader, err error) {
	evidence, shared := scan.Evidence.(*infer.Evidence)
	if !shared {
		if evidence, err = t.settle(ctx, scan.Limit); err != nil {
			return nil, err
		}
	}
	r := &reader{table: t, plans: evidence.Plans, limit: scan.Limit}
	if r.schema, r.picks, err = core.Project(evidence.Schema(), scan.Columns); err != nil {
		return nil, err
	}
	if r.pass, err = t.Source.Begin(ctx, r.picks, scan.Limit); err != nil {
		return nil, err
	}
	t.note(evidence.Notes(t.Name, r.picks))
	r.queue = pipeline.NewQueue(t.Env.Pool, 1, arrow.RecordBatch.Release)
	return r, nil
}

type reader struct {
	table  *Table
	pass   Pass
	plans  []infer.Plan
	picks  []int
	schema *arrow.Schema

	queue       *pipeline.Queue[arrow.RecordBatch]
	rows, limit int64
	// end is why the pass has no more chunks.
	end error
}

func (r *reader) Schema() *arrow.Schema { return r.schema }

func (r *reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	for r.end == nil && !r.queue.Ready() && r.queue.HasRoom(int64(core.BatchBytes(len(r.picks)))) {
		r.end = r.push(ctx)
	}
	if r.queue.Len() == 0 {
		return nil, r.end
	}
	batch, err := r.queue.Pop(ctx)
	if err != nil {
		r.end = err
		r.queue.Close()
	}
	return batch, err
}

func (r *reader) push(ctx context.Context) error {
	// Later rows may not fit types that were taken from the first.
	if r.limit > 0 && r.rows >= r.limit {
		return io.EOF
	}
	chunk, err := r.pass.Next(ctx)
	if err != nil {
		return err
	}
	r.rows += int64(chunk.Rows)
	r.queue.Push(pipeline.Job[arrow.RecordBatch]{
		Bytes: 2 * chunk.Bytes, Skip: chunk.Release,
		Run: func() (arrow.RecordBatch, error) { return r.convert(chunk) },
	})
	return nil
}

func (r *reader) convert(chunk Chunk) (arrow.RecordBatch, error) {
	defer chunk.Release()
	arrays := make([]arrow.Array, len(r.picks))
	for i, cells := range chunk.Columns {
		if cells.Typed != nil {
			cells.Typed.Retain()
			arrays[i] = cells.Typed
			continue
		}
		data, err := infer.Convert(r.table.Env.Allocator, &r.plans[r.picks[i]], &r.table.Rules, cells.Cells)
		if err != nil {
			column.ReleaseAll(arrays)
			return nil, core.InFile(r.table.Name, err)
		}
		arrays[i] = column.NewArray(data)
	}
	return column.NewBatch(r.schema, arrays, chunk.Rows), nil
}

func (r *reader) Close() error {
	r.queue.Close()
	r.end = os.ErrClosed
	return r.pass.Close()
}
