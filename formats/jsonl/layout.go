package jsonl

import (
	"fmt"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/infer"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// layout says how a file's rows are arranged.
type layout struct {
	// inArray says that the rows are the items of one array, or of several in a row.
	inArray bool
	// records is set if each of those arrays is inside an object.
	records *records
	// header is set if the rows are arrays of cells, and not objects.
	header *header
}

// brackets are those around a row.
func (l *layout) brackets() (opening, closing byte) {
	if l.header != nil {
		return '[', ']'
	}
	return '{', '}'
}

func (l *layout) describe() string {
	rows := "objects"
	if l.header != nil {
		rows = "arrays"
	}
	switch {
	case l.records != nil:
		return fmt.Sprintf("the %s in %q", rows, l.records.path)
	case l.inArray:
		return "one array of " + rows
	}
	return rows + " one after another"
}

// findRows settles the layout, and where the first row is.
func (f *file) findRows(options core.Options) error {
	mode, err := infer.HeaderModeOf(options)
	if err != nil {
		return err
	}
	head := newWindow(f.text, f.env.Allocator, 0)
	start, token, err := head.token(0)
	if err != nil || token == endOfText {
		f.firstRow = noRow
		return err
	}
	c := f.newCursor(&head)
	if path := options.String("records"); path != "" {
		if f.records, err = findRecords(c.streamAt(start), path); err != nil {
			return err
		}
	}
	f.firstRow = start
	if f.inArray = token == '[' || f.records != nil; f.inArray {
		if f.firstRow, err = c.firstItem(start, false); err != nil || f.firstRow == noRow {
			return err
		}
		if _, token, err = head.token(f.firstRow); err != nil {
			return err
		}
	}
	if f.inArray && f.records == nil && token != '{' && token != '[' {
		isRow, err := isFirstRow(c.streamAt(start), mode)
		if err != nil {
			return err
		}
		if isRow {
			f.inArray, f.firstRow, token = false, start, '['
		}
	}
	if token == '[' {
		return f.findHeader(&c, mode, options)
	}
	return nil
}

// isFirstRow reports whether an array that begins with a plain value is a row. One
// that stands alone is as likely to be a column, so the user must say.
func isFirstRow(s *jsonvalue.Stream, mode infer.HeaderMode) (bool, error) {
	row := readCells(s)
	switch {
	case s.Err() != nil:
		return false, faultOf(s)
	case mode != infer.GuessHeader || s.Peek() != jsonvalue.End:
		return true, nil
	case row.hasNested:
		return false, nil
	}
	return false, &fault{at: row.start, row: row.start, err: core.Advise(
		"one array of plain values is not a table; %s reads it as a row, and %s as column names", core.Flag("no-header"), core.Flag("header"))}
}

// Declined implements [core.Decliner]. Rows that are objects have no header.
func (f *file) Declined() (names []string) {
	if f.header != nil {
		return nil
	}
	for _, option := range infer.HeaderOptions() {
		names = append(names, option.Name)
	}
	return names
}
