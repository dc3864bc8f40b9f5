//go:build unix

package plugins

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

// BenchmarkStart is what a Go plugin adds to a run: its start, description and end.
func BenchmarkStart(b *testing.B) {
	path := program(b, "avro")
	for b.Loop() {
		host, err := Start(b.Context(), path)
		test.Check(b, err)
		host.Close()
	}
}

func benchmarkTable() formattest.Table {
	generator := formattest.NewGenerator(1)
	generator.Mild = true
	integer, float, text := arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	schema := formattest.SchemaOf(integer, integer, float, float, text, text, arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Boolean)
	table := generator.Table(schema, 12_000)
	table.Batches = slices.Repeat(table.Batches, 60)
	return table
}

// BenchmarkServed has each format read and write alone, in process and as a plugin.
func BenchmarkServed(b *testing.B) {
	table, env := benchmarkTable(), core.Env{Allocator: &column.Recycler{}}.WithDefaults()
	for _, name := range []string{"csv", "jsonl", "parquet", "mosaic", "avro", "xlsx"} {
		b.Run(name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "table")
			file, err := os.Create(path)
			test.Check(b, err)
			defer file.Close()
			writeTable(b, realFormats()[name], file, table, env)
			size, err := file.Seek(0, io.SeekCurrent)
			test.Check(b, err)

			for i, format := range []core.Format{realFormats()[name], running(b, program(b, name))} {
				where := []string{"in-process", "plugin"}[i]
				b.Run("read/"+where, func(b *testing.B) {
					for b.Loop() {
						readTable(b, format, source.File(path, file, size), env)
					}
				})
				b.Run("write/"+where, func(b *testing.B) {
					for b.Loop() {
						writeTable(b, format, io.Discard, table, env)
					}
				})
			}
		})
	}
}

func writeTable(b *testing.B, format core.Format, sink io.Writer, table formattest.Table, env core.Env) {
	writer, err := format.Create(b.Context(), sink, table.Schema, core.CreateConfig{Env: env})
	test.Check(b, err)
	defer writer.Close()
	for _, batch := range table.Batches {
		test.Check(b, writer.Write(b.Context(), batch))
	}
	test.Check(b, writer.Finish(b.Context()))
}

func readTable(b *testing.B, format core.Format, src core.Source, env core.Env) {
	file, err := format.Open(b.Context(), src, core.OpenConfig{Env: env})
	test.Check(b, err)
	defer file.Close()
	reader, err := file.Scan(b.Context(), core.Scan{Guess: true})
	test.Check(b, err)
	defer reader.Close()
	for _, err := range core.Batches(b.Context(), reader) {
		test.Check(b, err)
	}
}
