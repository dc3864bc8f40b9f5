package mosaic

import (
	"encoding/binary"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/dict"
)

// Most columns never have more than fewEntries, so changes of value, which matter
// only to a large dictionary, are counted from there on.
const fewEntries = 32

// A store holds the values of one physical column of a row group: as indexes
// into a dictionary for as long as that may pay, and then as plain values.
type store struct {
	kind     kind
	settings *settings
	// table is nil once the values are plain.
	table   table
	indexes packedIndexes
	plain   column.Vec[byte]
	// plainSize is what the values would take if they were plain.
	plainSize int
}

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

func newStore(k kind, set *settings, work *scratch) store {
	s := store{kind: k, settings: set, plain: column.NewVec[byte](work.allocator)}
	s.indexes.packed = column.NewVec[byte](work.allocator)
	switch {
	case k.sized():
		s.table = &stringTable{Strings: dict.NewStrings(work.allocator)}
	case k.storedWidth() > 4:
		s.table = &numberTable[int64]{dict.NewNumbers[int64](work.allocator), k}
	default:
		s.table = &numberTable[int32]{dict.NewNumbers[int32](work.allocator), k}
	}
	return s
}

func (s *store) release() {
	if s.table != nil {
		s.table.Release()
		s.table = nil
	}
	s.indexes.packed.Release()
	s.plain.Release()
}

// held is about how much memory the store takes.
func (s *store) held() int {
	const hashBytes = 12
	if s.table == nil {
		return len(s.plain.Values)
	}
	return len(s.indexes.packed.Values) + s.table.size() + hashBytes*s.table.Len()
}

func (s *store) warm(values int) {
	if s.table != nil {
		s.table.Warm(values)
	}
}

// record takes the indexes of a chunk, which may have stopped short of its end.
func (s *store) record(indexes []uint32, chunk int, work *scratch) {
	s.indexes.append(indexes, s.table.Len(), work)
	if s.table.Len() > fewEntries {
		s.indexes.countChanges(indexes)
	}
	if len(indexes) < chunk || s.tooVaried() {
		s.makePlain(work)
	}
}

// tooVaried gives a dictionary up early. Of n values drawn from d, about n²/2d
// repeat an earlier one. A value that repeats its neighbour is not counted, since
// zstd does better with runs of plain values than with packed indexes.
func (s *store) tooVaried() bool {
	const leastSample = 8
	entries, n := s.table.Len(), s.indexes.changes+1
	if s.settings.fewValues == 0 || entries <= smallDictionary {
		return false
	}
	expected := min(n, s.settings.fewValues)
	expected = expected * expected / (2 * s.settings.fewValues)
	return expected >= leastSample && n-entries < expected
}

func (s *store) makePlain(work *scratch) {
	s.indexes.each(work, func(indexes []uint32) { s.table.spell(&s.plain, indexes, work) })
	s.table.Release()
	s.indexes.packed.Release()
	s.table = nil
}

// dictionaryPays decides for a finished dictionary of several entries.
func (s *store) dictionaryPays() bool {
	entries, size := s.table.Len(), s.table.size()
	switch {
	case (s.kind.sized() || s.kind == nanosKind) && size > s.settings.dictionaryBytes:
		return false
	case s.settings.fewValues > 0 && entries > smallDictionary && 2*entries > s.indexes.changes:
		return false
	}
	return countSize(entries)+size+len(s.indexes.packed.Values) < s.plainSize
}

// finish chooses an encoding for the values, of which there is at least one.
// The page points into the store.
func (s *store) finish(p *page, work *scratch) {
	if s.table != nil && s.table.Len() > 1 && !s.dictionaryPays() {
		s.makePlain(work)
	}
	if s.table == nil {
		p.encoding, p.data = Plain, s.plain.Values
		return
	}
	s.table.spellAll(&s.plain)
	p.encoding, p.entries, p.table, p.data = Dict, s.table.Len(), s.plain.Values, s.indexes.packed.Values
	if p.entries == 1 {
		p.encoding = Const
	}
	s.table.Release()
	s.table = nil
}

func appendNumbers[T dict.Number](s *store, values []T, work *scratch) {
	s.plainSize += len(values) * s.kind.storedWidth()
	s.warm(len(values))
	for len(values) > 0 && s.table != nil {
		chunk := values[:min(len(values), chunkValues)]
		work.indexes.Reset()
		indexes := work.indexes.Extend(len(chunk))
		done := s.table.(*numberTable[T]).Insert(indexes, chunk, s.settings.dictionaryEntries)
		s.record(indexes[:done], len(chunk), work)
		values = values[done:]
	}
	if len(values) > 0 {
		spellNumbers(&s.plain, s.kind, values)
	}
}

type numberTable[T dict.Number] struct {
	dict.Numbers[T]
	kind kind
}

func (t *numberTable[T]) size() int { return t.Len() * t.kind.storedWidth() }

func (t *numberTable[T]) spellAll(dst *column.Vec[byte]) { spellNumbers(dst, t.kind, t.Entries()) }

func (t *numberTable[T]) spell(dst *column.Vec[byte], indexes []uint32, work *scratch) {
	values := room[T](&work.gathered, len(indexes))
	gather(values, t.Entries(), indexes)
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

func (s *store) appendStrings(offsets []int32, bytes []byte, work *scratch) error {
	s.warm(len(offsets))
	for len(offsets) > 1 && s.table != nil {
		chunk := offsets[:min(len(offsets), chunkValues+1)]
		work.indexes.Reset()
		indexes := work.indexes.Extend(len(chunk) - 1)
		t := s.table.(*stringTable)
		done, added := t.insert(indexes, chunk, bytes, s.settings)
		if _, entries := t.Entries(); s.kind == stringKind && !validStrings(added, entries) {
			return errNotUTF8
		}
		s.plainSize += spelledSize(chunk[:done+1], t.longest)
		s.record(indexes[:done], len(indexes), work)
		offsets = offsets[done:]
	}
	if len(offsets) > 1 {
		if s.kind == stringKind && !validStrings(offsets, bytes) {
			return errNotUTF8
		}
		spellStrings(&s.plain, offsets, bytes)
	}
	return nil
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
		if length, at := end-start, len(dst); length <= shortValue && start+shortValue <= len(bytes) {
			block := (*[1 + shortValue]byte)(dst[at : at+1+shortValue])
			block[0] = byte(length)
			*(*[shortValue]byte)(block[1:]) = *(*[shortValue]byte)(bytes[start:])
			dst = dst[:at+1+length]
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
