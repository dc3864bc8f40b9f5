package rugo_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core/formattest"
)

func TestPartsAreWithinATenthOfTheirSize(t *testing.T) {
	// One column goes from noise to next to nothing, and back.
	want := numbered(200_000, []string{"a", "b", "c"}, func(row, column int) int64 {
		if column == 2 && row/50_000%2 == 1 {
			return 0
		}
		return noise(row, column) >> (20 * column)
	})
	source := save(t, filepath.Join(t.TempDir(), "in.arrow"), want, rugo.Options{})
	const size = 400_000
	for _, to := range append(fiveFormats, "csv.gz") {
		dir := t.TempDir()
		parts := must(rugo.Split(t.Context(), source, rugo.Splitting{Size: size, Dir: dir}, checked(t, rugo.Options{To: to})))
		for i, part := range parts {
			if got := must(os.Stat(part.Path)).Size(); got > size*1.1 || got < size*0.9 && i < len(parts)-1 {
				t.Errorf("%s has %d bytes", filepath.Base(part.Path), got)
			}
		}
		if err := formattest.Compare(load(t, dir, rugo.Options{}), want); err != nil {
			t.Errorf("%s: %v", to, err)
		}
	}
}

func TestManyPartitionsReadBackAsTheTable(t *testing.T) {
	dir := t.TempDir()
	source := save(t, filepath.Join(dir, "in.parquet"), numbered(1_000_000, []string{"id", "key"}, func(row, column int) int64 {
		return []int64{int64(row), int64(uint64(noise(row, 0)) % 300)}[column]
	}), rugo.Options{})
	if parts := must(rugo.Split(t.Context(), source, rugo.Splitting{By: []string{"key"}}, checked(t, rugo.Options{}))); len(parts) != 300 {
		t.Errorf("%d parts", len(parts))
	}
	// So little memory makes the comparison spill.
	left, right, err := rugo.OpenPair(t.Context(), source, filepath.Join(dir, "in"), checked(t, rugo.Options{Memory: 32 << 20}))
	check(err)
	defer left.Close()
	defer right.Close()
	if diff := must(rugo.DiffRows(t.Context(), left, right, []string{"id"}, 1)); !diff.Identical() {
		t.Errorf("%+v", diff)
	}
}

func TestEveryTypeSurvivesPartitioningAndIsSummarised(t *testing.T) {
	want := formattest.NewGenerator(2).Table(formattest.SchemaOf(append(formattest.Types(), arrow.FixedWidthTypes.Boolean)...), 50, 30)
	key := want.Schema.Field(want.Schema.NumFields() - 1).Name
	source := save(t, filepath.Join(t.TempDir(), "in.arrow"), want, rugo.Options{Verify: true})
	// With little memory, even three folders are set aside on disk. That changes no byte.
	dir, spilled := t.TempDir(), t.TempDir()
	parts := must(rugo.Split(t.Context(), source, rugo.Splitting{By: []string{key}, Dir: dir}, checked(t, rugo.Options{Verify: true})))
	for i, part := range must(rugo.Split(t.Context(), source, rugo.Splitting{By: []string{key}, Dir: spilled}, checked(t, rugo.Options{Memory: 1}))) {
		if !bytes.Equal(must(os.ReadFile(part.Path)), must(os.ReadFile(parts[i].Path))) {
			t.Errorf("%s differs", part.Path)
		}
	}
	for _, condition := range []string{" = true", " = false", " is null"} {
		options := rugo.Options{Where: must(rugo.ParseWhere(key + condition))}
		if err := formattest.Compare(load(t, dir, options), load(t, source, options)); err != nil {
			t.Errorf("%s: %v", condition, err)
		}
	}
	table := must(rugo.Open(t.Context(), source, checked(t, rugo.Options{})))
	defer table.Close()
	summaries := must(table.Summarize(t.Context()))
	nulls := make([]int64, len(summaries))
	for row, err := range table.Rows(t.Context()) {
		check(err)
		for i, value := range row.Values() {
			if value == nil {
				nulls[i]++
			}
		}
	}
	for i, summary := range summaries {
		if summary.NullCount != nulls[i] || summary.DistinctCount > 80-nulls[i] {
			t.Errorf("%s: %d nulls and %d distinct values, but rows have %d nulls", summary.Field.Type, summary.NullCount, summary.DistinctCount, nulls[i])
		}
	}
}

func TestAPartHoldsOnlyTheDictionaryEntriesThatItUses(t *testing.T) {
	const rows = 20_000
	builder := array.NewRecordBuilder(memory.NewGoAllocator(), arrow.NewSchema([]arrow.Field{
		{Name: "word", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}},
		{Name: "words", Type: arrow.ListOf(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String})},
		{Name: "key", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	}, nil))
	for row := range rows {
		check(builder.Field(0).(*array.BinaryDictionaryBuilder).AppendString(fmt.Sprintf("a rather long word, number %d", row)))
		list := builder.Field(1).(*array.ListBuilder)
		list.Append(true)
		check(list.ValueBuilder().(*array.BinaryDictionaryBuilder).AppendString(fmt.Sprint(noise(row, 0))))
		builder.Field(2).(*array.Int64Builder).Append(int64(row / 500))
	}
	want := formattest.Table{Schema: builder.Schema(), Batches: []arrow.RecordBatch{builder.NewRecordBatch()}}
	source := save(t, filepath.Join(t.TempDir(), "in.arrow"), want, rugo.Options{})
	for _, how := range []rugo.Splitting{{Rows: 500}, {Size: 40_000}, {By: []string{"key"}}} {
		how.Dir = t.TempDir()
		var total int64
		for _, part := range must(rugo.Split(t.Context(), source, how, checked(t, rugo.Options{Verify: true}))) {
			size := must(os.Stat(part.Path)).Size()
			if total += size; size > 44_000 {
				t.Errorf("%+v: a part of %d rows has %d bytes", how, part.NumRows, size)
			}
		}
		if whole := must(os.Stat(source)).Size(); total > whole*5/4 {
			t.Errorf("%+v: %d bytes became %d", how, whole, total)
		}
		if err := formattest.Compare(load(t, how.Dir, rugo.Options{}), want); err != nil {
			t.Errorf("%+v: %v", how, err)
		}
	}
}
