package dict

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/zeebo/xxh3"

	"github.com/rugo/rugo/core/column"
)

// A key stands for a string. Up to longestShort bytes it is the string itself,
// with its length in the last byte; beyond that it is a hash and longMark.
type key struct{ low, high uint64 }

const (
	longestShort = 15
	longMark     = math.MaxUint64
)

// keyMasks keeps the first so many bytes of a key.
var keyMasks = [longestShort + 1]key{
	{0, 0}, {1<<8 - 1, 0}, {1<<16 - 1, 0}, {1<<24 - 1, 0},
	{1<<32 - 1, 0}, {1<<40 - 1, 0}, {1<<48 - 1, 0}, {1<<56 - 1, 0},
	{1<<64 - 1, 0}, {1<<64 - 1, 1<<8 - 1}, {1<<64 - 1, 1<<16 - 1}, {1<<64 - 1, 1<<24 - 1},
	{1<<64 - 1, 1<<32 - 1}, {1<<64 - 1, 1<<40 - 1}, {1<<64 - 1, 1<<48 - 1}, {1<<64 - 1, 1<<56 - 1},
}

func shortKey(text *[16]byte, length uint) key {
	mask := &keyMasks[length&longestShort]
	return key{
		low:  binary.LittleEndian.Uint64(text[:8]) & mask.low,
		high: binary.LittleEndian.Uint64(text[8:])&mask.high | uint64(length)<<56,
	}
}

func (k key) hash(seed uint64) uint64 { return mix(k.low^seed, k.high^multiplier) }

// Strings is a dictionary of byte strings.
type Strings struct {
	keys    column.Vec[key]
	offsets column.Vec[int32]
	bytes   column.Vec[byte]
	table   table
	// longSeed makes the keys of long strings, and seed finds the slots of all.
	longSeed, seed uint64
}

// NewStrings returns an empty dictionary.
func NewStrings(allocator memory.Allocator) Strings {
	return Strings{
		keys:     column.NewVec[key](allocator),
		offsets:  column.NewVec[int32](allocator),
		bytes:    column.NewVec[byte](allocator),
		table:    table{Vec: column.NewVec[uint32](allocator)},
		longSeed: rand.Uint64(), seed: rand.Uint64(),
	}
}

// Len is the number of entries.
func (d *Strings) Len() int { return len(d.keys.Values) }

// Entries is laid out like [column.Strings], and valid until the next Insert.
func (d *Strings) Entries() (offsets []int32, bytes []byte) {
	if d.Len() == 0 {
		return []int32{0}, nil
	}
	return d.offsets.Values, d.bytes.Values
}

// Insert stores in indexes the index of each value data[offsets[i]:offsets[i+1]],
// and returns how many it stored. It stops at a value that would make more than
// maxEntries, or entries of more than maxBytes together.
func (d *Strings) Insert(indexes []uint32, offsets []int32, data []byte, maxEntries, maxBytes int) int {
	count := len(offsets) - 1
	d.table.expect(count)
	if len(d.table.Values) == 0 {
		d.table.resize(fewestSlots)
	}
	maxBytes = min(maxBytes, math.MaxInt32)
	for i := 0; i < count; i++ {
		if length := offsets[i+1] - offsets[i]; length <= longestShort {
			if i += d.findShort(indexes[i:], offsets[i:], data); i == count {
				break
			}
		}
		value := data[offsets[i]:offsets[i+1]]
		k := d.keyOf(value)
		index, found := d.find(k, value)
		if !found {
			if d.Len() >= maxEntries || len(d.bytes.Values)+len(value) > maxBytes {
				return i
			}
			index = d.add(k, value)
		}
		indexes[i] = index
	}
	return max(count, 0)
}

// findShortWords indexes values for as long as they are short and known. It makes no
// call, so that its variables stay in registers.
func (d *Strings) findShortWords(indexes []uint32, offsets []int32, data []byte) int {
	slots, keys, seed := d.table.Values, d.keys.Values, d.seed
	mask := uint64(len(slots) - 1)
	start, ends := int(offsets[0]), offsets[1:]
	indexes = indexes[:len(ends)]
	for i, end := range ends {
		length := uint(int(end) - start)
		if length > longestShort || start+16 > len(data) {
			return i
		}
		k := shortKey((*[16]byte)(data[start:start+16]), length)
		for at := k.hash(seed); ; at++ {
			index := slots[at&mask] - 1
			if uint(index) >= uint(len(keys)) {
				return i
			}
			if keys[index] == k {
				indexes[i] = index
				break
			}
		}
		start = int(end)
	}
	return len(ends)
}

func (d *Strings) keyOf(value []byte) key {
	if len(value) > longestShort {
		return key{low: xxh3.HashSeed(value, d.longSeed), high: longMark}
	}
	var padded [16]byte
	copy(padded[:], value)
	return shortKey(&padded, uint(len(value)))
}

func (d *Strings) find(k key, value []byte) (index uint32, found bool) {
	slots, offsets := d.table.Values, d.offsets.Values
	mask := uint64(len(slots) - 1)
	for at := k.hash(d.seed); slots[at&mask] != 0; at++ {
		index = slots[at&mask] - 1
		if d.keys.Values[index] == k && (k.high != longMark || bytes.Equal(d.bytes.Values[offsets[index]:offsets[index+1]], value)) {
			return index, true
		}
	}
	return 0, false
}

func (d *Strings) add(k key, value []byte) uint32 {
	index := d.Len()
	if index == 0 {
		d.offsets.Append(0)
	}
	d.keys.Append(k)
	d.bytes.Append(value...)
	d.offsets.Append(int32(len(d.bytes.Values)))
	slots := max(d.table.slotsFor(index+1), len(d.table.Values))
	if slots > len(d.table.Values) || !d.table.place(k.hash(d.seed), index) && index < fewEntries && slots <= d.table.slotsFor(fewEntries) {
		d.seed = d.table.fill(slots, index+1, func(i int, seed uint64) uint64 { return d.keys.Values[i].hash(seed) })
	}
	return uint32(index)
}

// Reset empties the dictionary and keeps its memory.
func (d *Strings) Reset() {
	d.keys.Reset()
	d.offsets.Reset()
	d.bytes.Reset()
	clear(d.table.Values)
}

// Release frees the memory, and leaves the dictionary empty.
func (d *Strings) Release() {
	d.keys.Release()
	d.offsets.Release()
	d.bytes.Release()
	d.table.Release()
}
