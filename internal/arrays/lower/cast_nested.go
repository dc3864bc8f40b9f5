package lower

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

func (c caster) castNested(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	from := data.DataType()
	_, fromList := from.(arrow.ListLikeType)
	toList, isList := to.(arrow.ListLikeType)
	fromStruct, _ := from.(*arrow.StructType)
	toStruct, _ := to.(*arrow.StructType)
	fromUnion, _ := from.(arrow.UnionType)
	toUnion, _ := to.(arrow.UnionType)
	switch {
	case fromList && isList:
		return c.castList(data, toList)
	case fromStruct != nil && toStruct != nil:
		return c.castStruct(data, fromStruct, toStruct)
	case fromUnion != nil && toUnion != nil && slices.Equal(fromUnion.TypeCodes(), toUnion.TypeCodes()):
		return c.newUnion(toUnion, data.Children(), data.Len(), arrays.Variants(data))
	case fromUnion != nil && toStruct != nil && toStruct.NumFields() == fromUnion.NumFields()+1:
		return c.unionToStruct(data, toStruct)
	case fromStruct != nil && toUnion != nil && fromStruct.NumFields() == toUnion.NumFields()+1:
		return c.structToUnion(data, toUnion)
	case fromStruct != nil && fromStruct.NumFields() == 0 && to.ID() == arrow.BOOL:
		return c.like(data, to, []*memory.Buffer{arrays.Copy(c.allocator, bytes.Repeat([]byte{0xff}, (data.Len()+7)/8))}), nil
	case from.ID() == arrow.BOOL && toStruct != nil && toStruct.NumFields() == 0:
		return c.like(data, to, nil), nil
	case hasParts(from) && toStruct != nil:
		return then(c.intervalToStruct(data), nil, c.castTo(to))
	case fromStruct != nil && hasParts(to):
		parts, err := c.cast(data, intervalParts(to))
		return then(parts, err, func(parts arrow.ArrayData) (arrow.ArrayData, error) { return c.structToInterval(parts, to), nil })
	}
	return nil, cannotCast(from, to)
}

// unpackList returns any kind of list as offsets from zero and just the items
// between them, with none for a null.
func (c caster) unpackList(data arrow.ArrayData) (offsets []int32, items arrow.ArrayData, err error) {
	span, validity := column.Spans(data), column.ValidityOf(data)
	offsets = make([]int32, data.Len()+1)
	start, total, inOnePiece := 0, 0, true
	for row := range data.Len() {
		if from, to := span(row); from < to && !validity.IsNull(row) {
			if total == 0 {
				start = from
			}
			inOnePiece = inOnePiece && from == start+total
			if total += to - from; max(total, to) > math.MaxInt32 {
				return nil, nil, arrays.ErrOverflow
			}
		}
		offsets[row+1] = int32(total)
	}
	if inOnePiece {
		return offsets, arrays.Slice(data.Children()[0], start, start+total), nil
	}
	indexes := make([]int32, 0, total)
	for row := range data.Len() {
		from, _ := span(row)
		for i := range offsets[row+1] - offsets[row] {
			indexes = append(indexes, int32(from)+i)
		}
	}
	items, err = arrays.TakeData(c.allocator, data.Children()[0], indexes)
	return offsets, items, err
}

func (c caster) castList(data arrow.ArrayData, to arrow.ListLikeType) (arrow.ArrayData, error) {
	offsets, items, err := c.unpackList(data)
	items, err = then(items, err, c.castTo(to.Elem()))
	if items, err = c.checkNulls(items, err, to.ElemField(), 0); err != nil {
		return nil, err
	}
	switch to := to.(type) {
	case *arrow.FixedSizeListType:
		items, err = then(items, nil, func(items arrow.ArrayData) (arrow.ArrayData, error) {
			return c.padItems(data, offsets, items, to.Len())
		})
	case *arrow.MapType:
		// arrow-go takes keys and values from the start of the entries' children.
		items, err = then(items, nil, c.entries)
	}
	if err != nil {
		return nil, err
	}
	return c.like(data, to, arrays.ListBuffers(c.allocator, to, offsets), items), nil
}

// padItems gives each null list its share of items.
func (c caster) padItems(lists arrow.ArrayData, offsets []int32, items arrow.ArrayData, size int32) (arrow.ArrayData, error) {
	validity := column.ValidityOf(lists)
	for row := range lists.Len() {
		if length := offsets[row+1] - offsets[row]; length != size && !validity.IsNull(row) {
			return nil, fmt.Errorf("a list has %d items where the schema says %d", length, size)
		}
	}
	total := lists.Len() * int(size)
	switch {
	case total == items.Len():
		items.Retain()
		return items, nil
	case total > items.Len()+maxPadding:
		return nil, arrays.ErrOverflow
	}
	indexes := make([]int32, 0, total)
	for row := range lists.Len() {
		for i := range size {
			if validity.IsNull(row) {
				indexes = append(indexes, -1)
			} else {
				indexes = append(indexes, offsets[row]+i)
			}
		}
	}
	return arrays.TakeData(c.allocator, items, indexes)
}

// maxPadding bounds the items that a schema alone can call for.
const maxPadding = 1 << 24

func (c caster) entries(pairs arrow.ArrayData) (arrow.ArrayData, error) {
	keys := arrays.Field(pairs, 0)
	defer keys.Release()
	if arrays.NullCount(pairs) > 0 || arrays.NullCount(keys) > 0 {
		return nil, errors.New("a map has a null key")
	}
	return arrays.ConcatData(c.allocator, []arrow.ArrayData{pairs})
}

// coversNulls reports whether data is null wherever model is.
func coversNulls(data, model arrow.ArrayData) bool {
	own, wanted := column.ValidityOf(data), column.ValidityOf(model)
	for row := 0; wanted.Bits != nil && row < model.Len(); row++ {
		if wanted.IsNull(row) && !own.IsNull(row) {
			return false
		}
	}
	return true
}

// maskedField returns a struct's field, null wherever the struct is, so that
// what lies under a null is neither checked nor stored.
func (c caster) maskedField(parent arrow.ArrayData, index int) (arrow.ArrayData, error) {
	field := arrays.Field(parent, index)
	if coversNulls(field, parent) {
		return field, nil
	}
	defer field.Release()
	validity, indexes := column.ValidityOf(parent), make([]int32, parent.Len())
	for row := range indexes {
		if indexes[row] = int32(row); validity.IsNull(row) {
			indexes[row] = -1
		}
	}
	return arrays.TakeData(c.allocator, field, indexes)
}

func (c caster) castStruct(data arrow.ArrayData, from, to *arrow.StructType) (arrow.ArrayData, error) {
	children, used := make([]arrow.ArrayData, to.NumFields()), 0
	inOrder := slices.EqualFunc(from.Fields(), to.Fields(), func(a, b arrow.Field) bool { return a.Name == b.Name })
	for i, field := range to.Fields() {
		index, found := i, true
		if !inOrder {
			index, found = from.FieldIdx(field.Name)
		}
		var err error
		if found {
			children[i], err = c.within(field.Name).castField(data, index, field.Type)
			used++
		} else {
			children[i], err = arrays.NullData(c.allocator, field.Type, data.Len())
		}
		if children[i], err = c.checkNulls(children[i], err, field, arrays.NullCount(data)); err != nil {
			column.ReleaseAll(children)
			return nil, fmt.Errorf("field %q: %w", field.Name, err)
		}
	}
	if used != from.NumFields() {
		column.ReleaseAll(children)
		return nil, cannotCast(from, to)
	}
	return c.like(data, to, nil, children...), nil
}

func (c caster) castField(parent arrow.ArrayData, index int, to arrow.DataType) (arrow.ArrayData, error) {
	if c.statement == nil && sameType(parent.Children()[index].DataType(), to) {
		return arrays.Field(parent, index), nil
	}
	field, err := c.maskedField(parent, index)
	return then(field, err, c.castTo(to))
}

func (c caster) unionToStruct(data arrow.ArrayData, to *arrow.StructType) (arrow.ArrayData, error) {
	rows, variant := data.Len(), arrays.Variants(data)
	codes := column.NewData(arrow.PrimitiveTypes.Int8, rows, 0, []*memory.Buffer{nil, arrays.Copy(c.allocator, column.Values[int8](data))})
	first, err := then(codes, nil, c.castTo(to.Field(0).Type))
	children := []arrow.ArrayData{first}
	for i := 0; err == nil && i < len(data.Children()); i++ {
		indexes := make([]int32, rows)
		for row := range indexes {
			child, index := variant(row)
			if indexes[row] = int32(index); child != i {
				indexes[row] = -1
			}
		}
		var values arrow.ArrayData
		values, err = arrays.TakeData(c.allocator, data.Children()[i], indexes)
		values, err = then(values, err, c.castTo(to.Field(i+1).Type))
		children = append(children, values)
	}
	if err != nil {
		column.ReleaseAll(children)
		return nil, err
	}
	return column.NewData(to, rows, 0, []*memory.Buffer{nil}, children...), nil
}

func (c caster) structToUnion(data arrow.ArrayData, to arrow.UnionType) (arrow.ArrayData, error) {
	fields := make([]arrow.ArrayData, len(data.Children()))
	defer column.ReleaseAll(fields)
	for i := range fields {
		var err error
		if fields[i], err = c.maskedField(data, i); err != nil {
			return nil, err
		}
	}
	stored, err := c.cast(fields[0], arrow.PrimitiveTypes.Int8)
	if err != nil {
		return nil, err
	}
	defer stored.Release()
	// A null here lies under a null struct, where any variant will do.
	validity, children := column.ValidityOf(stored), make([]int, data.Len())
	for row, code := range column.Values[int8](stored) {
		if !validity.IsNull(row) {
			children[row] = slices.Index(to.TypeCodes(), code)
		}
		if children[row] < 0 || to.NumFields() == 0 {
			return nil, fmt.Errorf("the union has no type code %d", code)
		}
	}
	return c.newUnion(to, fields[1:], data.Len(), func(row int) (int, int) { return children[row], row })
}

func (c caster) newUnion(to arrow.UnionType, children []arrow.ArrayData, rows int, variant func(int) (int, int)) (arrow.ArrayData, error) {
	cast := make([]arrow.ArrayData, len(children))
	defer column.ReleaseAll(cast)
	for i, field := range to.Fields() {
		var err error
		if cast[i], err = c.cast(children[i], field.Type); err != nil {
			return nil, err
		}
	}
	return arrays.NewUnion(c.allocator, to, cast, rows, variant)
}

func hasParts(t arrow.DataType) bool {
	return t.ID() == arrow.INTERVAL_DAY_TIME || t.ID() == arrow.INTERVAL_MONTH_DAY_NANO
}

// intervalToStruct relies on the parts lying in an interval in the struct's order.
func (c caster) intervalToStruct(data arrow.ArrayData) arrow.ArrayData {
	t, value, at := intervalParts(data.DataType()).(*arrow.StructType), column.Bytes(data), 0
	var children []arrow.ArrayData
	for _, field := range t.Fields() {
		part, width := column.NewVec[byte](c.allocator), widthOf(field.Type)
		for row := range data.Len() {
			part.Append(value(row)[at:][:width]...)
		}
		children, at = append(children, column.NewData(field.Type, data.Len(), 0, []*memory.Buffer{nil, part.Finish()})), at+width
	}
	return c.like(data, t, nil, children...)
}

func (c caster) structToInterval(data arrow.ArrayData, to arrow.DataType) arrow.ArrayData {
	values, at := column.NewVec[byte](c.allocator), 0
	dst := values.Extend(data.Len() * widthOf(to))
	for _, child := range data.Children() {
		part := column.Bytes(child)
		for row := range data.Len() {
			copy(dst[row*widthOf(to)+at:], part(data.Offset()+row))
		}
		at += widthOf(child.DataType())
	}
	return c.like(data, to, []*memory.Buffer{values.Finish()})
}

func widthOf(t arrow.DataType) int { return t.(arrow.FixedWidthDataType).Bytes() }
