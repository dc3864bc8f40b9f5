package arrays

import (
	"github.com/rugo/rugo/core/column"
)

// CountNaNs counts among floats of 2, 4 or 8 bytes.
func CountNaNs(floats []byte, width int) int64 {
	switch width {
	case 2:
		return countBeyond(column.Cast[uint16](floats), 0x1f<<10)
	case 4:
		return countBeyond(column.Cast[uint32](floats), 0xff<<23)
	}
	return countBeyond(column.Cast[uint64](floats), 0x7ff<<52)
}

// countBeyond counts the floats whose bits, but for the sign, pass those of infinity.
func countBeyond[T uint16 | uint32 | uint64](floats []T, infinity T) (count int64) {
	for _, bits := range floats {
		if bits<<1 > infinity<<1 {
			count++
		}
	}
	return count
}
