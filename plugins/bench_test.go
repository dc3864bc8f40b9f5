//go:build unix

package plugins

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

// BenchmarkStart is what a Go plugin adds to a run: its start, description and end.
func BenchmarkStart(b *testing.B) {
	path := filepath.Join(b.TempDir(), Prefix+"avro")
	build(b, ".", path, "./avro/rugo-format-avro")
	for b.Loop() {
		host, err := Start(b.Context(), path)
		test.Check(b, err)
		host.Close()
	}
}

func benchmarkTable(b *testing.B) formattest.Table {
	generator := formattest.NewGenerator(1)
	generator.Mild = true
	integer, float, text := arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	schema := formattest.SchemaOf(integer, integer, float, float, text, text, arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Boolean)
	columns := generator.Table(schema, 12_000).Batches[0].Columns()
	for i := range columns {
		// A reader's arrays are not slices, as the generator's are.
		var err error
		columns[i], err = column.Concat(memory.NewGoAllocator(), columns[i:i+1])
		test.Check(b, err)
	}
	batch := column.NewBatch(schema, columns, columns[0].Len())
	return formattest.Table{Schema: schema, Batches: slices.Repeat([]arrow.RecordBatch{batch}, 60)}
}

// BenchmarkServed times each format in process and as a plugin: alone, and in a
// conversion whose other end is in process.
func BenchmarkServed(b *testing.B) {
	table, env := benchmarkTable(b), core.Env{Allocator: &column.Recycler{}}.WithDefaults()
	formats := realFormats()
	for _, names := range [][2]string{{"csv", "parquet"}, {"jsonl", "parquet"}, {"parquet", "csv"}, {"mosaic", "csv"}, {"avro", "parquet"}, {"xlsx", "parquet"}} {
		name, otherName := names[0], names[1]
		b.Run(name, func(b *testing.B) {
			r := runs{b, env}
			other := formats[otherName]
			own, others := r.store(formats[name], table), r.store(other, table)
			for i, format := range []core.Format{formats[name], running(b, program(b, name))} {
				timeJob := func(job string, do func(runs)) {
					b.Run(job+[]string{"/in-process", "/plugin"}[i], func(b *testing.B) {
						for b.Loop() {
							do(runs{b, env})
						}
					})
				}
				timeJob("read", func(r runs) { r.convert(format, own, nil) })
				timeJob("write", func(r runs) { r.write(format, io.Discard, table.Schema, batchesOf(table)) })
				timeJob("to-"+otherName, func(r runs) { r.convert(format, own, other) })
				timeJob("from-"+otherName, func(r runs) { r.convert(other, others, format) })
			}
		})
	}
}

type runs struct {
	*testing.B
	env core.Env
}

func batchesOf(table formattest.Table) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for i := 0; i < len(table.Batches) && yield(table.Batches[i], nil); {
			i++
		}
	}
}

func (r runs) store(format core.Format, table formattest.Table) core.Source {
	file, err := os.Create(filepath.Join(r.TempDir(), "table"))
	test.Check(r, err)
	r.Cleanup(func() { file.Close() })
	r.write(format, file, table.Schema, batchesOf(table))
	size, err := file.Seek(0, io.SeekCurrent)
	test.Check(r, err)
	return source.File(file.Name(), file, size)
}

func (r runs) write(format core.Format, sink io.Writer, schema *arrow.Schema, batches iter.Seq2[arrow.RecordBatch, error]) {
	writer, err := format.Create(r.Context(), sink, schema, core.CreateConfig{Env: r.env})
	test.Check(r, err)
	defer writer.Close()
	for batch, err := range batches {
		test.Check(r, err)
		test.Check(r, writer.Write(r.Context(), batch))
	}
	test.Check(r, writer.Finish(r.Context()))
}

// convert drops the rows if to is nil.
func (r runs) convert(from core.Format, src core.Source, to core.Format) {
	file, err := from.Open(r.Context(), src, core.OpenConfig{Env: r.env})
	test.Check(r, err)
	defer file.Close()
	reader, err := file.Scan(r.Context(), core.Scan{Guess: true})
	test.Check(r, err)
	defer reader.Close()
	if to != nil {
		r.write(to, io.Discard, reader.Schema(), core.Batches(r.Context(), reader))
		return
	}
	for _, err := range core.Batches(r.Context(), reader) {
		test.Check(r, err)
	}
}
