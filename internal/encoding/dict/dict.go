// Package dict numbers the distinct values of a column in order of first
// appearance, a batch at a time. Values are compared by their bits.
//
// A dictionary starts with no memory and grows with its entries, so a table may
// have one for each of very many columns. Hashes are seeded at random, so that no
// input is slow on purpose; the numbering does not depend on them.
package dict

import (
	"math/bits"

	"github.com/rugo/rugo/core/column"
)

const (
	fewestSlots = 32
	// Up to this size a table is kept emptier, since a collision then costs more
	// than the room does.
	sparseSlots = 1 << 13
	multiplier  = 0x9e3779b97f4a7c15
)

// A table holds an entry's index plus one in each slot, and zero where it is free.
type table struct{ column.Vec[uint32] }

func (t *table) resize(slots int) []uint32 {
	clear(t.Reuse(slots))
	return t.Values
}

// place puts an entry that is not in the table in the first free slot for it.
func (t *table) place(hash uint64, index int) {
	mask := uint64(len(t.Values) - 1)
	for t.Values[hash&mask] != 0 {
		hash++
	}
	t.Values[hash&mask] = uint32(index + 1)
}

// slotsFor is the size of a hashed table for so many entries.
func slotsFor(entries int) int {
	return 1 << bits.Len(uint(max(fewestSlots, min(4*entries, sparseSlots), 2*entries)-1))
}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// Gather fills dst with the entry at each index, and reports whether all had one.
func Gather[T any](dst, entries []T, indexes []uint32) bool {
	dst = dst[:len(indexes)]
	for i, index := range indexes {
		if uint(index) >= uint(len(entries)) {
			return false
		}
		dst[i] = entries[index]
	}
	return true
}
