package infer

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rugo/rugo/core"
)

// Shape is the classes of value that each column of some rows has.
type Shape struct {
	rules   *Rules
	classes []traits
	// hasPlainWords marks the columns that have a word which ends in no digit.
	hasPlainWords []bool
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
	more := max(0, len(row.Cells)-len(s.classes))
	s.classes = append(s.classes, make([]traits, more)...)
	s.hasPlainWords = append(s.hasPlainWords, make([]bool, more)...)
	var v value
	for column := range row.Cells {
		if cell := row.cell(column); !s.hasPlainWords[column] {
			class := s.rules.class(&v, cell)
			s.classes[column] |= class
			s.hasPlainWords[column] = class == isWord && !endsInDigit(cell)
		}
	}
}

func endsInDigit(cell []byte) bool { return len(cell) > 0 && cell[len(cell)-1]-'0' <= 9 }

// HasKey reports whether a row starts with a code such as S12, as all of the shape's do.
func (s *Shape) HasKey(row Row) bool {
	return len(s.classes) > 0 && s.classes[0] == isWord && !s.hasPlainWords[0] && endsInDigit(row.cell(0))
}

func (s *Shape) holds(row Row) bool {
	agree, clash := s.Fit(row)
	return agree > 0 && clash == 0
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
	shape := r.ShapeOf(below)
	agree, clash := shape.Fit(first)
	return clash > agree && !shape.HasKey(first)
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
			return &core.DataError{Line: rows[i].Line, Err: core.Advise(
				"a table of %d columns starts here, below a block of %d; %s %d reads it, and %s %d reads both as one",
				rows[i].Filled(), widest, core.Flag("skip"), rows[i].Line-1, core.Flag("skip"), rows[h.Titles].Line-1)}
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
		isAside := i > 0 && shape.isAside(names, tail[i-1], row)
		if above >= 2 && len(names) > 1 && (isSum || isAside) && !shape.resumes(tail, i) || i == len(tail)-1 && isRowCount(row) {
			return i
		}
		take(row)
	}
	return -1
}

// resumes reports whether more of the table follows an odd row, other than as a
// second table that stands apart under names of its own.
func (s *Shape) resumes(rows []Row, odd int) bool {
	below := rows[odd+1:]
	next := slices.IndexFunc(below, func(row Row) bool { return s.holds(row) && !isTotals(row) })
	if next < 0 {
		return false
	}
	names := rows[odd+next]
	_, clash := s.Fit(names)
	isApart := odd > 0 && standsApart(rows[odd-1], rows[odd]) || next > 0 && standsApart(rows[odd+next-1], names)
	return !isApart || clash == 0 || names.Filled() < 2 || s.HasKey(names)
}

var rowCount = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\(\d+ rows?( affected)?\)$`) })

// isRowCount knows the last line of psql and sqlcmd.
func isRowCount(row Row) bool {
	return row.Filled() == 1 && bytes.HasPrefix(row.cell(0), []byte("(")) && rowCount().Match(row.cell(0))
}

// isAside reports whether a row is a remark or another header, rather than odd values.
func (s *Shape) isAside(names []string, above, row Row) bool {
	agree, clash := s.Fit(row)
	if agree > 0 || row.Filled() == 0 || row.Filled() > 1 && s.HasKey(row) {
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
