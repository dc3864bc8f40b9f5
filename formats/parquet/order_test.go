package parquet

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays/lower"
)

func writeOrdered(t *testing.T, options core.Options, batches ...arrow.RecordBatch) []byte {
	t.Helper()
	table := formattest.Table{Schema: batches[0].Schema(), Batches: batches}
	content, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Options: options})
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func ordersOf(table formattest.Table) (orders []string) {
	for _, batch := range table.Batches {
		if values := batch.Column(0); lower.HasCategories(values.DataType()) {
			orders = append(orders, string(bytes.Join(lower.Categories(values.Data().Dictionary()), []byte("<"))))
		}
	}
	return orders
}

func TestEachRowGroupKeepsItsCategoriesInOrder(t *testing.T) {
	short, long := []string{"z", "m"}, []string{"z", "m", "a"}
	content := writeOrdered(t, core.Options{"row-group-size": {"2"}},
		formattest.OrderedBatch(short, 1, 1), formattest.OrderedBatch(long, -1, -1, 2, 0))
	got := mustRead(t, content)
	wantColumn(t, got, "ordered_dictionary<int32, varchar>", `"m" "m" null null "a" "z"`)
	if orders := ordersOf(got); !slices.Equal(orders, []string{"z<m", "z<m<a", "z<m<a"}) || got.Schema.Field(0).HasMetadata() {
		t.Errorf("got %q in %s", orders, got.Schema)
	}
	edited(t, content, func(_ *meta.FileMetaData, chunk *meta.ColumnChunk) {
		if bounds := chunk.MetaData.Statistics; string(bounds.MinValue) != "m" || string(bounds.MaxValue) != "m" {
			t.Errorf("a category that does not occur is a bound: %+v", bounds)
		}
	})
}

func TestManyCategoriesStayInTheDictionary(t *testing.T) {
	categories, indexes := make([]string, 150_000), make([]int32, 150_000)
	for i := range categories {
		categories[i], indexes[i] = fmt.Sprintf("category %d", i), int32(len(indexes)-1-i)
	}
	batch := formattest.OrderedBatch(categories, indexes[:20_000]...)
	got, want := mustRead(t, writeOrdered(t, nil, batch)), formattest.Table{Schema: batch.Schema(), Batches: []arrow.RecordBatch{batch}}
	if err := formattest.Compare(got, want); err != nil || ordersOf(got)[0] != ordersOf(want)[0] {
		t.Errorf("the order or the values changed: %v", err)
	}
}

func TestOrdersThatDisagreeAreNotClaimed(t *testing.T) {
	content := writeOrdered(t, nil, formattest.OrderedBatch([]string{"a", "b"}, 0), formattest.OrderedBatch([]string{"b", "a"}, 0))
	wantColumn(t, mustRead(t, content), "dictionary<int32, varchar>", `"a" "b"`)
}

func TestPlainPagesHaveNoOrder(t *testing.T) {
	encoded, err := encodeSchema(arrow.NewSchema([]arrow.Field{{Name: "x", Type: typesNamed(t, "ordered_dictionary<int8, varchar>")[0]}}, nil))
	if err != nil {
		t.Fatal(err)
	}
	content := edited(t, craftLeaf(meta.ByteArray, asText, 1, dataPage(1, meta.Plain, sized([]byte("a")))), func(footer *meta.FileMetaData, _ *meta.ColumnChunk) {
		footer.KeyValueMetadata = []meta.KeyValue{{Key: meta.ArrowSchemaKey, Value: encoded}}
	})
	wantColumn(t, mustRead(t, content), "dictionary<int8, varchar>", `"a"`)
}
