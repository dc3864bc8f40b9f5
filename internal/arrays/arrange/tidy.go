package arrange

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// tidier lays out dictionaries, runs and views by their values alone. Otherwise their bytes
// would show which batches the rows came from, and so what was set aside.
// It is nil for a type that has none of them.
type tidier struct {
	// children has those of a nested type, or that of an encoded type's values.
	children []*tidier

	// categories has the entries of all the ordered dictionaries that were observed, of which last is the latest.
	categories, last arrow.ArrayData
	numbering        arrays.Distinct
}

// tidiers has one for each column.
type tidiers []*tidier

func newTidiers(fields []arrow.Field) tidiers {
	all := make(tidiers, len(fields))
	for i, field := range fields {
		all[i] = newTidier(field.Type)
	}
	return all
}

func newTidier(t arrow.DataType) *tidier {
	switch t := column.StorageType(t).(type) {
	case *arrow.DictionaryType, *arrow.RunEndEncodedType:
		return &tidier{children: tidiers{newTidier(arrays.EntryType(t))}}
	case arrow.BinaryViewDataType:
		return &tidier{}
	}
	if children := newTidiers(arrays.ChildFields(t)); children.hasWork() {
		return &tidier{children: children}
	}
	return nil
}

func (all tidiers) hasWork() bool {
	return slices.ContainsFunc(all, func(t *tidier) bool { return t != nil })
}

// observe learns the ordered dictionaries, so that every tidied batch can have the same ones.
func (all tidiers) observe(batch arrow.RecordBatch) error {
	for i, t := range all {
		if err := t.observe(batch.Column(i).Data()); err != nil {
			return err
		}
	}
	return nil
}

func (t *tidier) observe(data arrow.ArrayData) error {
	if t == nil {
		return nil
	}
	switch encoded := column.StorageType(data.DataType()).(type) {
	case *arrow.DictionaryType:
		if encoded.Ordered && data.Dictionary() != t.last {
			return t.addCategories(data.Dictionary())
		}
	case *arrow.RunEndEncodedType:
		return t.children[0].observe(data.Children()[1])
	default:
		for i, child := range t.children {
			if err := child.observe(data.Children()[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// addCategories leaves its copies to the garbage collector.
func (t *tidier) addCategories(dictionary arrow.ArrayData) error {
	t.last = dictionary
	_, firsts := t.numbering.Add(dictionary)
	if t.categories == nil {
		t.categories = arrays.Empty(dictionary.DataType())
	}
	if len(firsts) == 0 {
		return nil
	}
	added, err := arrays.TakeData(memory.NewGoAllocator(), dictionary, firsts)
	if err != nil {
		return err
	}
	defer added.Release()
	t.categories, err = arrays.ConcatData(memory.NewGoAllocator(), []arrow.ArrayData{t.categories, added})
	return err
}

// tidy takes a batch whose rows were just taken or gathered. It may be called concurrently.
func (all tidiers) tidy(allocator memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if !all.hasWork() {
		batch.Retain()
		return batch, nil
	}
	return stream.Build(batch.Schema(), int(batch.NumRows()), func(i int) (arrow.Array, error) {
		data, err := all[i].tidy(allocator, batch.Column(i).Data())
		if err != nil {
			return nil, err
		}
		return column.NewArray(data), nil
	})
}

// take returns some ascending rows of a batch, tidied, or nil if there are none.
func (all tidiers) take(allocator memory.Allocator, batch arrow.RecordBatch, rows []int32) (arrow.RecordBatch, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	isNested := func(values arrow.Array) bool { return len(values.Data().Children()) > 0 }
	if !all.hasWork() && !slices.ContainsFunc(batch.Columns(), isNested) {
		return takeAscending(allocator, batch, rows)
	}
	taken, err := stream.Take(allocator, batch, rows)
	if err != nil {
		return nil, err
	}
	defer taken.Release()
	return all.tidy(allocator, taken)
}

func (t *tidier) tidy(allocator memory.Allocator, data arrow.ArrayData) (arrow.ArrayData, error) {
	if t == nil {
		data.Retain()
		return data, nil
	}
	switch encoded := column.StorageType(data.DataType()).(type) {
	case *arrow.DictionaryType:
		if encoded.Ordered {
			return t.tidyOrdered(allocator, data)
		}
		return t.encodeAnew(allocator, data, arrays.NewDictionary)
	case *arrow.RunEndEncodedType:
		return t.encodeAnew(allocator, data, arrays.NewRuns)
	case arrow.BinaryViewDataType:
		return arrays.ConcatData(allocator, []arrow.ArrayData{data})
	}
	children := make([]arrow.ArrayData, len(t.children))
	defer column.ReleaseAll(children)
	for i, child := range t.children {
		var err error
		if children[i], err = child.tidy(allocator, data.Children()[i]); err != nil {
			return nil, err
		}
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset()), nil
}

type encoder func(allocator memory.Allocator, t arrow.DataType, values arrow.ArrayData, indexes []int32) (arrow.ArrayData, error)

// encodeAnew gives encode each value once, in the order of their first rows.
func (t *tidier) encodeAnew(allocator memory.Allocator, data arrow.ArrayData, encode encoder) (arrow.ArrayData, error) {
	values, indexes := arrays.Entries(data)
	// Numbering only the entries in use keeps a few rows of a huge dictionary cheap.
	inUse, err := arrays.TakeData(allocator, values, renumber(indexes))
	if err != nil {
		return nil, err
	}
	defer inUse.Release()
	numbers, firsts := new(arrays.Distinct).Add(inUse)
	lookUp(indexes, numbers)
	taken, err := arrays.TakeData(allocator, inUse, firsts)
	if err != nil {
		return nil, err
	}
	defer taken.Release()
	entries, err := t.children[0].tidy(allocator, taken)
	if err != nil {
		return nil, err
	}
	defer entries.Release()
	return encode(allocator, data.DataType(), entries, indexes)
}

// tidyOrdered keeps the unused entries, which are part of an ordered dictionary's meaning.
func (t *tidier) tidyOrdered(allocator memory.Allocator, data arrow.ArrayData) (arrow.ArrayData, error) {
	values, indexes := arrays.Entries(data)
	if t.categories == nil {
		// A writer repeats a dictionary unless it is the very same array, as it never is after a spill.
		copied, err := arrays.ConcatData(allocator, []arrow.ArrayData{values})
		if err != nil {
			return nil, err
		}
		defer copied.Release()
		return arrays.NewDictionary(allocator, data.DataType(), copied, indexes)
	}
	numbers, _ := t.numbering.Add(values) // All were observed, so this only reads.
	lookUp(indexes, numbers)
	return arrays.NewDictionary(allocator, data.DataType(), t.categories, indexes)
}

// renumber replaces each index by its place among the distinct ones, which it returns.
func renumber(indexes []int32) (distinct []int32) {
	places := map[int32]int32{-1: -1}
	for row, index := range indexes {
		place, isKnown := places[index]
		if !isKnown {
			place = int32(len(distinct))
			places[index] = place
			distinct = append(distinct, index)
		}
		indexes[row] = place
	}
	return distinct
}

func lookUp(indexes, table []int32) {
	for row, index := range indexes {
		if index >= 0 {
			indexes[row] = table[index]
		}
	}
}
