package column

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Nulls builds a validity bitmap from the rows that are null, so that a row
// with a value costs nothing.
type Nulls struct {
	bits  Vec[byte]
	count int
}

// NewNulls returns a bitmap in which every row is valid.
func NewNulls(allocator memory.Allocator) Nulls { return Nulls{bits: NewVec[byte](allocator)} }

// Set marks a row as null. It is called at most once for each row.
func (n *Nulls) Set(row int) {
	if row>>3 >= len(n.bits.Values) {
		n.cover(row + 512)
	}
	n.bits.Values[row>>3] &^= 1 << (row & 7)
	n.count++
}

// SetRange is [Nulls.Set] for the rows from from up to to.
func (n *Nulls) SetRange(from, to int) {
	if to-from == 1 {
		n.Set(from)
		return
	}
	if to>>3 >= len(n.bits.Values) {
		n.cover(to + 512)
	}
	bitutil.SetBitsTo(n.bits.Values, int64(from), int64(to-from), false)
	n.count += to - from
}

func (n *Nulls) cover(rows int) {
	added := n.bits.Extend(max(0, (rows+7)>>3-len(n.bits.Values)))
	for i := range added {
		added[i] = 0xff
	}
}

// Count is the number of nulls so far.
func (n *Nulls) Count() int { return n.count }

// Finish returns the bitmap of so many rows, nil if none is null, and the number
// of nulls. It leaves n empty.
func (n *Nulls) Finish(rows int) (*memory.Buffer, int) {
	count := n.count
	if count == 0 {
		return nil, 0
	}
	n.cover(rows)
	n.bits.Values, n.count = n.bits.Values[:(rows+7)>>3], 0
	return n.bits.Finish(), count
}

// Release frees the bitmap, and leaves n empty.
func (n *Nulls) Release() {
	n.bits.Release()
	n.count = 0
}
