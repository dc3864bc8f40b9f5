package csv

import (
	"slices"

	"github.com/rugo/rugo/internal/text/infer"
)

// trial is the start of a file, split by one dialect.
type trial struct {
	dialect
	text []byte
	// rows hold the places of their separators, after the place before the row.
	rows [][]uint32
	// flaws counts the rows whose quotes make no sense.
	flaws int
}

// The dialect is decided by sniffRows rows, after up to mostTitles that have one field.
const sniffRows, mostTitles = 60, 200

// try splits text, which ends in a line end unless it is empty.
func try(d dialect, text []byte) trial {
	t := trial{dialect: d, text: text}
	var separators []uint32
	titles := 0
	for at := 0; at < len(text) && len(t.rows)+t.flaws < sniffRows+min(titles, mostTitles); {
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
			if titles == len(t.rows) && len(separators[first:]) == 2 {
				titles++
			}
			t.rows = append(t.rows, separators[first:])
		}
		at = afterLineEnd(text, end)
	}
	return t
}

func (t *trial) field(row []uint32, column int) []byte { return t.text[row[column]+1 : row[column+1]] }

// cells has no lines.
func (t *trial) cells() []infer.Row {
	rows := make([]infer.Row, len(t.rows))
	for i, row := range t.rows {
		rows[i].Cells = t.values(t.text, row)
	}
	return rows
}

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
