package text

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// counts holds integers that are not negative, in a type chosen at run time.
type counts struct {
	bytes   column.Vec[byte]
	width   int
	largest uint64
}

func newCounts(allocator memory.Allocator, t arrow.DataType) counts {
	width := t.(arrow.FixedWidthDataType).BitWidth()
	c := counts{bytes: column.NewVec[byte](allocator), width: width / 8, largest: 1<<width - 1}
	if arrow.IsSignedInteger(t.ID()) {
		c.largest >>= 1
	}
	return c
}

func (c *counts) add(value int) {
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(value))
	c.bytes.Append(word[:c.width]...)
}

// dictionaryStore makes an entry for each distinct text.
type dictionaryStore struct {
	valueType arrow.DataType
	values    store
	entries   map[string]int
	indexes   counts
	nulls     column.Nulls
}

func newDictionaryStore(allocator memory.Allocator, t *arrow.DictionaryType, values store) *dictionaryStore {
	return &dictionaryStore{
		valueType: t.ValueType, values: values, entries: map[string]int{},
		indexes: newCounts(allocator, t.IndexType), nulls: column.NewNulls(allocator),
	}
}

func (s *dictionaryStore) add(text []byte) bool {
	index, known := s.entries[string(text)]
	if !known {
		if index = len(s.entries); uint64(index) > s.indexes.largest || !s.values.add(text) {
			return false
		}
		s.entries[string(text)] = index
	}
	s.indexes.add(index)
	return true
}

func (s *dictionaryStore) addNull(row int) {
	s.nulls.Set(row)
	s.indexes.add(0)
}

func (s *dictionaryStore) finish(t arrow.DataType, rows int) arrow.ArrayData {
	values := s.values.finish(s.valueType, len(s.entries))
	defer values.Release()
	clear(s.entries)
	validity, nulls := s.nulls.Finish(rows)
	data := column.NewData(t, rows, nulls, []*memory.Buffer{validity, s.indexes.bytes.Finish()})
	data.(*array.Data).SetDictionary(values)
	return data
}

func (s *dictionaryStore) release() {
	clear(s.entries)
	s.values.release()
	s.indexes.bytes.Release()
	s.nulls.Release()
}

// runStore makes a run of each row.
type runStore struct {
	store
	layout *arrow.RunEndEncodedType
	ends   counts
}

func (s *runStore) finish(t arrow.DataType, rows int) arrow.ArrayData {
	for row := range rows {
		s.ends.add(row + 1)
	}
	ends := column.NewData(s.layout.RunEnds(), rows, 0, []*memory.Buffer{nil, s.ends.bytes.Finish()})
	return column.NewData(t, rows, 0, []*memory.Buffer{nil}, ends, s.store.finish(s.layout.Encoded(), rows))
}
