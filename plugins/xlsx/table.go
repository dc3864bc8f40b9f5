package xlsx

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk/cells"
)

// table is the rows of one sheet, from its header down.
type table struct {
	file   *file
	sheet  sheet
	part   io.Closer
	rows   *tidyRows
	header cells.Header
	// margin counts the empty columns to the left of the table.
	margin int

	// ahead has rows that were read and not yet taken.
	ahead []*row
	spare [1]*row
	ended bool
	// next is the number of the next row, which the sheet leaves out if it is empty.
	next     int64
	firstGap int64

	extent extent
	// first are the first rows of values, and last a ring of the latest, which show a footer.
	first []cells.Row
	last  [32]row
	taken int
}

func (f *file) openTable(s sheet) (*table, error) {
	t := &table{file: f, sheet: s, spare: [1]*row{{}}, rows: &tidyRows{footer: f.options.Int("skip-footer")}}
	if !f.flush[s.part] {
		t.margin = maxColumns
	}
	var err error
	if !f.options.Has("skip-footer") {
		if t.rows.totals, err = f.book.readTotals(s); err != nil {
			return nil, err
		}
	}
	part, err := f.book.open(s.part)
	if err != nil {
		return nil, err
	}
	part = readAhead(part)
	t.part = part
	t.rows.rowReader = rowReader{scanner: scanner{source: part}, strings: f.strings, styles: f.styles, is1904: f.book.is1904, isStale: f.book.isStale}
	t.rows.dropsZeros = f.options.String("formula-zeros") == "null"
	return t, t.findHeader()
}

func (t *table) close() { t.part.Close() }

// findHeader reads the first rows, and leaves those that are data ahead.
func (t *table) findHeader() error {
	f := t.file
	skip := int64(f.options.Int("skip"))
	for size := 0; len(t.ahead) < cells.HeadRows && size < 16<<20 && !t.ended; {
		next := &row{}
		if err := t.read(next); err != nil {
			return err
		}
		if !t.ended && next.number > skip {
			t.ahead, size = append(t.ahead, next), size+len(next.text)
		}
	}
	if len(t.ahead) == 0 && len(t.rows.held) > 0 {
		return core.Advise("%s %d leaves out the whole sheet", core.Flag("skip-footer"), t.rows.footer)
	}
	if len(t.ahead) == 0 {
		return nil
	}
	for _, r := range t.ahead {
		t.margin = min(t.margin, r.cells[0].column)
		t.extent.widen(r)
	}
	head := make([]cells.Row, len(t.ahead))
	for i, r := range t.ahead {
		head[i] = t.spell(r)
	}
	var err error
	if t.header, err = f.FindHeader(head); err != nil {
		return err
	}
	if t.next = t.ahead[t.header.Titles].number; t.header.Data > t.header.Titles {
		t.next++
	}
	t.extent.top = t.next
	t.ahead, t.first = t.ahead[t.header.Data:], head[t.header.Data:]
	return nil
}

// spell copies a row's cells, as wide as the table is so far.
func (t *table) spell(r *row) cells.Row {
	spelled := cells.Row{Line: r.number, Cells: make([][]byte, t.extent.right+1-t.margin)}
	for _, c := range r.cells {
		var value []byte
		if c.isText && t.file.IsWord(r.text[c.Start:c.End]) {
			// A line break makes a word of "2024", and is trimmed off a name.
			value = []byte("\n")
		}
		spelled.Cells[c.column-t.margin] = append(value, r.text[c.Start:c.End]...)
	}
	return spelled
}

func (t *table) read(into *row) error {
	err := t.rows.read(into)
	if t.ended = err == io.EOF; t.ended { //nolint:errorlint // a wrapped EOF is a file cut short
		return t.refusePlaceholders()
	}
	return err
}

// refusePlaceholders is for libraries such as XlsxWriter, which save 0 for every formula.
func (t *table) refusePlaceholders() error {
	isLeftOut := t.rows.doubtful > t.rows.lastYielded || t.rows.isLeftOut(t.rows.doubtful)
	if t.rows.doubtful == 0 || isLeftOut || t.rows.computed || t.file.options.Has("formula-zeros") {
		return nil
	}
	return &core.DataError{Line: t.rows.doubtful, Err: core.Advise("every formula has the saved value 0, and the workbook asks to be recalculated; "+
		"saving it in a spreadsheet program computes them, and %s keep or null reads it as it is",
		core.Flag("formula-zeros"))}
}

// peek returns the next row that holds something, or nil at the end.
func (t *table) peek() (*row, error) {
	if len(t.ahead) == 0 && !t.ended {
		if err := t.read(t.spare[0]); err != nil || t.ended {
			return nil, err
		}
		t.ahead = t.spare[:]
	}
	if len(t.ahead) == 0 {
		return nil, nil
	}
	return t.ahead[0], nil
}

// fill adds rows until the chunk is large enough or, unless most is negative, has so many.
func (t *table) fill(chunk *cells.Chunk, most int64) error {
	for chunk.FirstLine = t.next; int64(chunk.Rows) != most && chunk.Size() < core.BatchBytes(chunk.Width()); {
		next, err := t.peek()
		if next == nil {
			return err
		}
		if t.next < next.number && t.rows.isLeftOut(t.next) {
			if t.next++; chunk.Rows > 0 {
				return nil // A chunk's rows are numbered without a gap.
			}
			chunk.FirstLine = t.next
		} else if err := t.take(chunk, next); err != nil {
			return err
		}
	}
	return nil
}

// take adds one row to the chunk: next, or an empty one above it.
func (t *table) take(chunk *cells.Chunk, next *row) error {
	if err := t.extent.admit(next, t.margin); err != nil {
		return err
	}
	switch {
	case next.number > t.next:
		t.firstGap = cmp.Or(t.firstGap, t.next)
	case next.cells[0].column < t.margin:
		t.file.flush[t.sheet.part] = true
		return cells.ErrReshaped
	default:
		t.copyCells(chunk, next)
		t.extent.filled += int64(len(next.cells))
		t.ahead = t.ahead[1:]
		oldest := &t.last[t.taken%len(t.last)]
		*oldest, *next = *next, *oldest
		t.taken++
	}
	chunk.Rows++
	t.next++
	return nil
}

func (t *table) copyCells(chunk *cells.Chunk, r *row) {
	for _, c := range r.cells {
		t.file.Add(chunk, c.column-t.margin, r.text[c.Start:c.End], c.isText && !c.isBlank)
	}
}

// notes tells of all that has been met so far.
func (t *table) notes() []core.Note {
	notes := slices.Clip(t.header.Notes)
	note := func(line int64, message string) {
		if line > 0 {
			notes = append(notes, core.Note{Line: line, Message: message})
		}
	}
	note(t.firstGap, "empty rows inside the table are read as rows of nulls; --where can leave them out")
	note(t.rows.firstTotals, "left out a row that the workbook marks as a table's totals; --skip-footer 0 keeps it")
	note(t.rows.overwritten, "a cell is stored twice, and its later value is read")
	note(t.rows.uncomputed, "a formula has no saved value, and is read as null; saving the workbook in a spreadsheet program computes it")
	note(t.rows.undated, "a cell formatted as a date or time is outside Excel's calendar, and is read as its number of days")
	return append(notes, t.footerNotes()...)
}

func (t *table) footerNotes() []core.Note {
	keepsFooter := t.file.options.Has("skip-footer") && t.rows.footer == 0
	if !t.ended || len(t.ahead) > 0 || keepsFooter {
		return nil
	}
	var tail []cells.Row
	for i := max(0, t.taken-len(t.last)); i < t.taken; i++ {
		tail = append(tail, t.spell(&t.last[i%len(t.last)]))
	}
	return t.file.FooterNotes(t.header, t.first, tail, func(below int64) int {
		// With --skip-footer, a marked row of totals counts like any other.
		skipped := t.rows.footer
		for _, totals := range t.rows.totals {
			if totals.leftOut && totals.row > below {
				skipped++
			}
		}
		return skipped
	})
}

// extent is how far a table's cells reach. A stray one can make billions of nulls of a tiny file.
type extent struct {
	top, filled int64
	// right is the last column that has a value, first in the row rightRow.
	right    int
	rightRow int64
}

// A table of over freeCells may have no more than so many for each that is filled.
const freeCells, cellsForEachFilled = 1 << 25, 256

func (e *extent) widen(r *row) {
	if last := r.cells[len(r.cells)-1].column; last > e.right || e.rightRow == 0 {
		e.right, e.rightRow = last, r.number
	}
}

func (e *extent) admit(r *row, margin int) error {
	e.widen(r)
	rows, columns := r.number+1-e.top, int64(e.right+1-margin)
	if rows*columns <= max(freeCells, cellsForEachFilled*e.filled) {
		return nil
	}
	column, line := e.right, e.rightRow
	if rows > 2*e.filled { // It is the rows that are mostly empty.
		column, line = r.cells[len(r.cells)-1].column, r.number
	}
	name := fmt.Sprint(columnLetters(column), line)
	return fmt.Errorf("the cell %s stretches the table to %d rows of %d columns, almost all empty, which is %w; clear the cell",
		name, rows, columns, core.ErrLimit)
}
