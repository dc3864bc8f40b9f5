// Package native turns Arrow values into plain Go values that outlive their array.
package native

import (
	"reflect"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// Getter returns the value of a row, or nil for a null.
type Getter func(row int) any

// conversion is how the non-null values of one family of types are read.
type conversion struct {
	to     reflect.Type
	getter func(arrow.Array) (Getter, error)
}

// TypeOf is the type of the values that a Getter returns for t.
func TypeOf(t arrow.DataType) reflect.Type { return conversionOf(arrays.ResolvedType(t)).to }

// IsStoredAs reports whether an array of type t is a slice of T in memory.
func IsStoredAs[T any](t arrow.DataType) bool {
	number := arrow.IsInteger(t.ID()) || t.ID() == arrow.FLOAT32 || t.ID() == arrow.FLOAT64
	return number && TypeOf(t) == reflect.TypeFor[T]()
}

// NewGetter is valid for as long as the array is.
func NewGetter(values arrow.Array) (Getter, error) {
	values, placeOf := arrays.Resolve(values)
	get, err := conversionOf(values.DataType()).getter(values)
	validity := column.ValidityOf(values.Data())
	return func(row int) any {
		if placeOf != nil {
			row = placeOf(row)
		}
		if row < 0 || validity.IsNull(row) {
			return nil
		}
		return get(row)
	}, err
}

func conversionOf(t arrow.DataType) conversion {
	switch t.ID() {
	case arrow.INT8:
		return stored[int8]()
	case arrow.INT16:
		return stored[int16]()
	case arrow.INT32:
		return stored[int32]()
	case arrow.INT64:
		return stored[int64]()
	case arrow.UINT8:
		return stored[uint8]()
	case arrow.UINT16:
		return stored[uint16]()
	case arrow.UINT32:
		return stored[uint32]()
	case arrow.UINT64:
		return stored[uint64]()
	case arrow.FLOAT32:
		return stored[float32]()
	case arrow.FLOAT64:
		return stored[float64]()
	case arrow.FLOAT16:
		return each(func(a *array.Float16, row int) float32 { return a.Value(row).Float32() })
	case arrow.BOOL:
		return each((*array.Boolean).Value)
	case arrow.STRING, arrow.LARGE_STRING, arrow.STRING_VIEW:
		return copied(func(value []byte) string { return string(value) })
	case arrow.BINARY, arrow.LARGE_BINARY, arrow.BINARY_VIEW, arrow.FIXED_SIZE_BINARY:
		return copied(func(value []byte) []byte { return append([]byte{}, value...) })
	case arrow.DATE32:
		return each(func(a *array.Date32, row int) time.Time { return time.Unix(int64(a.Value(row))*86400, 0).UTC() })
	case arrow.DATE64:
		return each(func(a *array.Date64, row int) time.Time { return time.UnixMilli(int64(a.Value(row))).UTC() })
	case arrow.TIMESTAMP:
		return each(func(a *array.Timestamp, row int) time.Time { return a.Value(row).ToTime(unitOf(t)).UTC() })
	case arrow.TIME32:
		return each(func(a *array.Time32, row int) time.Duration {
			return time.Duration(a.Value(row)) * unitOf(t).Multiplier()
		})
	case arrow.TIME64:
		return each(func(a *array.Time64, row int) time.Duration {
			return time.Duration(a.Value(row)) * unitOf(t).Multiplier()
		})
	case arrow.LIST, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		return conversion{reflect.TypeFor[[]any](), listGetter}
	case arrow.MAP:
		return conversion{reflect.TypeFor[[][2]any](), mapGetter}
	case arrow.STRUCT:
		return conversion{reflect.TypeFor[map[string]any](), structGetter}
	}
	return conversion{reflect.TypeFor[string](), textGetter}
}

func unitOf(t arrow.DataType) arrow.TimeUnit { return t.(arrow.TemporalWithUnit).TimeUnit() }

func stored[T any]() conversion {
	return conversion{reflect.TypeFor[T](), func(a arrow.Array) (Getter, error) {
		values := column.Values[T](a.Data())
		return func(row int) any { return values[row] }, nil
	}}
}

func each[A arrow.Array, T any](get func(A, int) T) conversion {
	return conversion{reflect.TypeFor[T](), func(a arrow.Array) (Getter, error) {
		typed := a.(A)
		return func(row int) any { return get(typed, row) }, nil
	}}
}

func copied[T any](clone func([]byte) T) conversion {
	return conversion{reflect.TypeFor[T](), func(a arrow.Array) (Getter, error) {
		value := column.Bytes(a.Data())
		return func(row int) any { return clone(value(row)) }, nil
	}}
}

func textGetter(a arrow.Array) (Getter, error) {
	spell, err := text.Plain(a)
	return func(row int) any { return string(spell(nil, row)) }, err
}

func listGetter(a arrow.Array) (Getter, error) {
	item, err := NewGetter(a.(array.ListLike).ListValues())
	return spanGetter(a, item), err
}

func mapGetter(a arrow.Array) (Getter, error) {
	entries := a.(*array.Map)
	key, err := NewGetter(entries.Keys())
	if err != nil {
		return nil, err
	}
	value, err := NewGetter(entries.Items())
	return spanGetter(a, func(i int) [2]any { return [2]any{key(i), value(i)} }), err
}

func spanGetter[T any](a arrow.Array, item func(int) T) Getter {
	span := column.Spans(a.Data())
	return func(row int) any {
		from, to := span(row)
		items := make([]T, to-from)
		for i := range items {
			items[i] = item(from + i)
		}
		return items
	}
}

func structGetter(a arrow.Array) (Getter, error) {
	parent, fields := a.(*array.Struct), a.DataType().(*arrow.StructType).Fields()
	getters := map[string]Getter{}
	for i, field := range fields {
		if getters[field.Name] != nil {
			return nil, core.Unsupported("a struct with two fields named %q cannot be a Go map; read batches instead", field.Name)
		}
		var err error
		if getters[field.Name], err = NewGetter(parent.Field(i)); err != nil {
			return nil, err
		}
	}
	return func(row int) any {
		values := make(map[string]any, len(getters))
		for name, get := range getters {
			values[name] = get(row)
		}
		return values
	}, nil
}
