package formattest_test

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	ipc "github.com/rugo/rugo/formats/arrow"
	"github.com/rugo/rugo/formats/csv"
)

// faulty is a sound format with one fault put in.
type faulty struct {
	ipc.Format
	sink  func(io.Writer) io.Writer
	batch func(arrow.RecordBatch) arrow.RecordBatch
	scan  func(core.Scan) core.Scan
}

func (f faulty) Create(ctx context.Context, sink io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	if f.sink != nil {
		sink = f.sink(sink)
	}
	writer, err := f.Format.Create(ctx, sink, schema, config)
	if err != nil || f.batch == nil {
		return writer, err
	}
	return faultyWriter{writer, f.batch}, nil
}

func (f faulty) Open(ctx context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	file, err := f.Format.Open(ctx, src, config)
	if err != nil || f.scan == nil {
		return file, err
	}
	return faultyFile{file, f.scan}, nil
}

type faultyWriter struct {
	core.Writer
	change func(arrow.RecordBatch) arrow.RecordBatch
}

func (w faultyWriter) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.Writer.Write(ctx, w.change(batch))
}

type faultyFile struct {
	core.File
	change func(core.Scan) core.Scan
}

func (f faultyFile) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	return f.File.Scan(ctx, f.change(scan))
}

type errorDropper struct{ io.Writer }

func (w errorDropper) Write(bytes []byte) (int, error) {
	_, _ = w.Writer.Write(bytes)
	return len(bytes), nil
}

func TestTheSuiteFindsFaults(t *testing.T) {
	for _, test := range []struct {
		name, want string
		format     faulty
	}{
		{"flush", "column", faulty{batch: func(b arrow.RecordBatch) arrow.RecordBatch { return b.NewSlice(min(1, b.NumRows()), b.NumRows()) }}},
		{"flush", "never released", faulty{batch: func(b arrow.RecordBatch) arrow.RecordBatch { b.Retain(); return b }}},
		{"flush", "internal error", faulty{batch: func(arrow.RecordBatch) arrow.RecordBatch { panic("fault") }}},
		{"a failing sink", "came back as <nil>", faulty{sink: func(w io.Writer) io.Writer { return errorDropper{w} }}},
		{"projection", "columns [", faulty{scan: func(s core.Scan) core.Scan { s.Columns = nil; return s }}},
		{"row groups", "scanning row groups", faulty{scan: func(s core.Scan) core.Scan { s.RowGroups = nil; return s }}},
	} {
		cases := formattest.Suite{Format: test.format}.Cases()
		one := cases[slices.IndexFunc(cases, func(one formattest.Case) bool { return one.Name == test.name })]
		if err := one.Run(t.Context()); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want an error with %q", test.name, err, test.want)
		}
	}
}

// deaf infers, and takes no notice of a scan's evidence.
type deaf struct{ csv.Format }

func (d deaf) Open(ctx context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	file, err := d.Format.Open(ctx, src, config)
	if err != nil {
		return nil, err
	}
	return faultyFile{file, func(s core.Scan) core.Scan { s.Evidence = nil; return s }}, nil
}

func TestTheSuiteFindsIgnoredEvidence(t *testing.T) {
	cases := formattest.Suite{Format: deaf{}}.Cases()
	one := cases[slices.IndexFunc(cases, func(one formattest.Case) bool { return one.Name == "foreign evidence" })]
	if err := one.Run(t.Context()); err == nil || !strings.Contains(err.Error(), `want "key" of int8`) {
		t.Errorf("got %v, want an error about the key's type", err)
	}
}

func floats(batches ...[]float64) formattest.Table {
	table := formattest.Table{Schema: formattest.SchemaOf(arrow.PrimitiveTypes.Float64)}
	builder := array.NewRecordBuilder(memory.NewGoAllocator(), table.Schema)
	for _, values := range batches {
		builder.Field(0).(*array.Float64Builder).AppendValues(values, nil)
		table.Batches = append(table.Batches, builder.NewRecordBatch())
	}
	return table
}

func TestCompareSeesBitsButNotBatches(t *testing.T) {
	want := floats([]float64{1, math.NaN(), 0})
	if err := formattest.Compare(floats([]float64{1}, nil, []float64{math.NaN(), 0}), want); err != nil {
		t.Error(err)
	}
	if err := formattest.Compare(floats([]float64{1, math.NaN(), math.Copysign(0, -1)}), want); err == nil || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("got %v, want a difference in row 2", err)
	}
	if formattest.Compare(floats([]float64{1}), want) == nil {
		t.Error("missing rows went unseen")
	}
}
