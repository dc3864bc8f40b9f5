package xlsx

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"
)

// tidyRows yields a sheet's rows, each once, without marked totals and without a footer.
type tidyRows struct {
	rowReader
	totals []totalsRow
	footer int

	// held are read and not yet yielded: the footer, and one that may yet be repeated.
	held  []row
	spent row
	ended bool
	// lastYielded is the number of the latest row that was not left out.
	lastYielded int64
	// These are the first rows with totals, and with a cell that was stored twice.
	firstTotals, overwritten int64
}

// totalsRow is the last row of a range that the workbook marks as a table.
type totalsRow struct {
	row         int64
	left, right int
	// leftOut says that the row has been met, and held nothing else.
	leftOut bool
}

// read refills a row, and returns io.EOF after the last.
func (t *tidyRows) read(into *row) error {
	for !t.ended && len(t.held) < t.footer+2 {
		if err := t.hold(); err != nil {
			return err
		}
	}
	if len(t.held) <= t.footer {
		return io.EOF
	}
	t.spent, *into = *into, t.held[0]
	t.lastYielded = into.number
	if len(t.held) > 2 {
		t.held = t.held[1:]
	} else {
		t.held = slices.Delete(t.held, 0, 1) // It keeps its memory.
	}
	return nil
}

func (t *tidyRows) hold() error {
	next := &t.spent
	err := t.rowReader.read(next)
	if t.ended = err == io.EOF; t.ended { //nolint:errorlint // a wrapped EOF is a file cut short
		return nil
	}
	if err != nil {
		return err
	}
	t.dropTotals(next)
	switch last := len(t.held) - 1; {
	case len(next.cells) == 0:
	case last >= 0 && t.held[last].number == next.number:
		t.join(&t.held[last], next)
	default:
		t.held, t.spent = append(t.held, *next), row{}
	}
	return nil
}

func (t *tidyRows) dropTotals(r *row) {
	for i := range t.totals {
		if totals := &t.totals[i]; totals.row == r.number {
			r.cells = slices.DeleteFunc(r.cells, func(c cell) bool { return c.column >= totals.left && c.column <= totals.right })
			totals.leftOut, t.firstTotals = len(r.cells) == 0, cmp.Or(t.firstTotals, r.number)
		}
	}
}

func (t *tidyRows) isLeftOut(number int64) bool {
	return slices.ContainsFunc(t.totals, func(totals totalsRow) bool { return totals.row == number && totals.leftOut })
}

// join adds the cells of a row that repeats a number, as some programs write one for each cell.
func (t *tidyRows) join(into, more *row) {
	for _, c := range more.cells {
		value := more.text[c.Start:c.End]
		c.Start, c.End = uint32(len(into.text)), uint32(len(into.text)+len(value))
		at, found := slices.BinarySearchFunc(into.cells, c.column, func(c cell, column int) int { return c.column - column })
		if !found {
			into.cells = slices.Insert(into.cells, at, c)
		} else if old := into.cells[at]; string(into.text[old.Start:old.End]) != string(value) {
			into.cells[at], t.overwritten = c, cmp.Or(t.overwritten, into.number)
		}
		if into.text = append(into.text, value...); len(into.text) > maxStringBytes {
			t.fail(errTooMuchText)
			return
		}
	}
}

// readTotals finds the totals of the tables that are marked on a sheet.
func (w *workbook) readTotals(s sheet) (totals []totalsRow, _ error) {
	if !w.has(relationshipsOf(s.part)) {
		return nil, nil
	}
	related, err := w.relationships(s.part)
	if err != nil {
		return nil, err
	}
	for _, link := range related {
		if path.Base(link.Type) != "table" || !w.has(link.Target) {
			continue
		}
		var table struct {
			Range  string `xml:"ref,attr"`
			Totals int    `xml:"totalsRowCount,attr"`
		}
		if err := w.decode(link.Target, &table); err != nil {
			return nil, err
		}
		if from, to, ok := strings.Cut(strings.ReplaceAll(table.Range, "$", ""), ":"); ok && table.Totals > 0 {
			totals = append(totals, totalsRow{row: rowOf([]byte(to)), left: columnOf([]byte(from)), right: columnOf([]byte(to))})
		}
	}
	return totals, nil
}
