package column

import "github.com/apache/arrow-go/v18/arrow/bitutil"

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
