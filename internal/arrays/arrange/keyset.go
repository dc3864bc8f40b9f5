package arrange

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// keySet is a hash table of whole keys.
type keySet struct {
	allocator memory.Allocator
	slots     column.Vec[slot]
	count     int
	// The keys lie end to end in the chunks. None is the start of another, so they need no lengths.
	chunks     []column.Vec[byte]
	chunkTotal int64
}

// slot is empty if its hash is zero.
type slot struct {
	hash uint32
	// place is a chunk's number, and in its low chunkBits where the key starts.
	place uint32
}

const (
	chunkBits  = 18
	chunkBytes = 1 << chunkBits
	// mostSetBytes leaves places enough for the largest batch of keys.
	mostSetBytes = 1 << 30
)

// shortHash is never zero. Its lowest bits choose the slot.
func shortHash(hash uint64) uint32 { return uint32(hash) | 1<<31 }

func (s *keySet) slotsFor(more int) int {
	slots := max(len(s.slots.Values), 1<<10)
	for 4*(s.count+more) > 3*slots {
		slots *= 2
	}
	return slots
}

// sizeWith is how many bytes the set takes with room for more keys. The tables that it
// has outgrown count too, since an allocator may keep them.
func (s *keySet) sizeWith(more int) int64 {
	const slotBytes = 8
	return s.chunkTotal + 2*slotBytes*int64(s.slotsFor(more))
}

func (s *keySet) reserve(more int) {
	size := s.slotsFor(more)
	if size == len(s.slots.Values) {
		return
	}
	old := s.slots
	defer old.Release()
	s.slots = column.NewVec[slot](s.allocator)
	slots := s.slots.Extend(size)
	clear(slots)
	for _, moved := range old.Values {
		if moved.hash == 0 {
			continue
		}
		at := int(moved.hash) & (size - 1)
		for slots[at].hash != 0 {
			at = (at + 1) & (size - 1)
		}
		slots[at] = moved
	}
}

// find returns the key's slot, or the empty one in which it belongs.
func (s *keySet) find(key []byte, hash uint32) *slot {
	slots := s.slots.Values
	for at := int(hash); ; at++ {
		found := &slots[at&(len(slots)-1)]
		if found.hash == 0 {
			return found
		}
		if found.hash == hash && bytes.HasPrefix(s.chunks[found.place>>chunkBits].Values[found.place%chunkBytes:], key) {
			return found
		}
	}
}

// add returns the rows whose keys were new.
func (s *keySet) add(keys keyColumn, hashes []uint64) []int32 {
	s.reserve(len(hashes))
	rows := make([]int32, 0, len(hashes))
	for row, hash := range hashes {
		key := keys.at(int32(row))
		if found := s.find(key, shortHash(hash)); found.hash == 0 {
			*found = slot{hash: shortHash(hash), place: s.store(key)}
			rows = append(rows, int32(row))
		}
	}
	s.count += len(rows)
	return rows
}

// lacking returns the rows whose keys are not in the set. It may be called concurrently.
func (s *keySet) lacking(keys keyColumn, hashes []uint64) []int32 {
	rows := make([]int32, 0, len(hashes))
	for row, hash := range hashes {
		if s.count == 0 || s.find(keys.at(int32(row)), shortHash(hash)).hash == 0 {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

func (s *keySet) store(key []byte) (place uint32) {
	// With a Vec's slack, this just fills a chunk.
	const room = chunkBytes - 4*column.Slack
	if len(s.chunks) == 0 || len(s.chunks[len(s.chunks)-1].Values)+len(key) > room {
		chunk := column.NewVec[byte](s.allocator)
		chunk.Reserve(max(room, len(key)))
		s.chunks = append(s.chunks, chunk)
		s.chunkTotal += int64(cap(chunk.Values))
	}
	last := &s.chunks[len(s.chunks)-1]
	place = uint32((len(s.chunks)-1)<<chunkBits | len(last.Values))
	last.Values = append(last.Values, key...)
	return place
}

func (s *keySet) release() {
	for i := range s.chunks {
		s.chunks[i].Release()
	}
	s.slots.Release()
	*s = keySet{}
}
