package text

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// marks has a bit for each byte of a text.
type marks []uint64

// next finds the first mark at or after a place.
func (m marks) next(from int) int {
	for index, mask := from>>6, ^uint64(0)<<(from&63); index < len(m); index, mask = index+1, math.MaxUint64 {
		if word := m[index] & mask; word != 0 {
			return index<<6 + bits.TrailingZeros64(word)
		}
	}
	return math.MaxInt
}

// markBytes sets a bit for each quote, control character and special byte of a
// text that has slack, and counts them. The special byte is ASCII.
func markBytes(words []uint64, text []byte, special byte) int {
	if len(text) == 0 {
		return 0
	}
	count := markBlocks(words, text[:64*len(words)], special)
	if used := len(text) & 63; used != 0 {
		last := &words[len(words)-1]
		count -= bits.OnesCount64(*last >> used)
		*last &= 1<<used - 1
	}
	return count
}

// markWords is markBlocks without assembly. The text has 64 bytes for each word.
func markWords(words []uint64, text []byte, special byte) int {
	const lowBits = 0x7f * ones
	count, specials := 0, uint64(special)*ones
	for i := range words {
		block := (*[64]byte)(text[64*i:])
		var found uint64
		for at := 0; at < 64; at += 8 {
			word := binary.LittleEndian.Uint64(block[at:])
			low := word & lowBits
			// Each sum carries into a byte's top bit unless the byte is one that is sought.
			if other := word | (low+(0x80-' ')*ones)&(low^'"'*ones+lowBits)&(low^specials+lowBits); ^other&highBits != 0 {
				found |= uint64(highBitsOf(^other)) << at
			}
		}
		words[i] = found
		count += bits.OnesCount64(found)
	}
	return count
}
