package lower

import (
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/encoding/dict"
	"github.com/rugo/rugo/internal/text"
)

// Cast returns the same values as another type, such as one from [Widen]. It is
// an error if any value would change. The fields of structs are matched by name,
// and those that the values lack are null.
func Cast(allocator memory.Allocator, values arrow.Array, to arrow.DataType) (arrow.Array, error) {
	data, err := caster{allocator: allocator}.cast(values.Data(), to)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return arrayOf(data, values), nil
}

// caster's methods leave their arguments to the caller, who also releases the result.
type caster struct {
	allocator memory.Allocator
	// statement is set for a cast to stated types, with the dotted name of the values.
	statement *Statement
	name      string
}

func (c caster) cast(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	from := data.DataType()
	switch {
	case c.keeps(from, to):
		data.Retain()
		return data, nil
	case from.ID() == arrow.NULL:
		return arrays.NullData(c.allocator, to, data.Len())
	case isEncoded(from):
		values, indexes := arrays.Entries(data)
		decoded, err := arrays.TakeData(c.allocator, values, indexes)
		return then(decoded, err, c.castTo(to))
	case isEncoded(to):
		plain, err := c.cast(data, arrays.EntryType(to))
		return then(plain, err, func(plain arrow.ArrayData) (arrow.ArrayData, error) { return c.encode(plain, to) })
	case to.ID() == arrow.NULL:
		if arrays.NullCount(data) < data.Len() {
			return nil, errors.New("there is a value in a column of nulls")
		}
		return arrays.NullData(c.allocator, to, data.Len())
	case c.statement != nil && (!arrow.IsNested(from.ID()) || !arrow.IsNested(to.ID())):
		return c.castStated(data, to)
	case isText(from) != isText(to):
		return c.castText(data, to)
	case from.ID() == arrow.EXTENSION:
		return then(arrays.Relabel(data, column.StorageType(from)), nil, c.castTo(to))
	case to.ID() == arrow.EXTENSION:
		stored, err := c.cast(data, column.StorageType(to))
		return then(stored, err, func(stored arrow.ArrayData) (arrow.ArrayData, error) { return arrays.Relabel(stored, to), nil })
	case isText(from) || isBinary(from) && isBinary(to):
		return c.castBytes(data, to)
	case arrow.IsNested(from.ID()) || arrow.IsNested(to.ID()):
		return c.castNested(data, to)
	}
	return c.castNumbers(data, to)
}

func (c caster) castTo(to arrow.DataType) func(arrow.ArrayData) (arrow.ArrayData, error) {
	return func(data arrow.ArrayData) (arrow.ArrayData, error) { return c.cast(data, to) }
}

// then passes the result of one step to the next, and releases it.
func then(data arrow.ArrayData, err error, next func(arrow.ArrayData) (arrow.ArrayData, error)) (arrow.ArrayData, error) {
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return next(data)
}

func cannotCast(from, to arrow.DataType) error {
	return core.Unsupported("%s cannot become %s", text.TypeName(from), text.TypeName(to))
}

func misfit(data arrow.ArrayData, row int, to arrow.DataType) error {
	return fmt.Errorf("%s does not fit %s", spell(data, row), text.TypeName(to))
}

func isEncoded(t arrow.DataType) bool {
	return t.ID() == arrow.DICTIONARY || t.ID() == arrow.RUN_END_ENCODED
}

func isText(t arrow.DataType) bool {
	bytes, ok := arrays.ValueType(t).(arrow.BinaryDataType)
	return ok && bytes.IsUtf8()
}

func isBinary(t arrow.DataType) bool {
	bytes, ok := t.(arrow.BinaryDataType)
	return ok && !bytes.IsUtf8() || t.ID() == arrow.FIXED_SIZE_BINARY
}

// like assembles an array with the rows and nulls of model. It takes over the
// buffers, which follow the bitmap, and the children.
func (c caster) like(model arrow.ArrayData, t arrow.DataType, buffers []*memory.Buffer, children ...arrow.ArrayData) arrow.ArrayData {
	bitmap, nulls := arrays.JoinValidity(c.allocator, model)
	return column.NewData(t, model.Len(), nulls, append([]*memory.Buffer{bitmap}, buffers...), children...)
}

func (c caster) encode(plain arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	numbers, firsts := c.number(plain)
	values, err := arrays.TakeData(c.allocator, plain, firsts)
	return then(values, err, func(values arrow.ArrayData) (arrow.ArrayData, error) {
		if to.ID() == arrow.DICTIONARY {
			return arrays.NewDictionary(c.allocator, to, values, numbers)
		}
		return arrays.NewRuns(c.allocator, to, values, numbers)
	})
}

// number is [arrays.Distinct] with a faster way for the usual categories, strings.
func (c caster) number(data arrow.ArrayData) (numbers, firsts []int32) {
	if data.DataType().ID() != arrow.STRING {
		return new(arrays.Distinct).Add(data)
	}
	table, denseOffsets, denseBytes := dict.NewStrings(c.allocator), column.NewVec[int32](c.allocator), column.NewVec[byte](c.allocator)
	defer table.Release()
	defer denseOffsets.Release()
	defer denseBytes.Release()
	validity := column.ValidityOf(data)
	offsets, bytes := column.Strings(data)
	offsets, bytes = arrays.DenseStrings(&denseOffsets, &denseBytes, offsets, bytes, validity)
	dense := make([]uint32, len(offsets)-1)
	table.Insert(dense, offsets, bytes, math.MaxInt32, math.MaxInt32)
	numbers = make([]int32, data.Len())
	for row := range numbers {
		if validity.IsNull(row) {
			numbers[row] = -1
			continue
		}
		if numbers[row], dense = int32(dense[0]), dense[1:]; int(numbers[row]) == len(firsts) {
			firsts = append(firsts, int32(row))
		}
	}
	return numbers, firsts
}
