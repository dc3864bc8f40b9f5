package infer

import (
	"bytes"
	"strings"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// kernel names a vector loop. Each takes some of the cells that its twin among
// the fast loops does, four at a time, and gives the same results.
type kernel uint8

const (
	integerKernel kernel = iota
	floatKernel
	dateKernel
	timestampKernel
)

// width is the size of one result.
func (k kernel) width() int { return 8 - 4*int(bit(k == dateKernel)) }

// alternate gives cells to a kernel, and to its twin those that the kernel
// leaves. The twin keeps them longer each time that the kernel takes none.
func alternate(cells *Cells, row int, vector func(row int) int, twin func(row int) int) int {
	all := cells.Spans
	for stint := 4; row < len(all); {
		if next := vector(row); next == len(all) {
			return next
		} else if next > row {
			row, stint = next, 4
		} else {
			stint *= 4
		}
		end := min(row+stint, len(all))
		cells.Spans = all[:end]
		if row, cells.Spans = twin(row), all; row < end {
			break
		}
	}
	return row
}

// numberShape has the most digits that the number kernels allow before the mark,
// the most bytes from the mark on, and the mark itself XORed with a zero digit.
type numberShape struct{ digits, places, mark uint64 }

// momentShape is one layout of dates or timestamps, for the moment kernels.
type momentShape struct {
	length      [4]uint64
	date, clock template
}

// template describes 16 bytes of a cell, twice over. Once XORed with text, each
// byte is at most its leeway, and picks says where the digits are.
type template struct{ text, leeway, picks [2][16]byte }

// set takes a layout that has letters for digits, and those letters in the order
// that the kernel wants.
func (t *template) set(layout []byte, fields string) {
	var used [16]bool
	for i := range 16 {
		switch {
		case i >= len(layout):
			t.leeway[0][i] = 0xff
		case layout[i] >= 'a':
			t.text[0][i], t.leeway[0][i] = '0', 9
		default:
			t.text[0][i] = layout[i]
		}
		t.picks[0][i] = 0x80
		for at := 0; i < len(fields) && at < len(layout); at++ {
			if layout[at] == fields[i] && !used[at] {
				t.picks[0][i], used[at] = byte(at), true
				break
			}
		}
	}
	t.text[1], t.leeway[1], t.picks[1] = t.text[0], t.leeway[0], t.picks[0]
}

// clockLayout is the longest that the kernel reads, before an optional Z.
const clockLayout = "hh:mm:ss.ffffff"

// set takes the layout of a cell, if it is one that the kernels read and every
// date of which the evidence covers.
func (s *momentShape) set(cell []byte, p *fastPath) bool {
	const dateLength = len("2024-01-31")
	if len(cell) < dateLength || len(cell) > dateLength+1+len(clockLayout)+1 {
		return false
	}
	date, class := append(make([]byte, 0, 16), p.dateLayout(cell)...), isDate
	if len(date) == 0 {
		return false
	}
	if len(cell) > dateLength {
		clock, zoned := bytes.CutSuffix(cell[dateLength+1:], []byte{'Z'})
		if n := len(clock); cell[dateLength] != ' ' && cell[dateLength] != 'T' || n != 5 && n != 8 && (n < 10 || n > len(clockLayout)) {
			return false
		}
		date, class = append(date, cell[dateLength]), isTimestamp
		layout := append(make([]byte, 0, 16), clockLayout[:len(clock)]...)
		if zoned {
			layout, class = append(layout, 'Z'), isZoned
		}
		s.clock.set(layout, "hhmmss__ffffff")
	}
	length := uint64(len(cell))
	s.length = [4]uint64{length, length, length, length}
	s.date.set(date, "yyyymmdd")
	return p.any(class)
}

func (p *fastPath) dateLayout(cell []byte) string {
	switch separator := strings.IndexByte("-./", cell[2]); {
	case cell[4] == '-':
		return "yyyy-mm-dd"
	case cell[4] == '/':
		return "yyyy/mm/dd"
	case separator >= 0 && p.order == text.DayFirst:
		return [...]string{"dd-mm-yyyy", "dd.mm.yyyy", "dd/mm/yyyy"}[separator]
	case separator >= 0 && p.order == text.MonthFirst:
		return [...]string{"mm-dd-yyyy", "mm.dd.yyyy", "mm/dd/yyyy"}[separator]
	}
	return ""
}

// vectorNumbers runs a number kernel from a row on, and returns where it stopped.
func (p *fastPath) vectorNumbers(k kernel, cells *Cells, row int, out []byte) int {
	if !hasVectors() || !p.any(isNumber) {
		return row
	}
	shape := [1]numberShape{{uint64(min(p.digits, floatDigits)), uint64(p.scale) + 1, uint64(p.mark^'0') * ones}}
	return p.runKernel(k, cells, row, out, column.Cast[byte](shape[:]))
}

// fixedMoments takes the layout from the first cell that it is given, and keeps
// it for as long as it fits.
func (p *fastPath) fixedMoments(k kernel, cells *Cells, row int, out []byte) int {
	if p.layout != nil {
		if next := p.runKernel(k, cells, row, out, column.Cast[byte](p.layout[:])); next > row || p.layoutsTried > maxLayouts {
			return next
		}
	}
	cell := cells.At(row)
	if len(cell) == 0 || (len(cell) == len("2024-01-31")) != (k == dateKernel) {
		return row
	}
	var shape momentShape
	if p.layoutsTried++; !shape.set(cell, p) {
		return row
	}
	p.layout = &[1]momentShape{shape}
	return p.runKernel(k, cells, row, out, column.Cast[byte](p.layout[:]))
}

// maxLayouts ends the search for a layout in a column that has many.
const maxLayouts = 8
