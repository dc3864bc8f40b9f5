package infer

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/text"
)

// usual describes the cells that would add nothing to a column's evidence, in
// the terms that the fast loops check. Each loop converts cells from a given row
// on, empty ones to zero, and returns the first row that is not usual. With no
// room for results, it only checks.
type usual struct {
	facts
	mark  byte
	order text.DateOrder
	// intLimit is above the magnitude of every usual integer.
	intLimit uint64
	// limits are the same for the digits of a short number, by how many bytes
	// its decimal mark and fraction take.
	limits [9]uint32
	// sawEmpty is set by a loop that has passed an empty cell.
	sawEmpty  bool
	respelled [32]byte
}

var tens = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10,
	1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// wordDigits is how many digits always fit a uint64.
const wordDigits = len(tens) - 1

func usualOf(f facts) usual {
	u := usual{facts: f, mark: f.provenMark(), order: f.provenOrder()}
	if !f.any(isNumber) {
		return u
	}
	u.intLimit = min(tens[min(int(f.digits), wordDigits)], math.MaxInt64)
	if !f.any(beyondFloat) {
		u.intLimit = min(u.intLimit, 1<<53)
	}
	u.limits[0] = uint32(tens[min(f.digits, 8)])
	if u.mark == 0 || !f.all(fraction|floatSpelling) {
		u.scale = 0
	}
	for scale := range min(u.scale, 7) {
		u.limits[scale+2] = uint32(tens[min(f.digits+scale+1, 8)])
	}
	return u
}

func (f facts) provenMark() byte {
	switch f.traits & markProofs {
	case needsPoint:
		return '.'
	case needsComma:
		return ','
	}
	return 0
}

func (f facts) provenOrder() text.DateOrder {
	switch f.traits & orderProofs {
	case needsDayFirst:
		return text.DayFirst
	case needsMonthFirst:
		return text.MonthFirst
	}
	return text.NoOrder
}

// skip passes the usual cells without converting them.
func (u *usual) skip(cells *Cells, row int) int {
	switch {
	case u.any(fraction):
		return u.numbers(cells, row, numberSink{})
	case u.any(isNumber):
		return u.integers(cells, row, nil)
	case u.any(isTimestamp | isZoned | isTime):
		return u.moments(cells, row, nil, arrow.Microsecond)
	case u.any(isDate):
		return u.dates(cells, row, nil)
	}
	return u.bools(cells, row, nil)
}

func (u *usual) bools(cells *Cells, row int, out []byte) int {
	for ; row < len(cells.Spans); row++ {
		cell := cells.At(row)
		truth, ok := text.ParseBool(cell)
		if len(cell) == 0 {
			u.sawEmpty = true
		} else if !ok || !u.any(isBool) {
			break
		}
		if row < len(out) {
			out[row] = byte(bit(truth))
		}
	}
	return row
}

func bit(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}
