package arrays

import (
	"encoding/binary"

	"github.com/rugo/rugo/core/column"
)

// FirstWord is the first eight bytes of a string as a number, which is never less for a later string.
func FirstWord(value []byte) uint64 {
	if len(value) >= 8 {
		return binary.BigEndian.Uint64(value)
	}
	var padded [8]byte
	copy(padded[:], value)
	return binary.BigEndian.Uint64(padded[:])
}

// Stride is how many bytes [CopyString] moves for a string that is no longer.
const Stride = 32

// CopyString copies size bytes of src to dst, and may overwrite [Stride] bytes there however few
// those are. A fixed amount takes no branch on the size, which memmove would mispredict.
func CopyString(dst []byte, at int, src []byte, from, size int) {
	if size <= Stride && from+Stride <= len(src) {
		// Halves are moved in registers, where the whole would go by way of the stack.
		to, text := dst[at:at+Stride], src[from:from+Stride]
		*(*[16]byte)(to) = [16]byte(text)
		*(*[16]byte)(to[16:]) = [16]byte(text[16:])
	} else {
		copy(dst[at:], src[from:from+size])
	}
}

// Block is as many bytes as may be read or written past the end of a [column.Vec].
type Block [column.Slack]byte

// Set moves quarters in registers, where the whole would go by way of the stack.
func (b *Block) Set(from *Block) {
	*(*[16]byte)(b[:]) = [16]byte(from[:])
	*(*[16]byte)(b[16:]) = [16]byte(from[16:])
	*(*[16]byte)(b[32:]) = [16]byte(from[32:])
	*(*[16]byte)(b[48:]) = [16]byte(from[48:])
}
