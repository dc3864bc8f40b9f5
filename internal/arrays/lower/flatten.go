package lower

import (
	"errors"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// hasStruct looks through plain lists, which are all that can enclose a struct
// once a type is fitted for flattening.
func hasStruct(t arrow.DataType) bool {
	if list, ok := t.(*arrow.ListType); ok {
		return hasStruct(list.Elem())
	}
	return t.ID() == arrow.STRUCT
}

// leavesOf returns the columns that a field becomes. Under a struct that may be
// null, each of them may be.
func leavesOf(field arrow.Field, underNullable bool) []arrow.Field {
	nullable := field.Nullable || underNullable
	if !hasStruct(field.Type) {
		return []arrow.Field{{Name: field.Name, Type: field.Type, Nullable: nullable}}
	}
	if list, ok := field.Type.(*arrow.ListType); ok {
		item := list.ElemField()
		item.Name = field.Name
		leaves := leavesOf(item, false)
		for i, leaf := range leaves {
			leaves[i] = arrow.Field{Name: leaf.Name, Type: listOf(leaf), Nullable: nullable}
		}
		return leaves
	}
	var leaves []arrow.Field
	if field.Nullable {
		leaves = append(leaves, arrow.Field{Name: field.Name + ".is_null", Type: arrow.FixedWidthTypes.Boolean})
	}
	for _, child := range field.Type.(*arrow.StructType).Fields() {
		child.Name = field.Name + "." + child.Name
		leaves = append(leaves, leavesOf(child, nullable)...)
	}
	return leaves
}

func listOf(leaf arrow.Field) arrow.DataType {
	return arrow.ListOfField(arrow.Field{Name: "item", Type: leaf.Type, Nullable: leaf.Nullable})
}

func countLeaves(field arrow.Field) int {
	switch t := field.Type.(type) {
	case *arrow.ListType:
		return countLeaves(t.ElemField())
	case *arrow.StructType:
		count := 0
		if field.Nullable {
			count++
		}
		for i := range t.NumFields() {
			count += countLeaves(t.Field(i))
		}
		return count
	}
	return 1
}

// escapeNames makes the names distinct and not empty. A column that is stored
// under its own name has the first claim to it.
func escapeNames(lowered []arrow.Field, columns []columnPlan) {
	lastSuffix := make(map[string]int, len(lowered))
	var clashing []int
	for _, flattened := range []bool{false, true} {
		for _, one := range columns {
			for i := one.first; one.flattened == flattened && i < one.first+one.count; i++ {
				if name := lowered[i].Name; name == "" || lastSuffix[name] > 0 {
					clashing = append(clashing, i)
				} else {
					lastSuffix[name] = 1
				}
			}
		}
	}
	for _, i := range clashing {
		stem := lowered[i].Name
		for lowered[i].Name == "" || lastSuffix[lowered[i].Name] > 0 {
			lastSuffix[stem]++
			lowered[i].Name = stem + "~" + strconv.Itoa(lastSuffix[stem])
		}
		lastSuffix[lowered[i].Name] = 1
	}
}

// split returns the data of the columns that [leavesOf] names. The caller
// releases them, even after an error.
func (c caster) split(field arrow.Field, data arrow.ArrayData) ([]arrow.ArrayData, error) {
	if !hasStruct(field.Type) {
		data.Retain()
		return []arrow.ArrayData{data}, nil
	}
	if list, ok := field.Type.(*arrow.ListType); ok {
		return c.splitList(list.ElemField(), data)
	}
	var leaves []arrow.ArrayData
	if field.Nullable {
		leaves = append(leaves, c.nullFlags(data))
	}
	for i, child := range field.Type.(*arrow.StructType).Fields() {
		values, err := c.maskedField(data, i)
		if err != nil {
			return leaves, err
		}
		defer values.Release()
		if err := checkNulls(child, values, arrays.NullCount(data)); err != nil {
			return leaves, err
		}
		more, err := c.split(child, values)
		if leaves = append(leaves, more...); err != nil {
			return leaves, err
		}
	}
	return leaves, nil
}

func (c caster) splitList(item arrow.Field, data arrow.ArrayData) ([]arrow.ArrayData, error) {
	offsets, items, err := c.unpackList(data)
	if err != nil {
		return nil, err
	}
	defer items.Release()
	if err := checkNulls(item, items, 0); err != nil {
		return nil, err
	}
	leaves, err := c.split(item, items)
	if err != nil {
		return leaves, err
	}
	for i, leaf := range leavesOf(item, false) {
		leaves[i] = c.like(data, listOf(leaf), []*memory.Buffer{arrays.Copy(c.allocator, offsets)}, leaves[i])
	}
	return leaves, nil
}

func (c caster) nullFlags(data arrow.ArrayData) arrow.ArrayData {
	flags := column.NewVec[byte](c.allocator)
	bits := flags.Extend((data.Len() + 7) / 8)
	clear(bits)
	if validity := column.ValidityOf(data); validity.Bits != nil {
		bitutil.InvertBitmap(validity.Bits, validity.Offset, data.Len(), bits, 0)
	}
	return column.NewData(arrow.FixedWidthTypes.Boolean, data.Len(), 0, []*memory.Buffer{nil, flags.Finish()})
}

var errLeavesDisagree = errors.New("the columns that it is stored in disagree")

// join reverses split.
func (c caster) join(field arrow.Field, leaves []arrow.ArrayData) (arrow.ArrayData, error) {
	if !hasStruct(field.Type) {
		return c.cast(leaves[0], field.Type)
	}
	if list, ok := field.Type.(*arrow.ListType); ok {
		return c.joinLists(list, leaves)
	}
	rows, nulls := leaves[0].Len(), column.NewNulls(c.allocator)
	defer nulls.Release()
	if field.Nullable {
		if leaves[0].DataType().ID() != arrow.BOOL || arrays.NullCount(leaves[0]) > 0 {
			return nil, errLeavesDisagree
		}
		flags := array.NewBooleanData(leaves[0])
		defer flags.Release()
		for row := range rows {
			if flags.Value(row) {
				nulls.Set(row)
			}
		}
		leaves = leaves[1:]
	}
	var children []arrow.ArrayData
	for _, child := range field.Type.(*arrow.StructType).Fields() {
		count := countLeaves(child)
		joined, err := c.join(child, leaves[:count])
		if err != nil {
			column.ReleaseAll(children)
			return nil, err
		}
		children, leaves = append(children, joined), leaves[count:]
	}
	bitmap, count := nulls.Finish(rows)
	return column.NewData(field.Type, rows, count, []*memory.Buffer{bitmap}, children...), nil
}

func (c caster) joinLists(t *arrow.ListType, lists []arrow.ArrayData) (arrow.ArrayData, error) {
	var offsets []int32
	items := make([]arrow.ArrayData, len(lists))
	defer column.ReleaseAll(items)
	for i, list := range lists {
		if list.DataType().ID() != arrow.LIST {
			return nil, errLeavesDisagree
		}
		own, values, err := c.unpackList(list)
		if err != nil {
			return nil, err
		}
		if items[i] = values; i == 0 {
			offsets = own
		}
		if !slices.Equal(own, offsets) || arrays.NullCount(list) != arrays.NullCount(lists[0]) || !coversNulls(list, lists[0]) {
			return nil, errLeavesDisagree
		}
	}
	joined, err := c.join(t.ElemField(), items)
	if err != nil {
		return nil, err
	}
	return c.like(lists[0], t, []*memory.Buffer{arrays.Copy(c.allocator, offsets)}, joined), nil
}
