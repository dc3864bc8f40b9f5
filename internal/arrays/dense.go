package arrays

import (
	"math/bits"

	"github.com/rugo/rugo/core/column"
)

// Dense returns the values that are not null, in scratch unless all of them are.
func Dense[T any](scratch *column.Vec[T], values []T, validity column.Validity) []T {
	if validity.Bits == nil {
		return values
	}
	dense, kept := scratch.Reuse(len(values)), 0
	for row := 0; row < len(values); row += 64 {
		block := values[row:min(row+64, len(values))]
		for word := validity.Word(row, len(block)); word != 0; word &= word - 1 {
			dense[kept] = block[bits.TrailingZeros64(word)]
			kept++
		}
	}
	return dense[:kept]
}

// DenseStrings returns the strings that are not null, laid out like [Strings].
// It copies their bytes only if a null among them takes room.
func DenseStrings(scratchOffsets *column.Vec[int32], scratchBytes *column.Vec[byte], offsets []int32, bytes []byte, validity column.Validity) ([]int32, []byte) {
	if validity.Bits == nil {
		return offsets, bytes
	}
	rows := len(offsets) - 1
	dense, kept := scratchOffsets.Reuse(rows+1), 0
	dense[0] = offsets[0]
	for row := 0; row < rows; row += 64 {
		for word := validity.Word(row, min(64, rows-row)); word != 0; word &= word - 1 {
			at := row + bits.TrailingZeros64(word)
			if offsets[at] != dense[kept] {
				return copyValidStrings(scratchOffsets, scratchBytes, offsets, bytes, validity)
			}
			kept++
			dense[kept] = offsets[at+1]
		}
	}
	return dense[:kept+1], bytes
}

func copyValidStrings(dstOffsets *column.Vec[int32], dstBytes *column.Vec[byte], offsets []int32, bytes []byte, validity column.Validity) ([]int32, []byte) {
	dstOffsets.Reset()
	dstBytes.Reset()
	dstOffsets.Append(0)
	for row := range len(offsets) - 1 {
		if !validity.IsNull(row) {
			dstBytes.Append(bytes[offsets[row]:offsets[row+1]]...)
			dstOffsets.Append(int32(len(dstBytes.Values)))
		}
	}
	return dstOffsets.Values, dstBytes.Values
}
