package infer

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// Span is the place of a cell in a text.
type Span struct{ Start, End uint32 }

// Cells is a run of one column's cells, without their quotes.
type Cells struct {
	// Text is valid UTF-8, and has [column.Slack] capacity beyond every span.
	Text []byte
	// Spans are scratch: whoever is given the cells may empty those of nulls.
	Spans []Span
	// Quoted, if set, reports whether a cell is marked as text. It is then not
	// null for being empty, or for being a word such as NA.
	Quoted func(row int) bool
	// Line says where a cell is, for messages.
	Line func(row int) int64
}

// StringCells views a string array whose first value is on the given line. An
// empty string counts as quoted, so that it stays apart from null.
func StringCells(data arrow.ArrayData, firstLine int64) Cells {
	offsets, bytes := column.Strings(data)
	validity := column.ValidityOf(data)
	first, last := offsets[0], offsets[len(offsets)-1]
	bytes = bytes[first:last]
	if cap(bytes)-len(bytes) < column.Slack {
		bytes = append(make([]byte, 0, len(bytes)+column.Slack), bytes...)
	}
	spans := make([]Span, data.Len())
	for row := range spans {
		if !validity.IsNull(row) {
			spans[row] = Span{uint32(offsets[row] - first), uint32(offsets[row+1] - first)}
		}
	}
	return Cells{
		Text:   bytes,
		Spans:  spans,
		Quoted: func(row int) bool { return offsets[row] == offsets[row+1] && !validity.IsNull(row) },
		Line:   func(row int) int64 { return firstLine + int64(row) },
	}
}

// At returns the text of one cell.
func (c *Cells) At(row int) []byte { return c.Text[c.Spans[row].Start:c.Spans[row].End] }

func (c *Cells) isQuoted(row int) bool { return c.Quoted != nil && c.Quoted(row) }

func (c *Cells) empty(row int) { c.Spans[row].End = c.Spans[row].Start }

// emptyRepeats empties the later cells that repeat a short word for null, so that
// the fast loops need not stop at each.
func (c *Cells) emptyRepeats(row int) {
	length := uint32(len(c.At(row)))
	if length > 8 {
		return
	}
	word := lastBytes(load(c.Text, c.Spans[row].Start), length)
	for later := row + 1; later < len(c.Spans); later++ {
		span := &c.Spans[later]
		same := bit(lastBytes(load(c.Text, span.Start), length) == word) & bit(span.End-span.Start == length)
		if c.Quoted == nil || same == 0 || !c.Quoted(later) {
			span.End -= same * length
		}
	}
}

// Rules say how a file spells its values. The zero value leaves all to evidence.
type Rules struct {
	// Nulls, unless nil, are the words for null in every column, in place of the
	// default ones, which count only among numbers, dates and bools.
	Nulls []string
	// Order and Decimal, if set, are the user's word on dates and numbers.
	Order   text.DateOrder
	Decimal byte
	// DecimalIsOfNumbers says that Decimal is the format's own, and that amounts may have the other mark.
	DecimalIsOfNumbers bool
	// Delimiter is that of a CSV file. A comma rules decimal commas out, and a
	// semicolon suggests them.
	Delimiter byte
	// Postgres reads \x00ff as bytes, and t and f as stated bools.
	Postgres bool
	// Nested makes the appender for a stated list, struct, map or union.
	Nested func(arrow.Field) (Appender, error)
	// Leniencies are those of the columns whose types the user has stated.
	Leniencies *text.Leniencies
}

// Appender builds an array from the text of one value at a time.
type Appender interface {
	Append(value []byte) error
	AppendNull()
	Finish() (arrow.ArrayData, error)
	Release()
}

// emptyNulls empties the cells that hold one of the user's words for null.
// Quoted ones are left, unless quotedToo is set.
func (r *Rules) emptyNulls(cells *Cells, quotedToo bool) {
	for _, word := range r.Nulls {
		for row, span := range cells.Spans {
			if int(span.End-span.Start) >= len(word) && string(trim(cells.At(row))) == word && (quotedToo || !cells.isQuoted(row)) {
				cells.empty(row)
			}
		}
	}
}

func (r *Rules) isNullWord(cell []byte) bool { return r.Nulls == nil && text.IsNullWord(cell) }

func trim(cell []byte) []byte {
	for len(cell) > 0 && isSpace(cell[0]) {
		cell = cell[1:]
	}
	for len(cell) > 0 && isSpace(cell[len(cell)-1]) {
		cell = cell[:len(cell)-1]
	}
	return cell
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' }
