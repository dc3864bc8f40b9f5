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
	"github.com/apache/arrow-go/v18/arrow/float16"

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
	if compare := numberComparer(a, b); compare != nil {
		return compare, nil
	}
	switch a := a.(type) {
	case *array.Boolean:
		return valueComparer(a, b, func(x, y bool) int { return OneIf(x) - OneIf(y) }), nil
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

func numberComparer(a, b arrow.Array) Comparer {
	switch a.DataType().ID() {
	case arrow.INT8:
		return orderedComparer[int8](a, b)
	case arrow.INT16:
		return orderedComparer[int16](a, b)
	case arrow.INT32, arrow.DATE32, arrow.TIME32, arrow.DECIMAL32:
		return orderedComparer[int32](a, b)
	case arrow.INT64, arrow.DATE64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION, arrow.DECIMAL64:
		return orderedComparer[int64](a, b)
	case arrow.UINT8:
		return orderedComparer[uint8](a, b)
	case arrow.UINT16:
		return orderedComparer[uint16](a, b)
	case arrow.UINT32:
		return orderedComparer[uint32](a, b)
	case arrow.UINT64:
		return orderedComparer[uint64](a, b)
	case arrow.FLOAT16:
		x, y := column.Values[float16.Num](a.Data()), column.Values[float16.Num](b.Data())
		return func(i, j int) Order { return order(x[i].Float32(), y[j].Float32()) }
	case arrow.FLOAT32:
		return orderedComparer[float32](a, b)
	case arrow.FLOAT64:
		return orderedComparer[float64](a, b)
	}
	return nil
}

func orderedComparer[T cmp.Ordered](a, b arrow.Array) Comparer {
	x, y := column.Values[T](a.Data()), column.Values[T](b.Data())
	return func(i, j int) Order { return order(x[i], y[j]) }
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
