package arrays_test

import (
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/arrays"
)

// forEveryType relies on arrow-go's own spelling of values as the oracle.
func forEveryType(t *testing.T, test func(t *testing.T, allocator memory.Allocator, values func(rows int) arrow.Array)) {
	for _, dataType := range formattest.Types() {
		t.Run(dataType.String(), func(t *testing.T) {
			allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
			generator := formattest.NewGenerator(1)
			generator.Mild = true
			test(t, allocator, func(rows int) arrow.Array {
				return generator.Array(arrow.Field{Type: dataType, Nullable: true}, rows)
			})
			allocator.AssertSize(t, 0)
		})
	}
}

func spellings(values arrow.Array) []string {
	if extension, ok := values.(array.ExtensionArray); ok {
		values = extension.Storage()
	}
	spelled := make([]string, values.Len())
	for row := range spelled {
		spelled[row] = values.ValueStr(row)
	}
	return spelled
}

func wantRows(t *testing.T, got arrow.Array, err error, want []string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	defer got.Release()
	if err := array.ValidateFull(got); err != nil || got.Len() != len(want) {
		t.Fatalf("%d rows, want %d; validation: %v", got.Len(), len(want), err)
	}
	for row, spelled := range spellings(got) {
		if spelled != want[row] {
			t.Fatalf("row %d is %s, want %s", row, spelled, want[row])
		}
	}
}

func TestTakeGivesTheIndexedRows(t *testing.T) {
	forEveryType(t, func(t *testing.T, allocator memory.Allocator, values func(int) arrow.Array) {
		source, indexes := values(40), []int32{39, 0, -1, 7, 7, 8, 9, -1, 20, 3, 1, 2, 38}
		var want []string
		for _, index := range indexes {
			if index < 0 {
				want = append(want, array.NullValueStr)
			} else {
				want = append(want, spellings(source)[index])
			}
		}
		taken, err := arrays.Take(allocator, source, indexes)
		wantRows(t, taken, err, want)
		taken, err = arrays.Take(allocator, source, nil)
		wantRows(t, taken, err, nil)
	})
}

func TestConcatJoinsSlices(t *testing.T) {
	forEveryType(t, func(t *testing.T, allocator memory.Allocator, values func(int) arrow.Array) {
		pieces := []arrow.Array{values(13), values(0), values(1), values(70)}
		var want []string
		for _, piece := range pieces {
			want = append(want, spellings(piece)...)
		}
		joined, err := arrays.Concat(allocator, pieces)
		wantRows(t, joined, err, want)
	})
}

func TestNullHasOnlyNulls(t *testing.T) {
	forEveryType(t, func(t *testing.T, allocator memory.Allocator, values func(int) arrow.Array) {
		nulls, err := arrays.Null(allocator, values(0).DataType(), 2)
		wantRows(t, nulls, err, []string{array.NullValueStr, array.NullValueStr})
	})
}

func TestIdentityTellsValuesApart(t *testing.T) {
	forEveryType(t, func(t *testing.T, _ memory.Allocator, values func(int) arrow.Array) {
		source := values(60)
		identity, spelled := arrays.Identity(source.Data()), spellings(source)
		_, isUnion := source.(array.Union)
		for i := range spelled {
			for j := range i {
				same := string(identity(nil, i)) == string(identity(nil, j))
				if same != (spelled[i] == spelled[j]) && (same || !isUnion) {
					t.Fatalf("%s and %s: same identity is %t", spelled[i], spelled[j], same)
				}
			}
		}
	})
}

func TestConcatRefusesMoreEntriesThanIndexesCount(t *testing.T) {
	generator := formattest.NewGenerator(1)
	field := arrow.Field{Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.PrimitiveTypes.Int64}}
	var pieces []arrow.Array
	for range 100 {
		pieces = append(pieces, generator.Array(field, 20))
	}
	if _, err := arrays.Concat(memory.NewGoAllocator(), pieces); !errors.Is(err, arrays.ErrOverflow) {
		t.Fatalf("got %v, want an overflow", err)
	}
}

func BenchmarkTake(b *testing.B) {
	const rows = 1 << 15
	indexes := make([]int32, rows/2)
	for i := range indexes {
		indexes[i] = int32(2 * i)
	}
	for _, dataType := range []arrow.DataType{arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String} {
		values, allocator := formattest.NewGenerator(1).Array(arrow.Field{Type: dataType}, rows), &column.Recycler{}
		b.Run(dataType.String(), func(b *testing.B) {
			for b.Loop() {
				taken, _ := arrays.Take(allocator, values, indexes)
				taken.Release()
			}
		})
	}
}
