package mosaic

import (
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/encoding/bitpack"
	"github.com/rugo/rugo/internal/encoding/dict"
	"github.com/rugo/rugo/internal/text"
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

func newStore(k kind, set *settings, work *scratch) store {
	s := store{kind: k, settings: set, plain: column.NewVec[byte](work.allocator)}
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
	s.dropDictionary()
	s.plain.Release()
}

func (s *store) dropDictionary() {
	if s.table != nil {
		s.table.Release()
		s.table = nil
	}
	s.indexes.release()
}

// held is about how much memory the store takes.
func (s *store) held() int {
	const hashBytes = 12
	if s.table == nil {
		return len(s.plain.Values)
	}
	return s.indexes.bytes + s.table.size() + hashBytes*s.table.Len()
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
	for i := range s.indexes.blocks {
		s.table.spell(&s.plain, s.indexes.blocks[i].Unpack(&work.unpacked), work)
	}
	s.dropDictionary()
}

func (s *store) dictionarySize() int {
	return s.table.size() + bitpack.Size(s.indexes.count, bitpack.IndexWidth(s.table.Len()))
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
	return countSize(entries)+s.dictionarySize() < s.plainSize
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
	s.plain.Reserve(s.dictionarySize())
	s.table.spellAll(&s.plain)
	s.indexes.join(&s.plain, work)
	p.encoding, p.entries = Dict, s.table.Len()
	p.table, p.data = s.plain.Values[:s.table.size()], s.plain.Values[s.table.size():]
	if p.entries == 1 {
		p.encoding = Const
	}
	s.dropDictionary()
}

func appendNumbers[T dict.Number](s *store, values []T, work *scratch) {
	s.plainSize += len(values) * s.kind.storedWidth()
	s.warm(len(values))
	for len(values) > 0 && s.table != nil {
		chunk := values[:min(len(values), chunkValues)]
		indexes := work.indexes.Reuse(len(chunk))
		done := s.table.(*numberTable[T]).Insert(indexes, chunk, s.settings.dictionaryEntries)
		s.record(indexes[:done], len(chunk), work)
		values = values[done:]
	}
	if len(values) > 0 {
		spellNumbers(&s.plain, s.kind, values)
	}
}

func (s *store) appendStrings(offsets []int32, bytes []byte, work *scratch) error {
	s.warm(len(offsets))
	for len(offsets) > 1 && s.table != nil {
		chunk := offsets[:min(len(offsets), chunkValues+1)]
		indexes := work.indexes.Reuse(len(chunk) - 1)
		t := s.table.(*stringTable)
		done, added := t.insert(indexes, chunk, bytes, s.settings)
		if _, entries := t.Entries(); s.kind == stringKind && !text.ValidStrings(added, entries) {
			return errNotUTF8
		}
		s.plainSize += spelledSize(chunk[:done+1], t.longest)
		s.record(indexes[:done], len(indexes), work)
		offsets = offsets[done:]
	}
	if len(offsets) > 1 {
		if s.kind == stringKind && !text.ValidStrings(offsets, bytes) {
			return errNotUTF8
		}
		spellStrings(&s.plain, offsets, bytes)
	}
	return nil
}
