package mosaic

import (
	"encoding/binary"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/encoding/dict"
)

// A table is a dictionary that can spell its entries as a file does.
type table interface {
	Len() int
	Warm(values int)
	Release()
	// size is that of all entries once spelled.
	size() int
	spellAll(dst *column.Vec[byte])
	spell(dst *column.Vec[byte], indexes []uint32, work *scratch)
}

type numberTable[T dict.Number] struct {
	dict.Numbers[T]
	kind kind
}

func (t *numberTable[T]) size() int { return t.Len() * t.kind.storedWidth() }

func (t *numberTable[T]) spellAll(dst *column.Vec[byte]) { spellNumbers(dst, t.kind, t.Entries()) }

func (t *numberTable[T]) spell(dst *column.Vec[byte], indexes []uint32, work *scratch) {
	values := room[T](&work.gathered, len(indexes))
	dict.Gather(values, t.Entries(), indexes)
	spellNumbers(dst, t.kind, values)
}

func spellNumbers[T dict.Number](to *column.Vec[byte], k kind, values []T) {
	dst := to.Extend(len(values) * k.storedWidth())
	switch k.storedWidth() {
	case 1:
		for i, value := range values {
			dst[i] = byte(value)
		}
	case 2:
		for i, value := range values {
			binary.BigEndian.PutUint16(dst[2*i:], uint16(value))
		}
	case 4:
		swap32(dst, column.Cast[byte](values))
	case 8:
		swap64(dst, column.Cast[byte](values))
	default:
		for i, value := range values {
			millis, rest := splitNanos(int64(value))
			binary.BigEndian.PutUint64(dst[12*i:], uint64(millis))
			binary.BigEndian.PutUint32(dst[12*i+8:], uint32(rest))
		}
	}
}

type stringTable struct {
	dict.Strings
	longest, spelled int
}

// insert also returns the offsets of the entries that it added.
func (t *stringTable) insert(indexes []uint32, offsets []int32, bytes []byte, set *settings) (done int, added []int32) {
	before := t.Len()
	// One value is a constant, however long it is.
	maxBytes := set.dictionaryBytes
	if before == 0 {
		maxBytes = max(maxBytes, int(offsets[1]-offsets[0]))
	}
	done = t.Insert(indexes, offsets, bytes, set.dictionaryEntries, maxBytes)
	added, _ = t.Entries()
	added = added[before:]
	for i := 1; i < len(added); i++ {
		t.longest = max(t.longest, int(added[i]-added[i-1]))
	}
	t.spelled += spelledSize(added, t.longest)
	return done, added
}

func (t *stringTable) size() int { return t.spelled }

func (t *stringTable) spellAll(dst *column.Vec[byte]) {
	offsets, bytes := t.Entries()
	spellStrings(dst, offsets, bytes)
}

func (t *stringTable) spell(dst *column.Vec[byte], indexes []uint32, _ *scratch) {
	offsets, bytes := t.Entries()
	for _, index := range indexes {
		value := bytes[offsets[index]:offsets[index+1]]
		dst.Reserve(len(value) + binary.MaxVarintLen32)
		dst.Values = appendSized(dst.Values, value)
	}
}

func spelledSize(offsets []int32, longest int) int {
	n := len(offsets) - 1
	size := int(offsets[n]-offsets[0]) + n
	if countSize(longest) > 1 {
		for i := range n {
			size += countSize(int(offsets[i+1]-offsets[i])) - 1
		}
	}
	return size
}

func spellStrings(to *column.Vec[byte], offsets []int32, bytes []byte) {
	n := len(offsets) - 1
	total := int(offsets[n] - offsets[0])
	// A count takes more than a byte only for a value of 128 bytes or more.
	to.Reserve(total + n + total/128 + 1)
	dst, start := to.Values, int(offsets[0])
	for _, offset := range offsets[1:] {
		end := int(offset)
		if length, at := end-start, len(dst); length <= column.Slack && start+column.Slack <= len(bytes) {
			(*arrays.Block)(dst[at+1 : at+1+column.Slack]).Set((*arrays.Block)(bytes[start:]))
			dst = dst[:at+1+length]
			dst[at] = byte(length)
		} else {
			dst = appendSized(dst, bytes[start:end])
		}
		start = end
	}
	to.Values = dst
}

// appendLongDecimal adds the fewest bytes that hold the value and its sign.
func appendLongDecimal(dst []byte, value int128) []byte {
	var all [16]byte
	binary.BigEndian.PutUint64(all[:], value.high)
	binary.BigEndian.PutUint64(all[8:], value.low)
	digits := all[:]
	for len(digits) > 1 && int8(digits[0]) == int8(digits[1])>>7 {
		digits = digits[1:]
	}
	return append(dst, digits...)
}
