package dict

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// Number is the bits of a value of 4 or 8 bytes. [column.Cast] views floats and
// unsigned integers as these.
type Number interface{ int32 | int64 }

// Numbers is a dictionary of fixed-width values. While they lie close together
// it looks them up by value, and otherwise by hash.
type Numbers[T Number] struct {
	entries column.Vec[T]
	table   table
	seed    uint64
	// When direct, the slot of a value is its distance from base.
	direct bool
	base   T
}

// NewNumbers returns an empty dictionary.
func NewNumbers[T Number](allocator memory.Allocator) Numbers[T] {
	return Numbers[T]{
		entries: column.NewVec[T](allocator),
		table:   table{Vec: column.NewVec[uint32](allocator)},
		seed:    rand.Uint64(),
		direct:  true,
	}
}

// Len is the number of entries.
func (d *Numbers[T]) Len() int { return len(d.entries.Values) }

// Entries is valid until the next Insert.
func (d *Numbers[T]) Entries() []T { return d.entries.Values }

// Insert stores the index of each value in indexes, and returns how many it
// stored. It stops at a value that would make more than maxEntries.
func (d *Numbers[T]) Insert(indexes []uint32, values []T, maxEntries int) int {
	d.table.expect(len(values))
	done := 0
	for done < len(values) {
		// The loops add entries only as far as there is room for them.
		room := maxEntries
		if d.direct {
			room = min(room, cap(d.entries.Values))
			done += d.insertDirect(indexes[done:], values[done:], room)
		} else {
			room = min(room, cap(d.entries.Values), d.table.room())
			done += d.insertHashed(indexes[done:], values[done:], room)
		}
		if done == len(values) || d.Len() >= maxEntries {
			break
		}
		indexes[done] = d.add(values[done])
		done++
	}
	return done
}

func (d *Numbers[T]) insertDirect(indexes []uint32, values []T, room int) int {
	slots, base := d.table.Values, d.base
	indexes = indexes[:len(values)]
	for i, value := range values {
		at := uint64(value - base)
		if at >= uint64(len(slots)) {
			return i
		}
		slot := slots[at]
		if slot == 0 {
			count := len(d.entries.Values)
			if count >= room {
				return i
			}
			d.entries.Values = d.entries.Values[:count+1]
			d.entries.Values[count] = value
			slot = uint32(count + 1)
			slots[at] = slot
		}
		indexes[i] = slot - 1
	}
	return len(values)
}

func (d *Numbers[T]) insertHashed(indexes []uint32, values []T, room int) int {
	slots, entries, seed := d.table.Values, d.entries.Values, d.seed
	mask := uint64(len(slots) - 1)
	indexes = indexes[:len(values)]
	for i, value := range values {
		for at := mix(uint64(value)^seed, multiplier); ; at++ {
			index := slots[at&mask] - 1
			if uint(index) >= uint(len(entries)) {
				if len(entries) >= room {
					d.entries.Values = entries
					return i
				}
				index = uint32(len(entries))
				entries = entries[:index+1]
				entries[index] = value
				slots[at&mask] = index + 1
			} else if entries[index] != value {
				continue
			}
			indexes[i] = index
			break
		}
	}
	d.entries.Values = entries
	return len(values)
}

// add makes room for a new entry, and returns its index.
func (d *Numbers[T]) add(value T) uint32 {
	index := d.Len()
	d.entries.Append(value)
	switch at := uint64(value - d.base); {
	case d.direct && at < uint64(len(d.table.Values)):
		d.table.Values[at] = uint32(index + 1)
	case !d.direct && index < d.table.room():
		d.table.place(mix(uint64(value)^d.seed, multiplier), index)
	default:
		d.rebuild()
	}
	return uint32(index)
}

func (d *Numbers[T]) rebuild() {
	entries := d.entries.Values
	hashed := d.table.slotsFor(len(entries))
	least := slices.Min(entries)
	span := uint64(slices.Max(entries)) - uint64(least)
	if d.direct = span < uint64(hashed); d.direct {
		// With as much room again around them, values that drift seldom rebuild it.
		slots := d.table.resize(max(fewestSlots, 2<<bits.Len64(span)))
		d.base = least - T((uint64(len(slots))-span)/2)
		for index, value := range entries {
			slots[value-d.base] = uint32(index + 1)
		}
		return
	}
	d.seed = d.table.fill(hashed, len(entries), func(i int, seed uint64) uint64 { return mix(uint64(entries[i])^seed, multiplier) })
}

// Reset empties the dictionary and keeps its table, for more values of the kind.
func (d *Numbers[T]) Reset() {
	d.entries.Reset()
	clear(d.table.Values)
}

// Release frees the memory, and leaves the dictionary empty.
func (d *Numbers[T]) Release() {
	d.entries.Release()
	d.table.Release()
	d.direct = true
}
