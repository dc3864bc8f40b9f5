package infer

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// fastPath takes the cells that would add nothing to a column's evidence. Each of
// its loops converts cells from a given row on, empty ones to zero, and returns the
// first row that it cannot take. With no room for results, it only checks.
type fastPath struct {
	facts
	mark  byte
	order text.DateOrder
	// intLimit is above the magnitude of every integer that it takes.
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

func newFastPath(f facts) fastPath {
	p := fastPath{facts: f, mark: f.provenMark(), order: f.provenOrder()}
	if !f.any(isNumber) {
		return p
	}
	p.intLimit = min(tens[min(int(f.digits), wordDigits)], math.MaxInt64)
	if !f.any(beyondFloat) {
		p.intLimit = min(p.intLimit, 1<<53)
	}
	p.limits[0] = uint32(tens[min(f.digits, 8)])
	if p.mark == 0 || !f.all(fraction|floatSpelling) {
		p.scale = 0
	}
	for scale := range min(p.scale, 7) {
		p.limits[scale+2] = uint32(tens[min(f.digits+scale+1, 8)])
	}
	return p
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

// skip passes the cells that the loops take, without converting them.
func (p *fastPath) skip(cells *Cells, row int) int {
	var t arrow.DataType = arrow.FixedWidthTypes.Boolean
	switch {
	case p.any(fraction | beyondInt):
		t = arrow.PrimitiveTypes.Float64
	case p.any(isNumber):
		t = arrow.PrimitiveTypes.Int64
	case p.any(isTimestamp | isZoned | isTime):
		t = arrow.FixedWidthTypes.Timestamp_us
	case p.any(isDate):
		t = arrow.FixedWidthTypes.Date32
	}
	return p.convert(t, cells, row, nil)
}

// convert runs the loops of a type that has them.
func (p *fastPath) convert(t arrow.DataType, cells *Cells, row int, out []byte) int {
	switch t := t.(type) {
	case *arrow.Int64Type:
		return alternate(cells, row,
			func(row int) int { return p.vectorNumbers(integerKernel, cells, row, out) },
			func(row int) int { return p.integers(cells, row, column.Cast[int64](out)) })
	case *arrow.Float64Type:
		return alternate(cells, row,
			func(row int) int { return p.vectorNumbers(floatKernel, cells, row, out) },
			func(row int) int { return p.numbers(cells, row, numberSink{floats: column.Cast[float64](out)}) })
	case *arrow.Date32Type:
		return alternate(cells, row,
			func(row int) int { return p.vectorMoments(dateKernel, cells, row, out) },
			func(row int) int { return p.dates(cells, row, column.Cast[int32](out)) })
	case *arrow.Decimal128Type:
		return p.numbers(cells, row, numberSink{decimals: column.Cast[wide](out), precision: t.Precision, scale: t.Scale})
	case arrow.TemporalWithUnit:
		twin := func(row int) int { return p.moments(cells, row, column.Cast[int64](out), t.TimeUnit()) }
		if t.TimeUnit() != arrow.Microsecond {
			return twin(row)
		}
		return alternate(cells, row, func(row int) int { return p.vectorMoments(timestampKernel, cells, row, out) }, twin)
	}
	return p.bools(cells, row, out)
}

func (p *fastPath) bools(cells *Cells, row int, out []byte) int {
	for ; row < len(cells.Spans); row++ {
		cell := cells.At(row)
		truth, ok := text.ParseBool(cell)
		if len(cell) == 0 {
			p.sawEmpty = true
		} else if !ok || !p.any(isBool) {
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
