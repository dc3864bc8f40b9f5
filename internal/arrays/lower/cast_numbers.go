package lower

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// measure says what the integers of a type count.
type measure uint8

const (
	notCounted measure = iota
	plainCount
	instant
	timeOfDay
	elapsed
	months
)

// measureOf also returns the nanoseconds in one step of a temporal type.
func measureOf(t arrow.DataType) (measure, int64) {
	step := int64(1)
	if t, ok := t.(arrow.TemporalWithUnit); ok {
		step = int64(t.TimeUnit().Multiplier())
	}
	switch t.ID() {
	case arrow.DATE32:
		return instant, int64(24 * time.Hour)
	case arrow.DATE64:
		return instant, int64(time.Millisecond)
	case arrow.TIMESTAMP:
		return instant, step
	case arrow.TIME32, arrow.TIME64:
		return timeOfDay, step
	case arrow.DURATION:
		return elapsed, step
	case arrow.INTERVAL_MONTHS:
		return months, step
	}
	if arrow.IsInteger(t.ID()) || arrow.IsDecimal(t.ID()) {
		return plainCount, step
	}
	return notCounted, step
}

// needsWideMath reports whether an int64 is not enough to work on t's values.
func needsWideMath(t arrow.DataType) bool { return arrow.IsDecimal(t.ID()) || t.ID() == arrow.UINT64 }

func (c caster) castNumbers(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	from := data.DataType()
	fromMeasure, fromStep := measureOf(from)
	toMeasure, toStep := measureOf(to)
	switch {
	case arrow.IsFloating(to.ID()) && (arrow.IsFloating(from.ID()) || arrow.IsInteger(from.ID())):
		return c.castFloats(data, to)
	case fromMeasure == notCounted || toMeasure == notCounted:
		return nil, cannotCast(from, to)
	case fromMeasure == plainCount || toMeasure == plainCount:
		fromStep, toStep = 1, 1
	case fromMeasure != toMeasure:
		return nil, cannotCast(from, to)
	}
	switch {
	case needsWideMath(from) || needsWideMath(to):
		return c.castDecimals(data, to)
	case fromStep == toStep && widthOf(from) == widthOf(to) && arrow.IsUnsignedInteger(from.ID()) == arrow.IsUnsignedInteger(to.ID()):
		return arrays.Relabel(data, to), nil
	}
	values := c.loadIntegers(data)
	defer values.Release()
	row := rescale(values.Values, fromStep, toStep)
	if row >= 0 {
		return nil, misfit(data, row, to)
	}
	return c.storeIntegers(data, values.Values, to)
}

type integer interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32
}

// loadIntegers reads values of up to 64 bits, with zero for each null.
func (c caster) loadIntegers(data arrow.ArrayData) column.Vec[int64] {
	vec := column.NewVec[int64](c.allocator)
	dst := vec.Extend(data.Len())
	switch t := data.DataType(); {
	case t.ID() == arrow.UINT8:
		load[uint8](dst, data)
	case t.ID() == arrow.UINT16 || t.ID() == arrow.FLOAT16:
		load[uint16](dst, data)
	case t.ID() == arrow.UINT32 || t.ID() == arrow.FLOAT32:
		load[uint32](dst, data)
	case widthOf(t) == 1:
		load[int8](dst, data)
	case widthOf(t) == 2:
		load[int16](dst, data)
	case widthOf(t) == 4:
		load[int32](dst, data)
	default:
		copy(dst, column.Values[int64](data))
	}
	arrays.FillNulls(dst, data, 0)
	return vec
}

func load[T integer](dst []int64, data arrow.ArrayData) {
	for row, value := range column.Values[T](data) {
		dst[row] = int64(value)
	}
}

// rescale returns the first row that does not fit, or -1.
func rescale(values []int64, fromStep, toStep int64) int {
	switch {
	case fromStep > toStep:
		factor := fromStep / toStep
		low, high := math.MinInt64/factor, math.MaxInt64/factor
		for row, value := range values {
			if value < low || value > high {
				return row
			}
			values[row] = value * factor
		}
	case fromStep < toStep:
		factor := toStep / fromStep
		for row, value := range values {
			if values[row] = value / factor; values[row]*factor != value {
				return row
			}
		}
	}
	return -1
}

// storeIntegers returns values, which came from source, as a type of up to 64 bits.
func (c caster) storeIntegers(source arrow.ArrayData, values []int64, to arrow.DataType) (arrow.ArrayData, error) {
	switch {
	case to.ID() == arrow.UINT8:
		return store[uint8](c, source, values, to)
	case to.ID() == arrow.UINT16 || to.ID() == arrow.FLOAT16:
		return store[uint16](c, source, values, to)
	case to.ID() == arrow.UINT32 || to.ID() == arrow.FLOAT32:
		return store[uint32](c, source, values, to)
	case widthOf(to) == 1:
		return store[int8](c, source, values, to)
	case widthOf(to) == 2:
		return store[int16](c, source, values, to)
	case widthOf(to) == 4:
		return store[int32](c, source, values, to)
	}
	return store[int64](c, source, values, to)
}

func store[T integer](c caster, source arrow.ArrayData, values []int64, to arrow.DataType) (arrow.ArrayData, error) {
	vec := column.NewVec[T](c.allocator)
	defer vec.Release()
	dst := vec.Extend(len(values))
	for row, value := range values {
		if dst[row] = T(value); int64(dst[row]) != value {
			return nil, misfit(source, row, to)
		}
	}
	return c.like(source, to, []*memory.Buffer{vec.Finish()}), nil
}
