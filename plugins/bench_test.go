//go:build unix

package plugins

import (
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays"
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
	if folder := os.Getenv("RUGO_BENCH_DATA"); folder != "" {
		content, err := os.ReadFile(filepath.Join(folder, "orders.parquet"))
		test.Check(b, err)
		table, err := formattest.ReadAll(b.Context(), realFormats()["parquet"], content, core.OpenConfig{}, core.Scan{})
		test.Check(b, err)
		return table.Slice(0, min(table.NumRows(), 1_000_000))
	}
	generator := formattest.NewGenerator(1)
	generator.Mild = true
	integer, float, text := arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String
	schema := formattest.SchemaOf(integer, integer, float, float, text, text, arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Boolean)
	columns := generator.Table(schema, 12_000).Batches[0].Columns()
	for i := range columns {
		// A reader's arrays are not slices, as the generator's are.
		var err error
		columns[i], err = arrays.Concat(memory.NewGoAllocator(), columns[i:i+1])
		test.Check(b, err)
	}
	batch := column.NewBatch(schema, columns, columns[0].Len())
	return formattest.Table{Schema: schema, Batches: slices.Repeat([]arrow.RecordBatch{batch}, 60)}
}

// BenchmarkServed reports each format's speed as a plugin, as a share of its speed
// in process: alone, and in a conversion whose other end is in process. The rows
// are made up, or are the first million of $RUGO_BENCH_DATA/orders.parquet.
func BenchmarkServed(b *testing.B) {
	table, env := benchmarkTable(b), core.Env{Allocator: &column.Recycler{}}.WithDefaults()
	formats := realFormats()
	for _, names := range [][2]string{{"csv", "parquet"}, {"jsonl", "parquet"}, {"parquet", "csv"}, {"mosaic", "csv"}} {
		name, otherName := names[0], names[1]
		b.Run(name, func(b *testing.B) {
			r, other, served := runs{b, env}, formats[otherName], running(b, program(b, name))
			own, others := r.store(formats[name], table), r.store(other, table)
			compare := func(job string, do func(runs, core.Format)) {
				b.Run(job, func(b *testing.B) { runs{b, env}.compare(formats[name], served, do) })
			}
			compare("read", func(r runs, f core.Format) { r.convert(f, own, nil) })
			compare("write", func(r runs, f core.Format) { r.write(f, io.Discard, table.Schema, batchesOf(table)) })
			compare("to-"+otherName, func(r runs, f core.Format) { r.convert(f, own, other) })
			compare("from-"+otherName, func(r runs, f core.Format) { r.convert(other, others, f) })
		})
	}
}

// compare takes turns, so that both formats meet the same noise, and keeps the best of each.
func (r runs) compare(inProcess, served core.Format, do func(runs, core.Format)) {
	var seconds [2][]float64
	for r.Loop() {
		for i, format := range []core.Format{inProcess, served} {
			start := time.Now()
			do(r, format)
			seconds[i] = append(seconds[i], time.Since(start).Seconds())
		}
	}
	r.ReportMetric(slices.Min(seconds[1])*1e9, "ns/op")
	r.ReportMetric(slices.Min(seconds[0])/slices.Min(seconds[1]), "of-in-process")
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
