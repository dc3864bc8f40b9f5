package xlsx

import (
	"slices"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/plugins/internal/untyped"
)

// grid is a chunk in the making.
type grid struct {
	firstRow int64
	rows     int
	columns  []gridColumn
	text     column.Vec[byte]
}

type gridColumn struct {
	spans        []infer.Span
	emptyStrings []int
	// firstWord counts from one.
	firstWord int
}

func (g *grid) size() int { return len(g.text.Values) + 4*g.rows*max(1, len(g.columns)) }

func (g *grid) add(index int, span infer.Span) *gridColumn {
	into := g.column(index, g.rows)
	into.spans = append(into.spans, span)
	return into
}

// column returns a column that has been padded with nulls to so many rows.
func (g *grid) column(index, rows int) *gridColumn {
	if index >= len(g.columns) {
		g.columns = append(g.columns, make([]gridColumn, index+1-len(g.columns))...)
	}
	c := &g.columns[index]
	if len(c.spans) < rows {
		c.spans = append(c.spans, make([]infer.Span, rows-len(c.spans))...)
	}
	return c
}

func (g *grid) chunk(picks []int) untyped.Chunk {
	g.text.Reserve(0)
	chunk := untyped.Chunk{Rows: g.rows, Bytes: 2 * int64(g.size()), Release: g.text.Release}
	add := func(index int) {
		c := *g.column(index, g.rows)
		cells := infer.Cells{Text: g.text.Values, Spans: c.spans, Line: func(row int) int64 { return g.firstRow + int64(row) }}
		if c.emptyStrings != nil {
			cells.Quoted = func(row int) bool {
				_, found := slices.BinarySearch(c.emptyStrings, row)
				return found
			}
		}
		chunk.Columns = append(chunk.Columns, untyped.Column{Cells: cells, Text: c.firstWord})
	}
	for _, index := range picks {
		add(index)
	}
	for index := 0; picks == nil && index < len(g.columns); index++ {
		add(index)
	}
	return chunk
}
