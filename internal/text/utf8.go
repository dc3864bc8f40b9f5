package text

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// ValidUTF8 is [utf8.Valid] for whole buffers.
func ValidUTF8(text []byte) bool { return validUTF8(text) }

// ValidStrings reports whether each value between the offsets is UTF-8: all of
// them are together, and none starts within a character.
func ValidStrings[O int32 | int64](offsets []O, bytes []byte) bool {
	bytes = bytes[:offsets[len(offsets)-1]]
	return isASCII(bytes[offsets[0]:]) || !CutsRune(offsets, bytes) && ValidUTF8(bytes[offsets[0]:])
}

func isASCII(text []byte) bool {
	for ; len(text) >= 32; text = text[32:] {
		a, b := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
		c, d := binary.LittleEndian.Uint64(text[16:]), binary.LittleEndian.Uint64(text[24:])
		if (a|b|c|d)&highBits != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf })
}

// CutsRune reports whether any offset falls within a character.
func CutsRune[O int32 | int64](offsets []O, bytes []byte) bool {
	for _, offset := range offsets {
		if uint(offset) < uint(len(bytes)) && !utf8.RuneStart(bytes[offset]) {
			return true
		}
	}
	return false
}

func validUTF8Words(text []byte) bool {
	for len(text) >= 32 {
		a, b := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[8:])
		c, d := binary.LittleEndian.Uint64(text[16:]), binary.LittleEndian.Uint64(text[24:])
		if (a|b|c|d)&highBits == 0 {
			text = text[32:]
			continue
		}
		first := bits.TrailingZeros32(highBitsOf(a) | highBitsOf(b)<<8 | highBitsOf(c)<<16 | highBitsOf(d)<<24)
		for text = text[first:]; len(text) > 0 && text[0] >= utf8.RuneSelf; {
			r, size := utf8.DecodeRune(text)
			if r == utf8.RuneError && size == 1 {
				return false
			}
			text = text[size:]
		}
	}
	return utf8.Valid(text)
}

// highBitsOf gathers the top bit of each byte of a word.
func highBitsOf(word uint64) uint32 { return uint32((word & highBits) * 0x02040810204081 >> 56) }
