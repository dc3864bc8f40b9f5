package ipcbatch

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// dictionary is what an Encoder knows of one dictionary-encoded field.
type dictionary struct {
	id       int64
	dataType *arrow.DictionaryType
	// last is retained, so that a later batch with the same one can be recognised.
	last arrow.ArrayData

	// A file's entries are the pieces, and numbers says where last's are in them.
	distinct arrays.Distinct
	pieces   []arrow.ArrayData
	numbers  []int32
}

// indexesOf returns the array as it is to be written, and sees to its dictionary.
func (d *draft) indexesOf(data arrow.ArrayData) (arrow.ArrayData, error) {
	index := d.nextDictionary
	d.nextDictionary += len(dictionariesIn(nil, data.DataType()))
	state := &d.dictionaries[index]
	if values := data.Dictionary(); state.last == nil || values != state.last && data.Len() > 0 {
		if err := d.changeDictionary(index, values); err != nil {
			return nil, err
		}
	}
	if !d.settings.ForFile {
		data.Retain()
		return data, nil
	}
	values, indexes := arrays.Entries(data)
	for row, entry := range indexes {
		if entry >= 0 {
			indexes[row] = state.numbers[entry]
		}
	}
	merged, err := arrays.NewDictionary(d.allocator, data.DataType(), values, indexes)
	if errors.Is(err, arrays.ErrOverflow) {
		return nil, fmt.Errorf("it has more distinct values than its %s indexes can count in one Arrow file; a stream (.arrows) can hold it", state.dataType.IndexType)
	}
	return merged, err
}

func (d *draft) changeDictionary(index int, values arrow.ArrayData) error {
	state := &d.dictionaries[index]
	if state.last != nil {
		state.last.Release()
	}
	values.Retain()
	state.last = values
	if !d.settings.ForFile {
		messages, err := d.encodeDictionary(index, values)
		d.before = append(d.before, messages...)
		return err
	}
	numbers, firsts := state.distinct.Add(values)
	state.numbers = numbers
	if state.dataType.Ordered && !slices.IsSorted(slices.DeleteFunc(slices.Clone(numbers), func(number int32) bool { return number < 0 })) {
		return errors.New("its ordered dictionaries differ too much for one Arrow file; a stream (.arrows) can hold them")
	}
	if len(firsts) == 0 && len(state.pieces) > 0 {
		return nil
	}
	piece, err := arrays.TakeData(d.allocator, values, firsts)
	if err == nil {
		state.pieces = append(state.pieces, piece)
	}
	return err
}

func (e *Encoder) encodeDictionary(index int, values arrow.ArrayData) ([]Message, error) {
	draft := e.newDraft(ipc.MessageDictionaryBatch, values.Len(), index+1)
	defer draft.release()
	draft.message.DictionaryID = e.dictionaries[index].id
	if err := draft.addColumn(values, e.dictionaries[index].dataType.ValueType); err != nil {
		return nil, err
	}
	return draft.finish(), nil
}

// Finish returns a file's dictionaries, which the format allows to follow the
// batches. Deltas would serve too, but not every reader takes them.
func (e *Encoder) Finish() ([]Message, error) {
	var all []Message
	// Encoding a dictionary adds to those within it, which readers need first.
	for index := 0; e.settings.ForFile && index < len(e.dictionaries); index++ {
		messages, err := e.encodeMerged(index)
		if err != nil {
			column.ReleaseAll(all)
			return nil, err
		}
		all = append(all, messages...)
	}
	slices.Reverse(all)
	return all, nil
}

func (e *Encoder) encodeMerged(index int) ([]Message, error) {
	state := &e.dictionaries[index]
	none := arrays.Empty(state.dataType.ValueType)
	values, err := arrays.ConcatData(e.allocator, append([]arrow.ArrayData{none}, state.pieces...))
	if err != nil {
		return nil, err
	}
	defer values.Release()
	return e.encodeDictionary(index, values)
}

// Release frees the dictionaries.
func (e *Encoder) Release() {
	for _, state := range e.dictionaries {
		column.ReleaseAll(append(state.pieces, state.last))
	}
	e.dictionaries = nil
}
