package text

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Marks are the punctuation of numbers. The zero value is a decimal point and no
// thousands mark.
type Marks struct{ Decimal, Thousands byte }

// Form says how a number is spelled.
type Form uint16

// A number with none of these is a plain run of digits.
const (
	Negative       Form = 1 << iota
	Plus                // +1
	LeadingZero         // 007 and 00.5, but not 0 or 0.5
	Point               // has the decimal mark
	Exponent            // 1e5
	SignedExponent      // 1e+5 and 1e-5
	Grouped             // has a thousands mark
	NaN
	Infinity
)

// Number is a scanned number. Its value is its digits over ten to the power of
// Scale. The methods that take the text again need it only beyond 19 digits.
type Number struct {
	// Mantissa is the digits as an integer, if there are at most 19.
	Mantissa uint64
	// Digits counts from the first that is not zero: 0.0120 has three.
	Digits int32
	// Scale is the digits after the decimal mark, less the exponent.
	Scale int32
	Form  Form
}

// mantissaDigits is how many digits always fit a uint64.
const mantissaDigits = 19

var tens = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10,
	1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// ScanNumber reads all of text as a decimal number, NaN or infinity. Thousands
// marks must part groups of three. Spaces are not skipped.
func ScanNumber(text []byte, marks Marks) (Number, bool) {
	var n Number
	if len(text) == 0 {
		return n, false
	}
	switch text[0] {
	case '-':
		n.Form, text = Negative, text[1:]
	case '+':
		n.Form, text = Plus, text[1:]
	}
	i := 0
	for ; i < len(text) && isDigit(text[i]); i++ {
		n.Mantissa = n.Mantissa*10 + uint64(text[i]-'0')
	}
	digits := i
	if i > 1 && text[0] == '0' {
		n.Form |= LeadingZero
	}
	if marks.Thousands != 0 && i >= 1 && i <= 3 && text[0] != '0' {
		for i+4 <= len(text) && text[i] == marks.Thousands && isDigit(text[i+1]) && isDigit(text[i+2]) && isDigit(text[i+3]) {
			n.Mantissa = n.Mantissa*1000 + uint64(text[i+1]-'0')*100 + uint64(text[i+2]-'0')*10 + uint64(text[i+3]-'0')
			n.Form |= Grouped
			i, digits = i+4, digits+3
		}
	}
	if marks.Decimal == 0 {
		marks.Decimal = '.'
	}
	if i < len(text) && text[i] == marks.Decimal {
		i++
		start := i
		for ; i+8 <= len(text) && allDigits(binary.LittleEndian.Uint64(text[i:])); i += 8 {
			n.Mantissa = n.Mantissa*1e8 + EightDigits(binary.LittleEndian.Uint64(text[i:]))
		}
		for ; i < len(text) && isDigit(text[i]); i++ {
			n.Mantissa = n.Mantissa*10 + uint64(text[i]-'0')
		}
		n.Form |= Point
		n.Scale = int32(i - start)
		digits += i - start
	}
	if digits == 0 {
		return scanNonFinite(text, n.Form)
	}
	if text[0] <= '0' {
		digits -= leadingZeros(text[:i])
	}
	n.Digits = int32(digits)
	if i < len(text) {
		return scanExponent(text[i:], n)
	}
	return n, true
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// Words with one byte in all eight places.
const (
	ones     = 0x0101010101010101
	highBits = 0x80 * ones
	zeros    = '0' * ones
)

func allDigits(word uint64) bool { return ((word+0x46*ones)|(word-zeros))&highBits == 0 }

// EightDigits is the value of eight digits that were loaded little-endian. A zero
// byte counts as the digit 0.
func EightDigits(word uint64) uint64 {
	word = (word & (0x0f * ones)) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return (word & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32
}

func leadingZeros(text []byte) int {
	count := 0
	for _, c := range text {
		if c == '0' {
			count++
		} else if isDigit(c) {
			break
		}
	}
	return count
}

func scanNonFinite(text []byte, form Form) (Number, bool) {
	switch {
	case isWord(text, "nan"):
		return Number{Form: form | NaN}, true
	case isWord(text, "inf"), isWord(text, "infinity"):
		return Number{Form: form | Infinity}, true
	}
	return Number{}, false
}

// isWord compares text, in any letter case, with a word of lower-case letters.
func isWord(text []byte, word string) bool {
	if len(text) != len(word) {
		return false
	}
	for i, c := range text {
		if c|0x20 != word[i] {
			return false
		}
	}
	return true
}

func scanExponent(text []byte, n Number) (Number, bool) {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return Number{}, false
	}
	n.Form |= Exponent
	negative := text[1] == '-'
	if text = text[1:]; negative || text[0] == '+' {
		n.Form |= SignedExponent
		text = text[1:]
	}
	// The cap is beyond the digits of any cell, so a capped number fits no type.
	const limit = 1 << 30
	var exponent int64
	for _, c := range text {
		if !isDigit(c) {
			return Number{}, false
		}
		exponent = min(exponent*10+int64(c-'0'), limit)
	}
	if negative {
		exponent = -exponent
	}
	n.Scale -= int32(exponent)
	return n, len(text) > 0
}

// IsInteger reports whether the number is spelled as one.
func (n Number) IsInteger() bool { return n.Form&(Point|Exponent|NaN|Infinity) == 0 }

// Int64 returns the value, if it is whole and in range. 12.0 and 1e3 are whole.
func (n Number) Int64(text []byte) (int64, bool) {
	magnitude, ok := n.magnitude(text)
	if n.Form&Negative != 0 {
		return -int64(magnitude), ok && magnitude <= 1<<63
	}
	return int64(magnitude), ok && magnitude <= math.MaxInt64
}

// Uint64 returns the value, if it is whole and in range.
func (n Number) Uint64(text []byte) (uint64, bool) {
	magnitude, ok := n.magnitude(text)
	return magnitude, ok && (n.Form&Negative == 0 || magnitude == 0)
}

func (n Number) magnitude(text []byte) (uint64, bool) {
	if n.IsInteger() && n.Digits <= mantissaDigits {
		return n.Mantissa, true
	}
	words, ok := n.scaled(text, mantissaDigits+1, 0)
	return words[0], ok && words[1] == 0
}

// Decimal returns the value times ten to the power of scale, if that is whole
// and has no more digits than precision, which is at most 76. The result is in
// two's complement, low word first: a decimal128 is the first two words.
func (n Number) Decimal(text []byte, precision, scale int32) ([4]uint64, bool) {
	words, ok := n.scaled(text, precision, scale)
	if n.Form&Negative != 0 {
		words = negated(words)
	}
	return words, ok
}

func negated(words [4]uint64) [4]uint64 {
	var borrow uint64
	for i := range words {
		words[i], borrow = bits.Sub64(0, words[i], borrow)
	}
	return words
}

func (n Number) scaled(text []byte, precision, scale int32) (words [4]uint64, ok bool) {
	if n.Digits == 0 {
		return words, n.Form&(NaN|Infinity) == 0
	}
	shift := int(scale) - int(n.Scale)
	wanted := int(n.Digits) + shift
	if wanted > int(precision) || wanted <= 0 {
		return words, false
	}
	if n.Digits <= mantissaDigits && shift >= 0 && shift <= mantissaDigits {
		words[1], words[0] = bits.Mul64(n.Mantissa, tens[shift])
		return words, true
	}
	var room [80]byte
	digits := trimZeros(appendDigits(room[:0], text))
	if len(digits) > wanted {
		return words, false
	}
	for i := range wanted {
		var digit uint64
		if i < len(digits) {
			digit = uint64(digits[i] - '0')
		}
		pushDigit(&words, digit)
	}
	return words, true
}

// pushDigit multiplies a number by ten, and adds a digit.
func pushDigit(words *[4]uint64, digit uint64) {
	carry := digit
	for w := range words {
		hi, lo := bits.Mul64(words[w], 10)
		words[w], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
}

// appendDigits appends the digits of a number's text, from the first that is not
// zero, to an empty slice.
func appendDigits(dst, text []byte) []byte {
	for _, c := range text {
		if c|0x20 == 'e' {
			break
		}
		if isDigit(c) && (c != '0' || len(dst) > 0) {
			dst = append(dst, c)
		}
	}
	return dst
}

func trimZeros(digits []byte) []byte {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	return digits
}

// ParseBool reads true or false, in any letter case.
func ParseBool(text []byte) (value, ok bool) {
	const lower = 0x20202020
	switch len(text) {
	case 4:
		return true, binary.LittleEndian.Uint32(text)|lower == 't'|'r'<<8|'u'<<16|'e'<<24
	case 5:
		return false, binary.LittleEndian.Uint32(text)|lower == 'f'|'a'<<8|'l'<<16|'s'<<24 && text[4]|0x20 == 'e'
	}
	return false, false
}

var nullWords = [...]string{"NA", "N/A", "n/a", "null", "NULL", "Null", "None", `\N`}

// IsNullWord reports whether text is a word that stands for a missing value, such
// as NA, null or \N.
func IsNullWord(text []byte) bool {
	return len(text) <= len("null") && slices.Contains(nullWords[:], string(text))
}
