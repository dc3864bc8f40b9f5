package lower

import (
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

type wide = decimal256.Num

func scaleOf(t arrow.DataType) int32 {
	if t, ok := t.(arrow.DecimalType); ok {
		return t.GetScale()
	}
	return 0
}

// castDecimals moves among decimals and integers of every width.
func (c caster) castDecimals(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	values := c.loadWide(data)
	defer values.Release()
	gained := scaleOf(to) - scaleOf(data.DataType())
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(gained, -gained))), nil)
	low, high := limitsOf(to)
	factor := decimal256.FromI64(1)
	if gained > 0 {
		// Checking before multiplying keeps the product from overflowing.
		low, _ = divide(low, power)
		high, _ = divide(high, power)
		factor = decimal256.GetScaleMultiplier(int(min(gained, decimal256.MaxScale)))
	}
	for row, value := range values.Values {
		exact := true
		if gained < 0 {
			value, exact = divide(value, power)
		}
		if !exact || value.Less(low) || value.Greater(high) {
			return nil, misfit(data, row, to)
		}
		if gained > 0 {
			value = value.Mul(factor)
		}
		values.Values[row] = value
	}
	return c.storeWide(data, values.Values, to)
}

func divide(value wide, divisor *big.Int) (quotient wide, exact bool) {
	whole, rest := new(big.Int).QuoRem(value.BigInt(), divisor, new(big.Int))
	return decimal256.FromBigInt(whole), rest.Sign() == 0
}

// limitsOf leaves the limits of narrow integers to storeIntegers.
func limitsOf(t arrow.DataType) (low, high wide) {
	if t, ok := t.(arrow.DecimalType); ok {
		high = decimal256.GetMaxValue(t.GetPrecision())
		return high.Negate(), high
	}
	if t.ID() == arrow.UINT64 {
		return wide{}, decimal256.FromU64(math.MaxUint64)
	}
	return decimal256.FromI64(math.MinInt64), decimal256.FromI64(math.MaxInt64)
}

// loadWide gives zero for each null.
func (c caster) loadWide(data arrow.ArrayData) column.Vec[wide] {
	vec := column.NewVec[wide](c.allocator)
	dst := vec.Extend(data.Len())
	switch t := data.DataType(); t.ID() {
	case arrow.DECIMAL256:
		copy(dst, column.Values[wide](data))
	case arrow.DECIMAL128:
		for row, value := range column.Values[decimal128.Num](data) {
			dst[row] = decimal256.FromDecimal128(value)
		}
	case arrow.UINT64:
		for row, value := range column.Values[uint64](data) {
			dst[row] = decimal256.FromU64(value)
		}
	default:
		narrow := c.loadIntegers(data)
		defer narrow.Release()
		for row, value := range narrow.Values {
			dst[row] = decimal256.FromI64(value)
		}
	}
	arrays.FillNulls(dst, data, wide{})
	return vec
}

func (c caster) storeWide(source arrow.ArrayData, values []wide, to arrow.DataType) (arrow.ArrayData, error) {
	words := column.NewVec[int64](c.allocator)
	defer words.Release()
	count := max(1, widthOf(to)/8)
	dst, src := words.Extend(len(values)*count), column.Cast[[4]int64](values)
	for row := range src {
		for i := range count {
			dst[row*count+i] = src[row][i]
		}
	}
	if widthOf(to) < 8 {
		return c.storeIntegers(source, dst, to)
	}
	return c.like(source, to, []*memory.Buffer{words.Finish()}), nil
}
