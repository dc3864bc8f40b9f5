package infer

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rugo/rugo/core"
)

// Shape is the classes of value that each column of some rows has.
type Shape struct {
	rules   *Rules
	classes []traits
}

// ShapeOf looks at the rows' cells.
func (r *Rules) ShapeOf(rows []Row) *Shape {
	s := &Shape{rules: r}
	for _, row := range rows {
		s.add(row)
	}
	return s
}

func (s *Shape) add(row Row) {
	s.classes = append(s.classes, make([]traits, max(0, len(row.Cells)-len(s.classes)))...)
	var v value
	for column := range row.Cells {
		if !s.classes[column].any(isWord) {
			s.classes[column] |= s.rules.class(&v, row.cell(column))
		}
	}
}

// Fit counts a row's values that are of their column's type, and those that are not.
// A column of text has no say.
func (s *Shape) Fit(row Row) (agree, clash int) {
	var v value
	for column, wanted := range s.classes {
		if wanted == 0 || wanted.any(isWord) || wanted&(wanted-1) != 0 {
			continue
		}
		switch s.rules.class(&v, row.cell(column)) {
		case 0:
		case wanted:
			agree++
		default:
			clash++
		}
	}
	return agree, clash
}

// ProvesHeader reports whether a row can only be the names of the rows below it.
func (r *Rules) ProvesHeader(first Row, below []Row) bool {
	agree, clash := r.ShapeOf(below).Fit(first)
	return clash > agree
}

// IsWord reports whether a cell is neither a null nor a value of some type.
func (r *Rules) IsWord(cell []byte) bool { return r.class(new(value), trim(cell)) == isWord }

// AreWords reports whether every cell of a row could be a name.
func (r *Rules) AreWords(row Row) bool {
	return !slices.ContainsFunc(row.Cells, func(cell []byte) bool { return !r.IsWord(cell) })
}

// IsTable reports whether some rows are names above columns of values, and so no block of
// settings, where one kind of value follows another.
func (r *Rules) IsTable(rows []Row) bool {
	return len(rows) > 2 && r.AreWords(Row{Cells: rows[0].Cells[:rows[0].Filled()]}) && r.ProvesHeader(rows[0], rows[1:]) &&
		(rows[0].Filled() > 2 || !r.IsWord(rows[1].cell(0)))
}

// RefuseSettings fails if the header was found in a block of settings above a wider table.
func (r *Rules) RefuseSettings(h Header, rows []Row) error {
	widest := 0
	for i := h.Titles; i < len(rows)-1; i++ {
		if i > h.Titles && rows[i].Filled() > widest && r.startsTable(rows[h.Titles:], i-h.Titles, widest) {
			return &core.DataError{Line: rows[i].Line, Err: fmt.Errorf(
				"a table of %d columns starts here, below a block of %d; --skip %d reads it, and --skip %d reads both as one",
				rows[i].Filled(), widest, rows[i].Line-1, rows[h.Titles].Line-1)}
		}
		widest = max(widest, rows[i].Filled())
	}
	return nil
}

func (r *Rules) startsTable(rows []Row, at, widestAbove int) bool {
	names, below := rows[at], rows[at+1:]
	wider := 0
	for _, row := range below {
		if row.Filled() > widestAbove {
			wider++
		}
	}
	isNamed := func(cell []byte) bool { return r.class(new(value), trim(cell)) != 0 }
	hasGaps := slices.ContainsFunc(names.Cells[1:names.Filled()], func(cell []byte) bool { return !isNamed(cell) })
	if 2*wider <= len(below) || hasGaps || r.IsTable(rows[:at]) || at == 1 && r.namesGroups(rows[0], rows[1:]) {
		return false
	}
	return r.ProvesHeader(names, below) || standsApart(rows[at-1], names) && r.likeness(names, below) != likeData
}

// standsApart reports whether a blank line lies between two rows.
func standsApart(above, row Row) bool {
	next := above.Line + 1
	for _, cell := range above.Cells {
		next += int64(bytes.Count(trimBreak(cell), []byte{'\n'}))
	}
	return above.Filled() == 0 || row.Line > next
}

// trimBreak drops the line break by which a workbook's text is marked as a word.
func trimBreak(cell []byte) []byte { return bytes.TrimPrefix(cell, []byte{'\n'}) }

// FindFooter looks among a table's last rows for the start of a footer, a row of totals or a
// second table. It is also given the first rows of values, and returns an index into tail, or -1.
func (r *Rules) FindFooter(names []string, head, tail []Row) int {
	shape, above, totals := &Shape{rules: r}, 0, 0
	take := func(row Row) {
		shape.add(row)
		above++
		if isTotals(row) {
			totals++
		}
	}
	for _, row := range head {
		if len(tail) > 0 && row.Line < tail[0].Line {
			take(row)
		}
	}
	for i, row := range tail {
		const mostBelowTotals = 3
		isSum := totals == 0 && len(tail)-i <= 1+mostBelowTotals && isTotals(row)
		if above >= 2 && len(names) > 1 && (isSum || i > 0 && shape.isAside(names, tail[i-1], row)) {
			return i
		}
		take(row)
	}
	return -1
}

// isAside reports whether a row is a remark or another header, rather than odd values.
func (s *Shape) isAside(names []string, above, row Row) bool {
	agree, clash := s.Fit(row)
	if agree > 0 || row.Filled() == 0 {
		return false
	}
	if standsApart(above, row) && (clash > 0 || row.Filled() == 1) {
		return true
	}
	seen := map[string]bool{}
	for _, cell := range row.Cells[:row.Filled()] {
		if seen[string(cell)] || !bytes.ContainsFunc(cell, unicode.IsLetter) {
			return false
		}
		seen[string(cell)] = true
	}
	// A repeated header is followed by more of the same table.
	isRepeat := slices.EqualFunc(row.Cells, names, func(cell []byte, name string) bool { return string(bytes.TrimSpace(cell)) == name })
	return !isRepeat && (clash > 1 || clash == 1 && row.Filled() == 1)
}

func isTotals(row Row) bool {
	first := slices.IndexFunc(row.Cells, func(cell []byte) bool { return len(trim(cell)) > 0 })
	return first >= 0 && row.Filled() > first+1 && IsTotalsWord(row.Cells[first])
}

// IsTotalsWord reports whether a cell is the label of a row of sums.
func IsTotalsWord(cell []byte) bool {
	if len(cell) < len("sum") || len(cell) > len("\ngrand total: ") {
		return false
	}
	switch strings.ToLower(strings.Trim(string(cell), "\n :")) {
	case "total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale", "итого", "合计", "合計":
		return true
	}
	return false
}

// FooterNote is for the footer that [Rules.FindFooter] has found, below which so many
// rows were left out already.
func FooterNote(footer []Row, skipped int) core.Note {
	rows := skipped
	for _, row := range footer {
		if row.Filled() > 0 {
			rows++
		}
	}
	return core.Note{Line: footer[0].Line, Message: fmt.Sprintf(
		"read as data, but it looks like totals, a footer or a second table; --skip-footer %d leaves out the rows from here on", rows)}
}
