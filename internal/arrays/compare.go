package arrays

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/rugo/rugo/core/column"
)

// Order is the result of comparing two values.
type Order uint8

// Unordered is for a NaN, and for different intervals, which have no order.
const (
	Before Order = iota
	Same
	After
	Unordered
)

// Comparer compares row i of one array with row j of another. Neither is null.
type Comparer func(i, j int) Order

// NewComparer takes two arrays of the same plain scalar type. Strings compare by
// their bytes, and floats as IEEE 754 says.
func NewComparer(a, b arrow.Array) (Comparer, error) {
	if extension, ok := a.(array.ExtensionArray); ok {
		return NewComparer(extension.Storage(), b)
	}
	if extension, ok := b.(array.ExtensionArray); ok {
		return NewComparer(a, extension.Storage())
	}
	if kind := numbersOf(a.DataType()); kind != nil {
		return kind.comparer(a.Data(), b.Data()), nil
	}
	switch a := a.(type) {
	case *array.Float16:
		x, y := a.Values(), b.(*array.Float16).Values()
		return func(i, j int) Order { return order(x[i].Float32(), y[j].Float32()) }, nil
	case *array.Decimal128:
		return valueComparer(a, b, decimal128.Num.Cmp), nil
	case *array.Decimal256:
		return valueComparer(a, b, decimal256.Num.Cmp), nil
	case valuer[string]:
		return valueComparer(a, b, strings.Compare), nil
	case valuer[[]byte]:
		return valueComparer(a, b, bytes.Compare), nil
	case *array.MonthInterval:
		return equalityComparer[arrow.MonthInterval](a, b), nil
	case *array.DayTimeInterval:
		return equalityComparer[arrow.DayTimeInterval](a, b), nil
	case *array.MonthDayNanoInterval:
		return equalityComparer[arrow.MonthDayNanoInterval](a, b), nil
	}
	return nil, fmt.Errorf("values of type %s cannot be compared", a.DataType())
}

// IsOrdered is false for intervals, as a month is no fixed number of days.
func IsOrdered(t arrow.DataType) bool {
	return t.ID() != arrow.INTERVAL_MONTHS && t.ID() != arrow.INTERVAL_DAY_TIME && t.ID() != arrow.INTERVAL_MONTH_DAY_NANO
}

// KeepByOrder keeps, in place, those of some rows whose order against one number is accepted.
// It does not look for nulls, and leaves the rows of any other type as they are.
func KeepByOrder(values, number arrow.Array, accepts [4]bool, rows []int32) (_ []int32, isNumber bool) {
	kind := numbersOf(values.DataType())
	if kind == nil {
		return rows, false
	}
	return kind.keep(values.Data(), number.Data(), accepts, rows), true
}

// numberKind compares the values of one machine type.
type numberKind interface {
	comparer(a, b arrow.ArrayData) Comparer
	keep(values, number arrow.ArrayData, accepts [4]bool, rows []int32) []int32
}

func numbersOf(t arrow.DataType) numberKind {
	switch t.ID() {
	case arrow.BOOL:
		return truths{}
	case arrow.INT8:
		return numbers[int8]{}
	case arrow.INT16:
		return numbers[int16]{}
	case arrow.INT32, arrow.DATE32, arrow.TIME32, arrow.DECIMAL32:
		return numbers[int32]{}
	case arrow.INT64, arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION, arrow.DECIMAL64:
		return numbers[int64]{}
	case arrow.UINT8:
		return numbers[uint8]{}
	case arrow.UINT16:
		return numbers[uint16]{}
	case arrow.UINT32:
		return numbers[uint32]{}
	case arrow.UINT64:
		return numbers[uint64]{}
	case arrow.FLOAT32:
		return numbers[float32]{}
	case arrow.FLOAT64:
		return numbers[float64]{}
	}
	return nil
}

type numbers[T cmp.Ordered] struct{}

func (numbers[T]) comparer(a, b arrow.ArrayData) Comparer {
	x, y := column.Values[T](a), column.Values[T](b)
	return func(i, j int) Order { return order(x[i], y[j]) }
}

func (numbers[T]) keep(values, number arrow.ArrayData, accepts [4]bool, rows []int32) []int32 {
	x, y, kept := column.Values[T](values), column.Values[T](number)[0], 0
	for _, row := range rows {
		rows[kept] = row
		kept += OneIf(accepts[order(x[row], y)&3])
	}
	return rows[:kept]
}

// truths are numbers of one bit.
type truths struct{}

func bitsOf(data arrow.ArrayData) func(row int) uint8 {
	bits, offset := column.RawBuffer(data, 1), data.Offset()
	return func(row int) uint8 { return bits[(offset+row)>>3] >> ((offset + row) & 7) & 1 }
}

func (truths) comparer(a, b arrow.ArrayData) Comparer {
	x, y := bitsOf(a), bitsOf(b)
	return func(i, j int) Order { return order(x(i), y(j)) }
}

func (truths) keep(values, number arrow.ArrayData, accepts [4]bool, rows []int32) []int32 {
	bits, offset, y, kept := column.RawBuffer(values, 1), values.Offset(), bitsOf(number)(0), 0
	passes := [2]int{OneIf(accepts[order(0, y)]), OneIf(accepts[order(1, y)])}
	for _, row := range rows {
		at := offset + int(row)
		rows[kept] = row
		kept += passes[bits[at>>3]>>(at&7)&1]
	}
	return rows[:kept]
}

// order has no branch to mispredict.
func order[T cmp.Ordered](x, y T) Order {
	return Order(int(Unordered) - 3*OneIf(x < y) - 2*OneIf(x == y) - OneIf(x > y))
}

type valuer[T any] interface{ Value(row int) T }

func valueComparer[T any](a valuer[T], b arrow.Array, compare func(x, y T) int) Comparer {
	other := b.(valuer[T])
	return func(i, j int) Order { return order(compare(a.Value(i), other.Value(j)), 0) }
}

func equalityComparer[T comparable](a, b arrow.Array) Comparer {
	x, y := column.Values[T](a.Data()), column.Values[T](b.Data())
	return func(i, j int) Order {
		if x[i] == y[j] {
			return Same
		}
		return Unordered
	}
}

// Resolve looks through dictionary and run-end encoding. It returns the array
// that holds the values, and the place in it of each row, negative for a null.
// The function is nil when rows are their own places.
func Resolve(values arrow.Array) (arrow.Array, func(row int) int) {
	switch encoded := values.(type) {
	case *array.Dictionary:
		return resolveThrough(encoded.Dictionary(), func(row int) int {
			if encoded.IsNull(row) {
				return -1
			}
			return encoded.GetValueIndex(row)
		})
	case *array.RunEndEncoded:
		return resolveThrough(encoded.Values(), encoded.GetPhysicalIndex)
	case *array.Null:
		return values, func(int) int { return -1 }
	}
	return values, nil
}

func resolveThrough(values arrow.Array, outer func(int) int) (arrow.Array, func(int) int) {
	values, inner := Resolve(values)
	return values, func(row int) int {
		place := outer(row)
		if place >= 0 && inner != nil {
			return inner(place)
		}
		if place >= 0 && values.IsNull(place) {
			return -1
		}
		return place
	}
}

// EntryType looks through one encoding: it is the type of what [Entries] returns, or else t.
func EntryType(t arrow.DataType) arrow.DataType {
	switch encoded := t.(type) {
	case *arrow.DictionaryType:
		return encoded.ValueType
	case *arrow.RunEndEncodedType:
		return encoded.Encoded()
	}
	return t
}

// ResolvedType is the type of the array that [Resolve] returns.
func ResolvedType(t arrow.DataType) arrow.DataType {
	for t.ID() == arrow.DICTIONARY || t.ID() == arrow.RUN_END_ENCODED {
		t = EntryType(t)
	}
	return t
}

// ValueType is [ResolvedType], and looks through extensions too.
func ValueType(t arrow.DataType) arrow.DataType {
	return column.StorageType(ResolvedType(column.StorageType(t)))
}

// NullTest tells the null rows of an array, through any encoding.
func NullTest(values arrow.Array) func(row int) bool {
	if _, placeOf := Resolve(values); placeOf != nil {
		return func(row int) bool { return placeOf(row) < 0 }
	}
	return column.ValidityOf(values.Data()).IsNull
}
