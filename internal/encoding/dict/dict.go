// Package dict numbers the distinct values of a column in order of first
// appearance, a batch at a time. Values are compared by their bits.
//
// A dictionary starts with no memory and grows with its entries, so a table may
// have one for each of very many columns. Hashes are seeded at random, so that no
// input is slow on purpose; the numbering does not depend on them.
package dict

import (
	"math/bits"
	"math/rand/v2"

	"github.com/rugo/rugo/core/column"
)

const (
	fewestSlots = 32
	// Up to sparseSlots a table is kept emptier, since a collision then costs more than the room
	// does. Batches of roomyBatch values show that there are few columns, and so more room.
	sparseSlots, roomySlots = 1 << 13, 1 << 16
	roomyBatch              = 2048
	multiplier              = 0x9e3779b97f4a7c15
)

// A table holds an entry's index plus one in each slot, and zero where it is free.
type table struct {
	column.Vec[uint32]
	isRoomy bool
}

// expect is told the size of each batch.
func (t *table) expect(values int) { t.isRoomy = t.isRoomy || values >= roomyBatch }

// sparseness is how many slots each entry has, in a table of up to so many.
func (t *table) sparseness() (perEntry, mostSlots int) {
	if t.isRoomy {
		return 16, roomySlots
	}
	return 4, sparseSlots
}

// room is how many entries the table takes before it must grow.
func (t *table) room() int {
	if perEntry, mostSlots := t.sparseness(); len(t.Values) < mostSlots {
		return len(t.Values) / perEntry
	}
	return len(t.Values) / 2
}

func (t *table) resize(slots int) []uint32 {
	clear(t.Reuse(slots))
	return t.Values
}

// place puts an entry that is not in the table in the first free slot for it, and reports
// whether that is its own.
func (t *table) place(hash uint64, index int) bool {
	mask, at := uint64(len(t.Values)-1), hash
	for t.Values[at&mask] != 0 {
		at++
	}
	t.Values[at&mask] = uint32(index + 1)
	return at == hash
}

// Up to fewEntries, it is quick to find a seed by which each has a slot to itself. Every
// lookup then ends at its first slot, as the processor predicts.
const fewEntries, mostSeeds = 12, 32

// fill empties the table, places so many entries in it, and returns the seed that it did so by.
func (t *table) fill(slots, entries int, hash func(index int, seed uint64) uint64) (seed uint64) {
	for range mostSeeds {
		seed = rand.Uint64()
		t.resize(slots)
		areApart := true
		for index := range entries {
			areApart = t.place(hash(index, seed), index) && areApart
		}
		if areApart || entries > fewEntries {
			break
		}
	}
	return seed
}

// slotsFor is the size of a hashed table for so many entries.
func (t *table) slotsFor(entries int) int {
	perEntry, mostSlots := t.sparseness()
	return 1 << bits.Len(uint(max(fewestSlots, min(perEntry*entries, mostSlots), 2*entries)-1))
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
