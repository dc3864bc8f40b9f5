package csv

import (
	"bytes"
	"fmt"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// remarks are what a scan has met that deserves a note. A line is the first of
// its kind, or zero.
type remarks struct {
	// verbatimLine has a field that is kept as it stands.
	verbatimLine int64
	// joinedLine starts a row whose lines could each have been a row.
	joinedLine int64
	// paddingLine is the first of paddingRows that were dropped.
	paddingLine, paddingRows int64
}

// include takes in the remarks on later rows, whose lines count from linesBefore.
func (r *remarks) include(later remarks, linesBefore int64) {
	first := func(line, laterLine int64) int64 {
		if line == 0 && laterLine > 0 {
			return linesBefore + laterLine
		}
		return line
	}
	r.verbatimLine, r.joinedLine = first(r.verbatimLine, later.verbatimLine), first(r.joinedLine, later.joinedLine)
	r.paddingLine, r.paddingRows = first(r.paddingLine, later.paddingLine), r.paddingRows+later.paddingRows
}

func (r *remarks) notes() (notes []core.Note) {
	add := func(line int64, message string) {
		if line > 0 {
			notes = append(notes, core.Note{Line: line, Message: message})
		}
	}
	add(r.verbatimLine, "a field starts with a quote but is not properly quoted, and any such is kept as it stands; --quote and --escape say how quotes are read")
	add(r.joinedLine, "quotes join lines that each look like a row; --quote none reads quotes as data")
	add(r.paddingLine, fmt.Sprintf("dropped %s with no values at the end; --schema keeps such rows as nulls", text.Plural(r.paddingRows, "row")))
	return notes
}

// findJoinedRows looks for the work of two stray quotes, such as ditto marks,
// which make one valid field of all the rows between them.
func (s *scanner) findJoinedRows() {
	if s.quote == none {
		return
	}
	for i, r := range s.rows.Values {
		// Prose has few tabs, but often as many commas to a line as a row has.
		if s.delimiter != '\t' && !s.hasLoneQuote(r) {
			continue
		}
		if start, end := s.extent(r); s.hasRowOnEachLine(s.text[start:afterLineEnd(s.text, end)], int(r.fields)) {
			s.joinedLine = s.rowLine(i)
			return
		}
	}
}

// hasLoneQuote reports whether a field opens with a quote that a separator follows.
func (s *scanner) hasLoneQuote(r row) bool {
	for _, before := range s.separators.Values[r.first:][:r.fields] {
		if s.text[before+1] == s.quote && s.isSeparator(s.text[before+2]) {
			return true
		}
	}
	return false
}

// hasRowOnEachLine is given a row with its line end, and is false for a single line.
func (d *dialect) hasRowOnEachLine(row []byte, fields int) bool {
	lineEnd := row[len(row)-1]
	for rest := row; len(rest) > 0; {
		length := bytes.IndexByte(rest, lineEnd) + 1
		if length == len(row) || bytes.Count(rest[:length], []byte{d.delimiter}) != fields-1 {
			return false
		}
		rest = rest[length:]
	}
	return fields > 1
}
