package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

var errTooManyCells = fmt.Errorf("a row has more than %d cells: %w", core.MaxColumns, core.ErrLimit)

// header names the cells of rows that are arrays.
type header struct {
	infer.Header
	// cells are those of the row of names, if there is one.
	cells [][]byte
	// guess is nil if the user has said whether there is.
	guess *infer.FirstRow
}

// headRow is one of the first rows. Its Line counts rows, as a file may be all on one line.
type headRow struct {
	infer.Row
	start, end int64
	// hasNested and hasUnquoted tell of lists or objects, and of numbers or bools.
	hasNested, hasUnquoted bool
}

// headerOptions are those of [infer.HeaderOptions] that apply to rows that are arrays.
func headerOptions() (options core.OptionSet) {
	for _, option := range infer.HeaderOptions() {
		switch option.Name {
		case "skip":
			option.Help = "how many rows come before the table, if rows are arrays"
			options = append(options, option)
		case "header", "no-header":
			options = append(options, option)
		}
	}
	return options
}

// FirstRow implements [infer.HeaderGuesser].
func (f *file) FirstRow() *infer.FirstRow {
	if f.header == nil {
		return nil
	}
	return f.header.guess
}

// findHeader names the columns, and moves the first row on to the first of values.
func (f *file) findHeader(c *cursor, mode infer.HeaderMode, options core.Options) error {
	f.header = &header{}
	skipped, err := f.skipRows(c, options.Int("skip"))
	if err != nil {
		return err
	}
	head, err := f.readHead(c, skipped)
	if err != nil || len(head) == 0 {
		return err
	}
	if mode != infer.NoHeader && !options.Has("skip") {
		if head, err = f.skipTitles(head); err != nil {
			return err
		}
	}
	first, found := head[0], f.judgeHeader(head, mode)
	f.header.Header = found
	isHeader := found.Data > 0
	if mode == infer.GuessHeader {
		f.header.guess = &infer.FirstRow{Row: first.Row, IsHeader: isHeader}
	}
	for _, note := range found.Notes {
		row := head[slices.IndexFunc(head, func(row headRow) bool { return row.Line == note.Line })]
		if err := f.noteAt(row.start, note.Message); err != nil {
			return err
		}
	}
	if isHeader {
		f.header.cells = first.Cells
		f.firstRow, err = c.rowAfter(first.end)
	} else if schema := f.stated.Schema; schema != nil && schema.NumFields() >= len(found.Names) {
		// A file with no names of its own takes the schema's, in order.
		f.header.Names, f.header.Unnamed = core.ColumnNames(schema), 0
	}
	return err
}

func (f *file) skipRows(c *cursor, count int) (skipped int64, err error) {
	for ; skipped < int64(count) && f.firstRow != noRow && err == nil; skipped++ {
		s := c.streamAt(f.firstRow)
		if s.Skip(0); s.Err() != nil {
			return 0, faultOf(s)
		}
		f.firstRow, err = c.rowAfter(s.Offset())
	}
	return skipped, err
}

// readHead returns the first rows that have cells. It stops at a bad one, which is an
// error here only if it might be the header.
func (f *file) readHead(c *cursor, rowsAbove int64) (head []headRow, err error) {
	for offset := f.firstRow; err == nil && offset != noRow && len(head) < infer.HeadRows; {
		if len(head) > 2 && offset-f.firstRow > f.sampleBytes {
			break
		}
		s := c.streamAt(offset)
		row := readCells(s)
		if err = faultOf(s); err != nil {
			break
		}
		rowsAbove++
		if row.Line = rowsAbove; len(row.Cells) > 0 {
			head = append(head, row)
		}
		offset, err = c.rowAfter(row.end)
	}
	if _, isFault := errors.AsType[*fault](err); isFault && len(head) > 0 {
		return head, nil
	}
	return head, err
}

// readCells gives a row's cells the text that they would have in CSV.
func readCells(s *jsonvalue.Stream) headRow {
	if s.Peek() != '[' {
		s.Expected("an array as a row, like the first")
	}
	row := headRow{start: s.Offset()}
	for more := s.Enter(']'); more; more = s.Proceed(']') {
		var cell string
		switch token := s.Peek(); token {
		case 'n':
			s.Skip(0)
		case '{', '[':
			s.Skip(0)
			cell, row.hasNested = "nested", true
		default:
			cell = s.Scalar()
			row.hasUnquoted = row.hasUnquoted || token != '"'
		}
		if row.Cells = append(row.Cells, []byte(cell)); len(row.Cells) > core.MaxColumns {
			s.Fail(errTooManyCells)
		}
	}
	row.end = s.Offset()
	return row
}

func plainRows(head []headRow) []infer.Row {
	rows := make([]infer.Row, len(head))
	for i, row := range head {
		rows[i] = row.Row
	}
	return rows
}

// skipTitles leaves out the rows above a header. A title is text, and so is the header below it.
func (f *file) skipTitles(head []headRow) ([]headRow, error) {
	titles := new(infer.Rules).CountTitles(plainRows(head))
	hasValues := func(row headRow) bool { return row.hasNested || row.hasUnquoted }
	if titles == 0 || slices.ContainsFunc(head[:titles+1], hasValues) {
		return head, nil
	}
	f.firstRow = head[titles].start
	message := fmt.Sprintf("skipped %s above the header; %s says where the table starts", text.Plural(titles, "title row"), core.Flag("skip"))
	return head[titles:], f.noteAt(head[0].start, message)
}

// judgeHeader adds what JSON's kinds show to the rules for CSV.
func (f *file) judgeHeader(head []headRow, mode infer.HeaderMode) infer.Header {
	first, rows := head[0], plainRows(head)
	find := func(mode infer.HeaderMode) infer.Header { return infer.FindHeader(rows, mode, true, &infer.Rules{}) }
	if mode != infer.GuessHeader {
		return find(mode)
	}
	if schema := f.stated.Schema; schema != nil && schema.HasField(string(first.Cells[0])) {
		return find(infer.HasHeader)
	}
	found := find(mode)
	switch {
	case found.Data == 0:
	case first.hasNested:
		found = find(infer.NoHeader)
		found.Notes = []core.Note{{Line: first.Line, Message: "the first row holds a list or an object, so it is data and the columns are numbered"}}
	case first.hasUnquoted && len(found.Notes) == 0:
		message := fmt.Sprintf("the first row is taken for column names, though not all are strings; %s reads it as data", core.Flag("no-header"))
		found.Notes = []core.Note{{Line: first.Line, Message: message}}
	}
	return found
}

func (f *file) noteAt(offset int64, message string) error {
	lines := lineCounter{src: f.text}
	line, err := lines.lineAt(offset)
	if err == nil {
		f.env.Note(core.Note{Path: f.text.Name(), Line: line, Message: message})
	}
	return err
}

// passRepeat passes the row at the stream if it is the header again, as the first of a page may be.
func (h *header) passRepeat(s *jsonvalue.Stream) bool {
	if h.cells == nil || s.Peek() != '[' {
		return false
	}
	row := readCells(s)
	if s.Err() == nil && !row.hasNested && slices.EqualFunc(row.Cells, h.cells, bytes.Equal) {
		return true
	}
	// A bad row is for the decoder to find, and perhaps to set aside.
	if _, isBad := errors.AsType[*jsonvalue.StreamFault](s.Err()); isBad || s.Err() == nil {
		s.MoveTo(row.start)
	}
	return false
}
