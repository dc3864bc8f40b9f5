package arrays

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// NewDictionary returns a dictionary array in which a negative index is a null.
func NewDictionary(allocator memory.Allocator, t arrow.DataType, values arrow.ArrayData, indexes []int32) (arrow.ArrayData, error) {
	stored, err := integers(allocator, column.StorageType(t).(*arrow.DictionaryType).IndexType, indexes)
	if err != nil {
		return nil, err
	}
	built := parts{allocator: allocator}
	defer built.release()
	built.addValidity(indexes)
	built.add(stored)
	data := built.finish(t, len(indexes))
	data.SetDictionary(values)
	return data, nil
}

// NewRuns returns the rows of values at the indexes as a run-end encoded array,
// with a run for each stretch of equal indexes.
func NewRuns(allocator memory.Allocator, t arrow.DataType, values arrow.ArrayData, indexes []int32) (arrow.ArrayData, error) {
	var ends, runs []int32
	for row, index := range indexes {
		if row+1 == len(indexes) || indexes[row+1] != index {
			ends, runs = append(ends, int32(row+1)), append(runs, index)
		}
	}
	endType := column.StorageType(t).(*arrow.RunEndEncodedType).RunEnds()
	stored, err := integers(allocator, endType, ends)
	if err != nil {
		return nil, err
	}
	built := parts{buffers: []*memory.Buffer{nil}}
	defer built.release()
	built.children = append(built.children, column.NewData(endType, len(ends), 0, []*memory.Buffer{nil, stored}))
	if err := built.addChild(TakeData(allocator, values, runs)); err != nil {
		return nil, err
	}
	return built.finish(t, len(indexes)), nil
}

// NewUnion returns a union whose rows are taken from children. For each row,
// variant gives the child and the index in it, which is negative for a null.
func NewUnion(allocator memory.Allocator, t arrow.DataType, children []arrow.ArrayData, rows int, variant func(row int) (child, index int)) (arrow.ArrayData, error) {
	union := column.StorageType(t).(arrow.UnionType)
	sparse := union.Mode() == arrow.SparseMode
	codes, offsets, picks := make([]int8, rows), make([]int32, rows), make([][]int32, len(children))
	for row := range rows {
		child, index := variant(row)
		codes[row], offsets[row] = union.TypeCodes()[child], int32(len(picks[child]))
		picks[child] = append(picks[child], int32(index))
		for other := 0; sparse && other < len(picks); other++ {
			if other != child {
				picks[other] = append(picks[other], -1)
			}
		}
	}
	built := parts{buffers: []*memory.Buffer{nil, Copy(allocator, codes)}}
	defer built.release()
	if !sparse {
		built.add(Copy(allocator, offsets))
	}
	for i, child := range children {
		if err := built.addChild(TakeData(allocator, child, picks[i])); err != nil {
			return nil, err
		}
	}
	return built.finish(t, rows), nil
}

// Distinct numbers the values of arrays of one type in order of first
// appearance. The zero value is ready to use.
type Distinct struct{ numbers map[string]int32 }

// Add returns the number of each row's value, which is negative for a null, and
// the rows in which a value appeared for the first time.
func (d *Distinct) Add(data arrow.ArrayData) (numbers, firsts []int32) {
	if d.numbers == nil {
		d.numbers = map[string]int32{}
	}
	var key []byte
	appendKey := Identity(data)
	numbers = make([]int32, data.Len())
	for row := range numbers {
		if key = appendKey(key[:0], row); key[0] == nullIdentity {
			numbers[row] = -1
			continue
		}
		number, seen := d.numbers[string(key)]
		if !seen {
			number = int32(len(d.numbers))
			d.numbers[string(key)] = number
			firsts = append(firsts, int32(row))
		}
		numbers[row] = number
	}
	return numbers, firsts
}

const nullIdentity = 0

// Identity returns a function that appends bytes that are equal for two rows of
// one type just when their values are the same, bit for bit, however encoded.
func Identity(data arrow.ArrayData) func(dst []byte, row int) []byte {
	switch column.StorageType(data.DataType()).ID() {
	case arrow.NULL:
		return func(dst []byte, _ int) []byte { return append(dst, nullIdentity) }
	case arrow.DICTIONARY, arrow.RUN_END_ENCODED:
		values, indexes := Entries(data)
		entry := Identity(values)
		return func(dst []byte, row int) []byte {
			if indexes[row] < 0 {
				return append(dst, nullIdentity)
			}
			return entry(dst, int(indexes[row]))
		}
	}
	validity, value := column.ValidityOf(data), valueIdentity(data)
	return func(dst []byte, row int) []byte {
		if validity.IsNull(row) {
			return append(dst, nullIdentity)
		}
		return value(append(dst, 1), row)
	}
}

func valueIdentity(data arrow.ArrayData) func([]byte, int) []byte {
	children := make([]func([]byte, int) []byte, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = Identity(child)
	}
	offset := data.Offset()
	switch column.StorageType(data.DataType()).(type) {
	case *arrow.BooleanType:
		bits := column.RawBuffer(data, 1)
		return func(dst []byte, row int) []byte {
			if bitutil.BitIsSet(bits, offset+row) {
				return append(dst, 1)
			}
			return append(dst, 0)
		}
	case *arrow.StructType:
		return func(dst []byte, row int) []byte {
			for _, child := range children {
				dst = child(dst, offset+row)
			}
			return dst
		}
	case arrow.UnionType:
		variant := Variants(data)
		return func(dst []byte, row int) []byte {
			child, index := variant(row)
			return children[child](append(dst, byte(child)), index)
		}
	case arrow.ListLikeType:
		span := column.Spans(data)
		return func(dst []byte, row int) []byte {
			from, to := span(row)
			dst = binary.AppendUvarint(dst, uint64(to-from))
			for item := from; item < to; item++ {
				dst = children[0](dst, item)
			}
			return dst
		}
	}
	bytes := column.Bytes(data)
	return func(dst []byte, row int) []byte {
		value := bytes(row)
		return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
	}
}
