package scan

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/decode"
	"github.com/rugo/rugo/internal/arrays/lower"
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
	if config.Plan == nil {
		return []arrow.RecordBatch{column.NewBatch(config.Schema, arrays, p.rows)}, nil
	}
	stored := column.NewBatch(config.Plan.Schema(), arrays, p.rows)
	defer stored.Release()
	batches, err := config.Plan.RaiseAll(config.Env.Allocator, stored)
	for i := 0; i < len(batches) && err == nil; i++ {
		batches[i], err = r.finish(batches[i], p)
	}
	if err != nil {
		column.ReleaseAll(batches)
		return nil, err
	}
	return batches, nil
}

// finish replaces a raised batch by one with the file's metadata, and categories in
// the order of their dictionary page. On an error it gives the batch back.
func (r *Reader) finish(raised arrow.RecordBatch, p *piece) (arrow.RecordBatch, error) {
	columns := slices.Clone(raised.Columns())
	for _, i := range r.ordered {
		dictionary := p.leaves[r.starts[i]][0].Segment.Dictionary()
		if dictionary == nil {
			continue
		}
		entries := dictionary.Values()
		data, err := lower.Reorder(r.config.Env.Allocator, columns[i].Data(), lower.Categories(entries.Data()))
		if entries.Release(); err != nil {
			return raised, &core.DataError{Column: raised.ColumnName(i), Err: err}
		}
		columns[i] = column.NewArray(data)
		defer columns[i].Release()
	}
	defer raised.Release()
	return array.NewRecordBatch(r.config.Schema, columns, raised.NumRows()), nil
}

func (r *Reader) buildColumns(p *piece) ([]arrow.Array, error) {
	nodes := r.config.Columns
	arrays := make([]arrow.Array, len(nodes))
	tasks := len(nodes)/columnsPerTask + 1
	return arrays, r.config.Env.Pool.Each(context.Background(), tasks, func(task int) (err error) {
		for i := task * len(nodes) / tasks; i < (task+1)*len(nodes)/tasks && err == nil; i++ {
			arrays[i], err = decode.Build(nodes[i], p.leaves[r.starts[i]:][:nodes[i].Leaves])
		}
		return err
	})
}
