package infer

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// HeadRows is how many rows [FindHeader] can use.
const HeadRows = 100

// Row is one of a file's first rows that are not blank.
type Row struct {
	Line  int64
	Cells [][]byte
}

// Filled counts the cells up to the last that holds more than spaces.
func (r Row) Filled() int {
	n := len(r.Cells)
	for n > 0 && len(trim(r.Cells[n-1])) == 0 {
		n--
	}
	return n
}

// Clone returns a row that shares no memory with r.
func (r Row) Clone() Row {
	cells := make([][]byte, len(r.Cells))
	for i, cell := range r.Cells {
		cells[i] = slices.Clone(cell)
	}
	return Row{Line: r.Line, Cells: cells}
}

func (r Row) cell(column int) []byte {
	if column < len(r.Cells) {
		return trim(r.Cells[column])
	}
	return nil
}

// HeaderMode is the user's word on the first row.
type HeaderMode uint8

// Only GuessHeader looks for titles, or gives notes.
const (
	GuessHeader HeaderMode = iota
	HasHeader
	NoHeader
)

// Header says where a table starts, and what its columns are called.
type Header struct {
	// Names are distinct and not empty.
	Names []string
	// Unnamed counts the last columns that the file gives no name. They are left
	// out of the schema unless they hold a value.
	Unnamed int
	// Titles is the number of rows above the table, and Data the index of its
	// first row of values. They are equal if it has no header.
	Titles, Data int
	// Notes have no path.
	Notes []core.Note

	wordShares []wordShare
}

// FindHeader looks at the first rows of a file. Titles are skipped unless
// keepTitles is set, as it is when the user has said where the table starts.
func FindHeader(rows []Row, mode HeaderMode, keepTitles bool, rules *Rules) Header {
	var h Header
	if len(rows) == 0 {
		return h
	}
	if mode != NoHeader && !keepTitles {
		h.Titles = rules.CountTitles(rows)
	}
	if slices.ContainsFunc(rows[:h.Titles], func(r Row) bool { return r.Filled() > 0 }) {
		h.note(rows[0], "skipped %s above the header on line %d; --skip says where the table starts",
			text.Plural(h.Titles, "title line"), rows[h.Titles].Line)
	}
	first, below := rows[h.Titles], rows[h.Titles+1:]
	if mode == HasHeader || mode == GuessHeader && h.judge(first, below, rules) {
		h.Data, h.Names = h.Titles+1, distinctNames(first)
		h.Unnamed = len(first.Cells) - max(1, first.Filled())
	} else {
		h.Data, h.Names = h.Titles, distinctNames(Row{Cells: make([][]byte, len(first.Cells))})
		h.Unnamed = min(1, len(first.Cells)-max(1, first.Filled()))
	}
	h.wordShares = rules.wordShares(rows[h.Data:], len(h.Names))
	return h
}

// Widen adds unnamed columns, up to a number of columns in all.
func (h *Header) Widen(columns int) {
	cells := make([][]byte, max(columns, len(h.Names)))
	for i, name := range h.Names {
		cells[i] = []byte(name)
	}
	h.Unnamed += len(cells) - len(h.Names)
	h.Names = distinctNames(Row{Cells: cells})
}

// AddUnnamed adds a column that the header does not name, before or after the others.
func (h *Header) AddUnnamed(header Row, first bool) {
	cells := append(slices.Clip(header.Cells), nil)
	if first {
		cells = slices.Insert(slices.Clone(header.Cells), 0, nil)
	}
	h.Names, h.Unnamed = distinctNames(Row{Cells: cells}), 0
}

// Relearn looks at the first rows of values again, after they or the columns have changed.
func (h *Header) Relearn(values []Row, rules *Rules) {
	h.wordShares = rules.wordShares(values, len(h.Names))
}

func (h *Header) note(row Row, format string, args ...any) {
	h.Notes = append(h.Notes, core.Note{Line: row.Line, Message: fmt.Sprintf(format, args...)})
}

// judge reports whether the first row is the header.
func (h *Header) judge(first Row, below []Row, rules *Rules) bool {
	switch rules.likeness(first, below) {
	case likeData:
		h.note(first, "the first row looks like data, so the columns are numbered; --header takes it for their names")
		return false
	case likeLabels:
		h.note(first, "the first row's numbers are taken for column names; --no-header reads them as data")
	case likeNames:
		if rules.namesGroups(first, below) {
			h.note(below[0], "read as data, but it looks like names below a row of groups; --skip %d takes it for the header", below[0].Line-1)
		}
	}
	return true
}

// CountTitles counts the rows above a table's header that fill only their first
// cell, or none.
func (r *Rules) CountTitles(rows []Row) int {
	blanks := slices.IndexFunc(rows, func(row Row) bool { return row.Filled() > 0 })
	titles := slices.IndexFunc(rows, func(row Row) bool { return row.Filled() > 1 })
	// Above data, an empty row is a header that names nothing.
	if blanks < 0 || blanks == 1 && r.likeness(rows[1], rows[2:]) == likeData {
		return 0
	}
	if titles <= blanks {
		return blanks
	}
	header, below := rows[titles], rows[titles+1:]
	inTable, outside := 0, 0
	for _, row := range below {
		if row.Filled() > 1 || len(row.Cells) == len(header.Cells) {
			inTable++
		} else if row.Filled() == 1 {
			outside++
		}
	}
	if inTable <= outside || r.likeness(header, below) == likeData {
		return blanks
	}
	return titles
}

// byteOrderMark stays in a name when a program that took it for text saves the file again.
const byteOrderMark = "\ufeff"

func distinctNames(header Row) []string {
	names := make([]string, len(header.Cells))
	taken := make(map[string]int, len(names))
	for i := range names {
		names[i] = strings.TrimSpace(strings.TrimLeft(string(header.Cells[i]), byteOrderMark))
		taken[names[i]] = 0
	}
	// A name that the file gives is never taken by one that is made up.
	for i, name := range names {
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
			if _, given := taken[name]; !given {
				names[i], taken[name] = name, 1
				continue
			}
		} else if taken[name] == 0 {
			taken[name] = 1
			continue
		}
		for suffix, clash := max(taken[name], 1)+1, true; clash; suffix++ {
			names[i] = name + "_" + strconv.Itoa(suffix)
			if _, clash = taken[names[i]]; !clash && taken[name] > 0 {
				taken[name] = suffix
			}
		}
		taken[names[i]] = 1
	}
	return names
}
