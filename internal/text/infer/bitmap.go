package infer

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// bitmap grows by up to 64 bits at a time.
type bitmap struct {
	words         column.Vec[uint64]
	length, zeros int
}

// append adds the n low bits of a word whose other bits are zero.
func (b *bitmap) append(word uint64, n int) {
	used := uint(b.length) & 63
	if used > 0 {
		b.words.Values[len(b.words.Values)-1] |= word << used
	}
	if used == 0 || used+uint(n) > 64 {
		b.words.Extend(1)[0] = word >> (-used & 63)
	}
	b.length += n
	b.zeros += n - bits.OnesCount64(word)
}

// fill adds ones up to a length.
func (b *bitmap) fill(length int) {
	for b.length < length {
		n := min(64, length-b.length)
		b.append(1<<n-1, n)
	}
}

// appendFilled adds a bit for each cell, set if it is not empty or is quoted.
func (b *bitmap) appendFilled(spans []Span, quoted func(row int) bool) {
	for from := 0; from < len(spans); from += 64 {
		group := spans[from:min(from+64, len(spans))]
		var word uint64
		for i := len(group) - 1; i >= 0; i-- {
			word = word<<1 | uint64((group[i].Start-group[i].End)>>31)
		}
		for empties := ^word & (1<<len(group) - 1); quoted != nil && empties != 0; empties &= empties - 1 {
			if quoted(from + bits.TrailingZeros64(empties)) {
				word |= empties & -empties
			}
		}
		b.append(word, len(group))
	}
}

// appendBytes adds a bit for each byte, which is zero or one.
func (b *bitmap) appendBytes(values []byte) {
	for from := 0; from < len(values); from += 64 {
		group := values[from:min(from+64, len(values))]
		var word uint64
		for i := len(group) - 1; i >= 0; i-- {
			word = word<<1 | uint64(group[i])
		}
		b.append(word, len(group))
	}
}

// finishValidity returns the bitmap of so many rows, of which those never added
// are valid. It is nil if all are.
func (b *bitmap) finishValidity(rows int) (*memory.Buffer, int) {
	if b.zeros == 0 {
		b.words.Release()
		return nil, 0
	}
	b.fill(rows)
	return b.words.Finish(), b.zeros
}
