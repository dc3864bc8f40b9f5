package scan

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/decode"
)

// columnsPerTask is how many columns of a wide batch one thread builds at a time.
const columnsPerTask = 256

// build uses up a piece. It gives several batches if one cannot hold the rows in
// their raised types.
func (r *Reader) build(p *piece) ([]arrow.RecordBatch, error) {
	defer p.release()
	config := &r.config
	arrays, err := r.buildColumns(p)
	if err != nil {
		column.ReleaseAll(arrays)
		return nil, err
	}
	stored := column.NewBatch(config.Stored, arrays, p.rows)
	if config.Plan == nil {
		return []arrow.RecordBatch{stored}, nil
	}
	defer stored.Release()
	batches, err := config.Plan.RaiseAll(config.Env.Allocator, stored)
	for i, raised := range batches { // The plan's schema lacks the file's metadata.
		batches[i] = array.NewRecordBatch(config.Schema, raised.Columns(), raised.NumRows())
		raised.Release()
	}
	return batches, err
}

func (r *Reader) buildColumns(p *piece) ([]arrow.Array, error) {
	leaves, start := make([][]decode.Part, len(p.ends)), 0
	for i, end := range p.ends {
		leaves[i], start = p.parts[start:end], end
	}
	nodes := r.config.Columns
	arrays := make([]arrow.Array, len(nodes))
	tasks := len(nodes)/columnsPerTask + 1
	return arrays, r.config.Env.Pool.Each(context.Background(), tasks, func(task int) (err error) {
		for i := task * len(nodes) / tasks; i < (task+1)*len(nodes)/tasks && err == nil; i++ {
			arrays[i], err = decode.Build(nodes[i], leaves[r.starts[i]:][:nodes[i].Leaves])
		}
		return err
	})
}
