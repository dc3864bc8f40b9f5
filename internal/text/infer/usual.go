package infer

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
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
	// layout is the one that the moment kernels were last given.
	layout       *[1]momentShape
	layoutsTried int
	// unpadded says that the kernels took cells only once those had been padded.
	unpadded bool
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
	var t arrow.DataType = arrow.FixedWidthTypes.Boolean
	switch {
	case u.any(fraction | beyondInt):
		t = arrow.PrimitiveTypes.Float64
	case u.any(isNumber):
		t = arrow.PrimitiveTypes.Int64
	case u.any(isTimestamp | isZoned | isTime):
		t = arrow.FixedWidthTypes.Timestamp_us
	case u.any(isDate):
		t = arrow.FixedWidthTypes.Date32
	}
	return u.convert(t, cells, row, nil)
}

// convert runs the loops of a type that has them.
func (u *usual) convert(t arrow.DataType, cells *Cells, row int, out []byte) int {
	switch t := t.(type) {
	case *arrow.Int64Type:
		return alternate(cells, row,
			func(row int) int { return u.vectorNumbers(integerKernel, cells, row, out) },
			func(row int) int { return u.integers(cells, row, column.Cast[int64](out)) })
	case *arrow.Float64Type:
		return alternate(cells, row,
			func(row int) int { return u.vectorNumbers(floatKernel, cells, row, out) },
			func(row int) int { return u.numbers(cells, row, numberSink{floats: column.Cast[float64](out)}) })
	case *arrow.Date32Type:
		return alternate(cells, row,
			func(row int) int { return u.vectorMoments(dateKernel, cells, row, out) },
			func(row int) int { return u.dates(cells, row, column.Cast[int32](out)) })
	case *arrow.Decimal128Type:
		return u.numbers(cells, row, numberSink{decimals: column.Cast[[2]uint64](out), precision: t.Precision, scale: t.Scale})
	case arrow.TemporalWithUnit:
		twin := func(row int) int { return u.moments(cells, row, column.Cast[int64](out), t.TimeUnit()) }
		if t.TimeUnit() != arrow.Microsecond {
			return twin(row)
		}
		return alternate(cells, row, func(row int) int { return u.vectorMoments(timestampKernel, cells, row, out) }, twin)
	}
	return u.bools(cells, row, out)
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
