package cells

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// Chunk is some rows of a table. A cell that is not added is null.
type Chunk struct {
	// FirstLine is the line of the first row, for messages. Rows counts those that are done.
	FirstLine int64
	Rows      int
	// Part, if set, says where in the file the lines are counted, as `sheet "Feb"` does.
	Part string

	columns []chunkColumn
	text    column.Vec[byte]
	// batch, if set, holds the values in place of text.
	batch arrow.RecordBatch
}

type chunkColumn struct {
	spans        []infer.Span
	emptyStrings []int
	// firstWord is the first row that the format marks as text, counting from one.
	firstWord int
	// At most one of these is set, in place of the above.
	strings, typed arrow.Array
}

// locate adds the chunk's part to an error.
func (c *Chunk) locate(err error) error {
	if c.Part == "" {
		return err
	}
	return &core.DataError{Err: core.InFile(c.Part, err)}
}

// NewChunk returns a chunk of no rows. It widens if a cell is added beyond its columns.
func NewChunk(allocator memory.Allocator, columns int) *Chunk {
	return &Chunk{columns: make([]chunkColumn, columns), text: column.NewVec[byte](allocator)}
}

// ChunkOf takes over a batch of some of the table's columns, which are at the places given.
// A column that is not of strings must have a type stated, to which it is cast.
func ChunkOf(batch arrow.RecordBatch, places []int, firstLine int64) *Chunk {
	c := &Chunk{FirstLine: firstLine, Rows: int(batch.NumRows()), batch: batch}
	for i, values := range batch.Columns() {
		if into := c.column(places[i]); values.DataType().ID() == arrow.STRING {
			into.strings = values
		} else {
			into.typed = values
		}
	}
	return c
}

// Width is the number of columns.
func (c *Chunk) Width() int { return len(c.columns) }

// Size is about how many bytes the chunk holds.
func (c *Chunk) Size() int {
	if c.batch != nil {
		return int(column.BatchSize(c.batch))
	}
	return len(c.text.Values) + 4*c.Rows*max(1, len(c.columns))
}

// Add puts valid UTF-8 into the row after those that are done. A cell that is marked as
// text keeps its column text, whatever it looks like, and is not null for being empty.
func (t *Table) Add(c *Chunk, place int, value []byte, isText bool) {
	into := c.padded(place)
	start := len(c.text.Values)
	c.text.Append(value...)
	into.spans = append(into.spans, infer.Span{Start: uint32(start), End: uint32(len(c.text.Values))})
	switch {
	case !isText:
	case len(value) == 0:
		into.emptyStrings = append(into.emptyStrings, c.Rows)
	case into.firstWord == 0 && t.IsWord(value):
		into.firstWord = c.Rows + 1
	}
}

// IsWord reports whether text is neither blank nor such as may stand for null.
func (t *Table) IsWord(value []byte) bool {
	value = bytes.Trim(value, " \t")
	if t.rules.Nulls != nil {
		return len(value) > 0 && !slices.Contains(t.rules.Nulls, string(value))
	}
	return len(value) > 0 && !text.IsNullWord(value)
}

// Release frees a chunk that is not handed to the table.
func (c *Chunk) Release() {
	if c.batch != nil {
		c.batch.Release()
	}
	c.text.Release()
}

func (c *Chunk) column(place int) *chunkColumn {
	if place >= len(c.columns) {
		c.columns = append(c.columns, make([]chunkColumn, place+1-len(c.columns))...)
	}
	return &c.columns[place]
}

// padded returns a column that has a cell for each row that is done.
func (c *Chunk) padded(place int) *chunkColumn {
	into := c.column(place)
	if len(into.spans) < c.Rows {
		into.spans = append(into.spans, make([]infer.Span, c.Rows-len(into.spans))...)
	}
	return into
}

func (c *Chunk) cells(place int) infer.Cells {
	if from := c.column(place); from.strings != nil {
		return infer.StringCells(from.strings.Data(), c.FirstLine)
	} else if from.typed != nil {
		return infer.Cells{}
	}
	from := c.padded(place)
	c.text.Reserve(0)
	cells := infer.Cells{Text: c.text.Values, Spans: from.spans, Line: func(row int) int64 { return c.FirstLine + int64(row) }}
	if empty := from.emptyStrings; empty != nil {
		cells.Quoted = func(row int) bool {
			_, found := slices.BinarySearch(empty, row)
			return found
		}
	}
	return cells
}
