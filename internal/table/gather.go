package table

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// fewColumns of nulls cost a batch less than gathering it would.
const fewColumns = 32

// gatherer joins the batches of files that each have few of the table's columns, so
// that a column of nulls is made once for many files and not once for each.
type gatherer struct {
	*stream.Cursor
	allocator memory.Allocator
}

func (g *gatherer) Read(ctx context.Context) (arrow.RecordBatch, error) {
	const cellBytes = 8
	schema := g.Schema()
	var (
		run         []arrow.RecordBatch
		rows, bytes int64
	)
	defer func() { column.ReleaseAll(run) }()
	for bytes < int64(core.BatchBytes(schema.NumFields())) {
		next, _, err := g.Peek(ctx)
		if err != nil || next.Schema() == schema {
			break // The cursor keeps either for its Read.
		}
		next, _ = g.Cursor.Read(ctx)
		run = append(run, next)
		rows += next.NumRows()
		bytes += column.BatchSize(next) + cellBytes*next.NumRows()*int64(schema.NumFields())
	}
	if len(run) == 0 {
		return g.Cursor.Read(ctx)
	}
	return g.join(run, int(rows))
}

func (g *gatherer) join(run []arrow.RecordBatch, rows int) (arrow.RecordBatch, error) {
	schema := g.Schema()
	pieces := make([][]arrow.Array, schema.NumFields())
	firstRows := make([][]int, schema.NumFields())
	first := 0
	for _, batch := range run {
		for i, values := range batch.Columns() {
			index := indexLike(schema, batch.Schema().Field(i))
			pieces[index] = append(pieces[index], values)
			firstRows[index] = append(firstRows[index], first)
		}
		first += int(batch.NumRows())
	}
	places := make([]int32, rows)
	return stream.Build(schema, rows, func(i int) (arrow.Array, error) {
		if pieces[i] == nil {
			return arrays.Null(g.allocator, schema.Field(i).Type, rows)
		}
		arrays.Fill(places, -1)
		var place int32
		for p, piece := range pieces[i] {
			for row := range piece.Len() {
				places[firstRows[i][p]+row] = place
				place++
			}
		}
		values, err := arrays.Concat(g.allocator, pieces[i])
		if err != nil {
			return nil, err
		}
		defer values.Release()
		return arrays.Take(g.allocator, values, places)
	})
}
