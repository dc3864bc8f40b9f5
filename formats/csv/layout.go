package csv

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/infer"
)

// layout is how a file's rows are split and checked.
type layout struct {
	dialect
	// A row has from fewestAllowed to mostFields fields, of which those beyond the
	// columns are empty. One with commonFields needs no closer look.
	columns, fewestAllowed, mostFields int
	commonFields                       uint32
	headerFields                       int
	hasHeader                          bool
	// mostFilled is the most fields, up to the last with a value, among the first rows.
	mostFilled int

	// keepPadding keeps the empty rows at the end, and keepSpaces the lines of
	// spaces in a single column.
	keepPadding, keepSpaces bool
	// nulls are the user's words for null.
	nulls []string
	// unchecked lets bytes that are not UTF-8 pass.
	unchecked bool
	bare      *bareStretch

	sizes
}

// sizes say how much text is handled at a time. They never change a value.
type sizes struct {
	rowBytes   int // on average, among the first rows
	blockBytes int
	readBytes  int
	// chunkBytes, if set, replaces the size that suits a pass.
	chunkBytes int
	// guessBytes is a size below which settling the types costs no more than guessing.
	guessBytes int64
}

// sizesFor keeps a narrow block in the nearest cache, and gives a wide one enough
// rows to repay starting on each column.
func sizesFor(rowBytes, columns int) sizes {
	return sizes{
		rowBytes:   max(rowBytes, 1),
		blockBytes: min(max(32<<10, min(rowBytes, 64*columns)*96), 4<<20),
		readBytes:  256 << 10,
		guessBytes: 1 << 20,
	}
}

func (l *layout) allows(fields int) bool { return fields >= l.fewestAllowed && fields <= l.mostFields }

// skipsLine reports whether a line with no delimiter is no row.
func (l *layout) skipsLine(line []byte) bool {
	if l.coded && string(line) == endOfCopy {
		return true
	}
	if l.columns == 1 {
		return len(line) > 0 && !l.keepSpaces && l.isBare(line)
	}
	// Some writers fill a file's last block, or quote the one field of a blank line.
	return len(bytes.Trim(line, " \t\f\x00\x1a")) == 0 || bytes.Equal(line, []byte{l.quote, l.quote})
}

// fit settles the widths of rows from the first ones. It returns a note if the
// header is wider than they are.
func (l *layout) fit(header *infer.Header, rows []infer.Row, padRows bool) (notes []core.Note) {
	l.hasHeader = header.Data > header.Titles
	l.headerFields = len(header.Names)
	data := slices.DeleteFunc(slices.Clone(rows[header.Data:]), func(r infer.Row) bool { return r.Filled() == 0 })
	widths := widthsOf(data)
	for _, row := range data {
		l.mostFilled = max(l.mostFilled, row.Filled())
	}
	if padRows && !l.hasHeader && len(widths) > 0 {
		header.Widen(slices.Max(widths))
	}
	l.columns = len(header.Names)
	named := l.columns - header.Unnamed
	l.fewestAllowed, l.mostFields = named, l.columns
	width, count := commonest(widths)
	switch uniform := count > 0 && count == len(widths); {
	case padRows:
		l.fewestAllowed, l.mostFields = 1, core.MaxColumns
	case l.mostFilled <= l.columns && l.endsRaggedly(data) && slices.Max(widths) > width:
		l.mostFields = slices.Max(widths)
		notes = append(notes, core.Note{Line: data[slices.Index(widths, l.mostFields)].Line,
			Message: "some rows end in spare delimiters, which are ignored; --pad-rows allows any number of them"})
	case width > l.columns && l.mostFilled <= l.columns:
		l.mostFields = width
	case uniform && width < named:
		l.fewestAllowed, l.mostFields = width, width
		notes = append(notes, core.Note{Line: rows[header.Titles].Line, Message: fmt.Sprintf(
			"the header names %d columns and the rows fill %d, so the rest are null; --pad-rows allows rows of any length", named, width)})
	}
	if count == 0 {
		width = l.columns
	}
	if l.commonFields = 0; width > 1 && width <= l.columns && l.allows(width) {
		l.commonFields = uint32(width)
	}
	return notes
}

// endsRaggedly reports whether several rows have fields beyond the columns, and
// all fill the last column. Where that may be empty, a spare field is as likely
// the work of an unquoted delimiter, which has shifted the values after it.
func (l *layout) endsRaggedly(data []infer.Row) bool {
	long := 0
	for _, row := range data {
		if row.Filled() < l.columns {
			return false
		}
		if len(row.Cells) > l.columns {
			long++
		}
	}
	return long > 1
}

func widthsOf(rows []infer.Row) []int {
	widths := make([]int, len(rows))
	for i, row := range rows {
		widths[i] = len(row.Cells)
	}
	return widths
}
