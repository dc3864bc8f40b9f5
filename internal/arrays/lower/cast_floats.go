package lower

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

// floatLayout is an IEEE 754 format. Floats are converted by their bits, since
// the processor would alter a signalling NaN.
type floatLayout struct{ exponentBits, fractionBits int }

func floatLayoutOf(t arrow.DataType) floatLayout {
	switch t.ID() {
	case arrow.FLOAT16:
		return floatLayout{5, 10}
	case arrow.FLOAT32:
		return floatLayout{8, 23}
	}
	return floatLayout{11, 52}
}

func (f floatLayout) bias() int        { return 1<<(f.exponentBits-1) - 1 }
func (f floatLayout) maxExponent() int { return 1<<f.exponentBits - 1 }

// convert returns the same value in another layout, if that holds it.
func (f floatLayout) convert(word uint64, to floatLayout) (uint64, bool) {
	sign := word >> (f.exponentBits + f.fractionBits) << (to.exponentBits + to.fractionBits)
	exponent, fraction := int(word>>f.fractionBits)&f.maxExponent(), word&(1<<f.fractionBits-1)
	if exponent == f.maxExponent() {
		fraction, exact := shift(fraction, to.fractionBits-f.fractionBits)
		return sign | uint64(to.maxExponent())<<to.fractionBits | fraction, exact
	}
	if exponent > 0 {
		fraction |= 1 << f.fractionBits
	}
	magnitude, exact := to.compose(fraction, max(exponent, 1)-f.bias()-f.fractionBits)
	return sign | magnitude, exact
}

// compose returns the bits of mantissa times two to the power.
func (f floatLayout) compose(mantissa uint64, power int) (uint64, bool) {
	if mantissa == 0 {
		return 0, true
	}
	exponent := max(power+bits.Len64(mantissa)-1+f.bias(), 1)
	fraction, exact := shift(mantissa, power-(exponent-f.bias()-f.fractionBits))
	// The leading one, which a subnormal lacks, carries into the exponent.
	return uint64(exponent-1)<<f.fractionBits + fraction, exact && exponent < f.maxExponent()
}

func shift(word uint64, left int) (shifted uint64, exact bool) {
	if left >= 0 {
		return word << left, true
	}
	return word >> -left, word>>-left<<-left == word
}

func (f floatLayout) fromInteger(value int64, unsigned bool) (uint64, bool) {
	if unsigned || value >= 0 {
		return f.compose(uint64(value), 0)
	}
	magnitude, exact := f.compose(-uint64(value), 0)
	return 1<<(f.exponentBits+f.fractionBits) | magnitude, exact
}

func (c caster) castFloats(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	values := c.loadIntegers(data)
	defer values.Release()
	id, from, layout := data.DataType().ID(), floatLayoutOf(data.DataType()), floatLayoutOf(to)
	isInteger := arrow.IsInteger(id)
	for row, value := range values.Values {
		var (
			word  uint64
			exact bool
		)
		if isInteger {
			word, exact = layout.fromInteger(value, id == arrow.UINT64)
		} else {
			word, exact = from.convert(uint64(value), layout)
		}
		if !exact {
			return nil, misfit(data, row, to)
		}
		values.Values[row] = int64(word)
	}
	return c.storeIntegers(data, values.Values, to)
}
