package rugo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core/formattest"
)

// checked gives options under which a leak of Arrow memory fails the test.
func checked(t *testing.T, options rugo.Options) rugo.Options {
	t.Helper()
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { allocator.AssertSize(t, 0) })
	options.Allocator = allocator
	return options
}

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(os.WriteFile(path, []byte(content), 0o644))
	return path
}

func save(t *testing.T, path string, table formattest.Table, options rugo.Options) string {
	t.Helper()
	w := must(rugo.Create(t.Context(), path, table.Schema, options))
	defer w.Close()
	for _, batch := range table.Batches {
		check(w.Write(t.Context(), batch))
	}
	check(w.Finish(t.Context()))
	return path
}

func load(t *testing.T, path string, options rugo.Options) formattest.Table {
	t.Helper()
	return must(tryLoad(t, path, options))
}

// numbered returns a table of int64 columns, whose cells a function gives.
func numbered(rows int, names []string, cell func(row, column int) int64) formattest.Table {
	var (
		fields  []arrow.Field
		columns []arrow.Array
	)
	for column, name := range names {
		builder := array.NewInt64Builder(memory.NewGoAllocator())
		for row := range rows {
			builder.Append(cell(row, column))
		}
		fields = append(fields, arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true})
		columns = append(columns, builder.NewArray())
	}
	schema := arrow.NewSchema(fields, nil)
	return formattest.Table{Schema: schema, Batches: []arrow.RecordBatch{array.NewRecordBatch(schema, columns, int64(rows))}}
}

// noise does not compress.
func noise(row, column int) int64 {
	x := uint64(row*31+column+1) * 0x9e3779b97f4a7c15
	return int64((x ^ x>>29) * 0xbf58476d1ce4e5b9)
}

func filesIn(dir string) (names []string) {
	for _, entry := range must(os.ReadDir(dir)) {
		names = append(names, entry.Name())
	}
	return names
}
