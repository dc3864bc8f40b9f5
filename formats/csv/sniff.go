package csv

import (
	"bytes"
	"slices"

	"github.com/rugo/rugo/core/infer"
)

// usualDelimiters are in the order that breaks ties: a comma is the likeliest to
// be data.
const usualDelimiters = "\t;|,"

// trial is the start of a file, split by one dialect.
type trial struct {
	dialect
	text []byte
	// rows hold the places of their separators, after the place before the row.
	rows [][]uint32
	// flaws counts the rows whose quotes make no sense.
	flaws int
}

// sniffRows is how many rows decide the dialect.
const sniffRows = 60

// try splits text, which ends in a line end unless it is empty.
func try(d dialect, text []byte) trial {
	t := trial{dialect: d, text: text}
	var separators []uint32
	for at := 0; at < len(text) && len(t.rows)+t.flaws < sniffRows; {
		first := len(separators)
		var (
			end int
			v   verdict
		)
		separators, end, v = d.splitRow(append(separators, uint32(at-1)), text, at)
		if v == cutShort || v == cutInQuotes {
			break
		}
		if v != whole {
			t.flaws++
		}
		if v > verbatim {
			end += indexLineEnd(text[end:])
		} else if !d.isBare(text[at:end]) {
			t.rows = append(t.rows, separators[first:])
		}
		at = afterLineEnd(text, end)
	}
	return t
}

func (t *trial) field(row []uint32, column int) []byte { return t.text[row[column]+1 : row[column+1]] }

// values returns the cells of a row.
func (d *dialect) values(text []byte, row []uint32) [][]byte {
	cells := make([][]byte, len(row)-1)
	for i := range cells {
		start := int(row[i] + 1)
		if d.spaced && i > 0 && text[start] == ' ' {
			start++
		}
		from, to, quoted := d.content(text, start, int(row[i+1]))
		if cells[i] = text[from:to]; d.needsUnescaping(cells[i], quoted) {
			cells[i] = d.unescape(nil, cells[i], quoted)
		}
	}
	return cells
}

// commonest returns the commonest of the widths, the greater in a tie, and how
// often it occurs.
func commonest(widths []int) (width, count int) {
	counts := map[int]int{}
	for _, w := range widths {
		if counts[w]++; counts[w] > count || counts[w] == count && w > width {
			width, count = w, counts[w]
		}
	}
	return width, count
}

// shape returns the index of the first row with several fields, or -1, and the
// widths from there on.
func (t *trial) shape() (start int, widths []int) {
	start = slices.IndexFunc(t.rows, func(row []uint32) bool { return len(row) > 2 })
	for _, row := range t.rows[max(start, 0):] {
		widths = append(widths, len(row)-1)
	}
	return start, widths
}

// regularity is the share of rows that have the commonest width.
func (t *trial) regularity() float64 {
	_, widths := t.shape()
	_, count := commonest(widths)
	return float64(count-t.flaws) / float64(max(1, len(t.rows)))
}

// makesTable reports whether the delimiter parts a table's fields, as opposed to
// occurring in some values of a single column.
func (t *trial) makesTable(rules *infer.Rules, allowTitles bool) bool {
	start, widths := t.shape()
	width, count := commonest(widths)
	switch {
	case start < 0 || width < 2:
		return false
	case start == 0:
		return true
	case !allowTitles || len(widths) < 2 || 3*count < 2*len(widths):
		return false
	}
	rows := make([]infer.Row, len(t.rows))
	for i, row := range t.rows {
		rows[i].Cells = t.values(t.text, row)
	}
	return rules.CountTitles(rows) >= start
}

// impurity is the share of bare fields that hold a quote or another delimiter,
// leaving aside commas as numbers and prose have them.
func (t *trial) impurity() float64 {
	impure, all := 0, 1
	for _, row := range t.rows {
		for column := range min(len(row)-1, 100) {
			field := t.field(row, column)
			if all++; t.openingQuote(field, 0) < 0 && t.isImpure(field) {
				impure++
			}
		}
	}
	return float64(impure) / float64(all)
}

func (t *trial) isImpure(field []byte) bool {
	isDigit := func(at int) bool { return at >= 0 && at < len(field) && field[at]-'0' <= 9 }
	commas := 0
	for at, c := range field {
		switch {
		case c == '\t', c == ';', c == '|', c == t.quote:
			return true
		case c != ',', at+1 < len(field) && field[at+1] == ' ':
		case commas > 0 || !isDigit(at-1) || !isDigit(at+1):
			return true
		default:
			commas++
		}
	}
	return false
}

// headerPlace is where the first row that is about as wide as most starts.
func (t *trial) headerPlace() uint32 {
	start, widths := t.shape()
	width, _ := commonest(widths)
	first := slices.IndexFunc(widths, func(w int) bool { return w >= width-1 })
	return t.rows[start+first][0] + 1
}

// sniff completes a dialect from the start of a file.
func sniff(given dialect, usual byte, text []byte, rules *infer.Rules) dialect {
	if given.delimiter != 0 {
		return bestTrial(given, text).withSpacing()
	}
	var tables []trial
	fallback := trial{dialect: given}
	fallback.delimiter = usual
	for _, given.delimiter = range []byte(usualDelimiters) {
		absent := bytes.IndexByte(text, given.delimiter) < 0
		if absent && given.delimiter != usual || given.delimiter == given.quote || given.delimiter == given.escape {
			continue
		}
		t := bestTrial(given, text)
		if t.delimiter == usual {
			fallback = t
		}
		// A file that is named for tabs has other delimiters only if it starts with them.
		if t.makesTable(rules, usual != '\t' || t.delimiter == '\t') {
			tables = append(tables, t)
		}
	}
	if len(tables) == 0 {
		return fallback.withSpacing()
	}
	return likeliest(tables).withSpacing()
}

func likeliest(tables []trial) trial {
	if len(tables) == 1 {
		return tables[0]
	}
	earliest := tables[0].headerPlace()
	for _, t := range tables {
		earliest = min(earliest, t.headerPlace())
	}
	best, bestScore := 0, -10.0
	for i, t := range tables {
		score := t.regularity() - t.impurity()
		if t.headerPlace() == earliest {
			score += 0.5
		}
		if score > bestScore {
			best, bestScore = i, score
		}
	}
	return tables[best]
}

// bestTrial departs from standard quoting only where that leaves the rows flawed.
func bestTrial(d dialect, text []byte) trial {
	mayEscape := d.escape == 0 && d.quote != '\\' && d.delimiter != '\\'
	if d.escape == 0 {
		d.escape = none
	}
	best := try(d, text)
	if mayEscape && best.flaws > 0 && bytes.Contains(text, []byte{'\\', d.quote}) {
		d.escape = '\\'
		if escaped := try(d, text); escaped.flaws == 0 && len(escaped.rows) > 0 {
			best = escaped
		}
	}
	if d = best.dialect; bytes.Contains(text, []byte{d.delimiter, ' ', d.quote}) {
		d.paddedQuotes = true
		if padded := try(d, text); padded.regularity() > best.regularity() || padded.isSpaced() {
			best = padded
		}
	}
	return best
}

// isSpaced reports whether a space follows every delimiter that a value follows.
// Writers that add one may leave it out before a quote.
func (t *trial) isSpaced() bool {
	seen := false
	for _, row := range t.rows {
		for column := 1; column < len(row)-1; column++ {
			field := t.field(row, column)
			if len(field) == 0 || field[0] == t.quote && seen {
				continue
			}
			if seen = field[0] == ' '; !seen {
				return false
			}
		}
	}
	return seen
}

func (t trial) withSpacing() dialect {
	t.spaced = t.isSpaced()
	t.paddedQuotes = t.paddedQuotes || t.spaced
	if t.escape == 0 {
		t.escape = none
	}
	return t.dialect
}
