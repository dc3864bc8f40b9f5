package lower

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

const (
	// maxShortScale is the most digits that an int64 always holds.
	maxShortScale = 18
	// shortFloat bounds the integers of 15 digits, which always survive a float64.
	shortFloat = 1e15
)

func powerOfTen(exponent int32) int64 { return int64(math.Pow10(int(exponent))) }

// castScaled moves among integers, decimals and float64 by way of an int64 that counts the
// last decimal place. It returns nil unless that proves every value exact.
func (c caster) castScaled(data arrow.ArrayData, to arrow.DataType) arrow.ArrayData {
	from := data.DataType()
	fromScale, toScale := scaleOf(from), scaleOf(to)
	if min(fromScale, toScale) < 0 || max(fromScale, toScale) > maxShortScale {
		return nil
	}
	values, ok := c.loadScaled(data, toScale)
	defer values.Release()
	if from.ID() == arrow.FLOAT64 {
		fromScale = toScale
	}
	switch {
	case !ok:
		return nil
	case to.ID() == arrow.FLOAT64:
		return c.storeQuotients(data, values.Values, fromScale)
	case arrow.IsFloating(to.ID()) || to.ID() == arrow.FLOAT16:
		cast, _ := c.plain().cast(data, to)
		return cast
	case rescale(values.Values, powerOfTen(toScale), powerOfTen(fromScale)) >= 0:
		return nil
	}
	return c.storeScaled(data, values.Values, to)
}

// loadScaled gives zero for each null. Floats, which have no scale, take the one given.
func (c caster) loadScaled(data arrow.ArrayData, floatScale int32) (vec column.Vec[int64], ok bool) {
	switch data.DataType().ID() {
	case arrow.FLOAT16, arrow.FLOAT32, arrow.UINT64, arrow.DECIMAL256:
		return column.NewVec[int64](c.allocator), false
	case arrow.DECIMAL128:
		vec = column.NewVec[int64](c.allocator)
		dst, validity := vec.Extend(data.Len()), column.ValidityOf(data)
		for row, words := range column.Values[[2]int64](data) {
			if dst[row] = words[0]; words[1] != words[0]>>63 && !validity.IsNull(row) {
				return vec, false
			}
		}
		arrays.FillNulls(dst, data, 0)
		return vec, true
	case arrow.FLOAT64:
		vec = c.loadIntegers(data)
		factor := math.Pow10(int(floatScale))
		for row, value := range column.Cast[float64](vec.Values) {
			scaled := math.RoundToEven(value * factor)
			if scaled/factor != value || math.Abs(scaled) >= shortFloat {
				return vec, false
			}
			vec.Values[row] = int64(scaled)
		}
		return vec, true
	}
	return c.loadIntegers(data), true
}

func (c caster) storeQuotients(source arrow.ArrayData, values []int64, scale int32) arrow.ArrayData {
	floats := column.NewVec[float64](c.allocator)
	defer floats.Release()
	dst, divisor := floats.Extend(len(values)), math.Pow10(int(scale))
	for row, value := range values {
		if value <= -shortFloat || value >= shortFloat {
			return nil
		}
		dst[row] = float64(value) / divisor
	}
	return c.like(source, arrow.PrimitiveTypes.Float64, []*memory.Buffer{floats.Finish()})
}

func (c caster) storeScaled(source arrow.ArrayData, values []int64, to arrow.DataType) arrow.ArrayData {
	low, high := int64(math.MinInt64), int64(math.MaxInt64)
	if decimal, ok := to.(arrow.DecimalType); ok && decimal.GetPrecision() <= maxShortScale {
		high = powerOfTen(decimal.GetPrecision()) - 1
		low = -high
	} else if to.ID() == arrow.UINT64 {
		low = 0
	}
	for _, value := range values {
		if value < low || value > high {
			return nil
		}
	}
	switch to.ID() {
	case arrow.DECIMAL256:
		return nil
	case arrow.DECIMAL128:
		words := column.NewVec[[2]int64](c.allocator)
		dst := words.Extend(len(values))
		for row, value := range values {
			dst[row] = [2]int64{value, value >> 63}
		}
		return c.like(source, to, []*memory.Buffer{words.Finish()})
	}
	cast, _ := c.storeIntegers(source, values, to)
	return cast
}
