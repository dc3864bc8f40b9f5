package mosaic

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// checkedEnv fails the test if anything is left allocated at its end.
func checkedEnv(t testing.TB) core.Env {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	t.Cleanup(func() { allocator.AssertSize(t, 0) })
	return core.Env{Allocator: allocator}
}

func open(t testing.TB, content []byte) *File {
	t.Helper()
	f, err := Open(source.Bytes("t.mosaic", content), core.OpenConfig{Env: checkedEnv(t)})
	must(t, err)
	return f
}

func readAll(t testing.TB, content []byte) (formattest.Table, error) {
	table, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{Env: checkedEnv(t)}, core.Scan{})
	t.Cleanup(table.Release)
	return table, err
}

func mustHold(t testing.TB, content []byte, want formattest.Table) formattest.Table {
	t.Helper()
	got, err := readAll(t, content)
	must(t, err)
	must(t, formattest.Compare(got, want))
	return got
}

func write(t testing.TB, table formattest.Table, options core.Options) []byte {
	t.Helper()
	content, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Env: checkedEnv(t), Options: options})
	must(t, err)
	return content
}

// writeGroups makes a row group of each batch.
func writeGroups(t testing.TB, table formattest.Table, options core.Options) []byte {
	var file bytes.Buffer
	w, err := Format{}.Create(t.Context(), &file, table.Schema, core.CreateConfig{Env: checkedEnv(t), Options: options})
	must(t, err)
	defer w.Close()
	for _, batch := range table.Batches {
		must(t, errors.Join(w.Write(t.Context(), batch), w.Flush(t.Context())))
	}
	must(t, w.Finish(t.Context()))
	return file.Bytes()
}

// tableOf names its columns c0, c1 and so on.
func tableOf(columns ...arrow.Array) formattest.Table {
	types := make([]arrow.DataType, len(columns))
	for i, values := range columns {
		types[i] = values.DataType()
	}
	schema := formattest.SchemaOf(types...)
	return formattest.Table{Schema: schema, Batches: []arrow.RecordBatch{array.NewRecordBatch(schema, columns, int64(columns[0].Len()))}}
}

func integers(rows int, value func(row int) int) arrow.Array {
	b := array.NewInt64Builder(memory.DefaultAllocator)
	for row := range rows {
		b.Append(int64(value(row)))
	}
	return b.NewArray()
}

func texts(rows int, value func(row int) string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range rows {
		b.Append(value(row))
	}
	return b.NewArray()
}

func TestConformance(t *testing.T) { formattest.Run(t, Format{}) }

func TestEveryEncodingHoldsEveryTypeAcrossBatches(t *testing.T) {
	generator, random := formattest.NewGenerator(1), rand.New(rand.NewPCG(1, 1))
	schema := formattest.SchemaOf(formattest.HeldTypes(heldTypes())...)
	for _, distinct := range []int{1, 5, 400} {
		few, table := generator.Table(schema, distinct).Batches[0], formattest.Table{Schema: schema}
		for _, rows := range []int{3, 1100, 1, 1301} {
			picks := make([]int32, rows)
			for i := range picks {
				picks[i] = int32(random.IntN(distinct))
			}
			columns := make([]arrow.Array, schema.NumFields())
			for i := range columns {
				var err error
				columns[i], err = arrays.Take(memory.DefaultAllocator, few.Column(i), picks)
				must(t, err)
			}
			table.Batches = append(table.Batches, column.NewBatch(schema, columns, rows))
		}
		for _, options := range []core.Options{
			{"buckets": {"2"}, "page-threshold": {"1"}},
			{"buckets": {"3"}, "compression": {"none"}, "dictionary-entries": {"4"}, "row-group-size": {"2100"}},
		} {
			content := write(t, table, options)
			// A limit moves the start of later batches off every boundary.
			got, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{Env: checkedEnv(t)}, core.Scan{Limit: 2053})
			must(t, err)
			must(t, formattest.Compare(got, table))
			got.Release()
		}
	}
}

func TestLargeDictionariesAreKeptOnlyWhereTheyPay(t *testing.T) {
	const rows = 60_000
	random := rand.New(rand.NewPCG(2, 2))
	table := tableOf(
		integers(rows, func(int) int { return random.IntN(5000) }),
		texts(rows, func(int) string { return fmt.Sprint("customer ", random.IntN(5000)) }),
		integers(rows, func(int) int { return random.IntN(1 << 20) }),
		integers(rows, func(row int) int { return row / 8 }),
	)
	content := write(t, table, nil)
	mustHold(t, content, table)
	pages, err := open(t, content).Pages(0, nil)
	must(t, err)
	for i, want := range []string{"dict", "dict", "plain", "plain"} {
		if pages[i].Encoding != want {
			t.Errorf("%s is %s, want %s", pages[i].Column, pages[i].Encoding, want)
		}
	}
	if small := write(t, table, core.Options{"dictionary-entries": {"255"}}); len(content) >= len(small) {
		t.Errorf("%d bytes, but %d with small dictionaries", len(content), len(small))
	}
}

func TestWhichColumnsGetStatistics(t *testing.T) {
	narrow := tableOf(integers(3, func(row int) int { return row }), texts(3, func(int) string { return strings.Repeat("long", 50) }))
	wide := formattest.NewGenerator(1).Table(int64Schema(defaultStatsColumns+1), 2)
	for _, c := range []struct {
		table formattest.Table
		stats []string
		want  string
	}{
		{narrow, nil, "c0"}, {narrow, []string{"none"}, ""}, {narrow, []string{"c1, c0"}, "c0c1"},
		{wide, nil, ""}, {wide, []string{"c7", "c9"}, "c7c9"},
	} {
		stats, err := open(t, write(t, c.table, core.Options{"stats": c.stats})).Stats(0)
		must(t, err)
		got := ""
		for _, s := range stats {
			got += s.Column
		}
		if got != c.want {
			t.Errorf("--stats %q gave %q, want %q", c.stats, got, c.want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	schema := formattest.SchemaOf(arrow.BinaryTypes.Binary)
	for _, option := range []string{"stats=c0", "stats=c1", "buckets=0", "row-group-size=-1", "level=23", "compression=snappy"} {
		name, value, _ := strings.Cut(option, "=")
		_, err := Format{}.Create(t.Context(), io.Discard, schema, core.CreateConfig{Options: core.Options{name: {value}}})
		if bad, ok := errors.AsType[*core.OptionError](err); !ok || bad.Name != name {
			t.Errorf("%s: %v", option, err)
		}
	}
}

func TestInvalidUTF8IsNotWritten(t *testing.T) {
	for _, entries := range []string{"1", "9"} {
		halves := tableOf(texts(3, func(row int) string { return []string{"a", "\xc3", "\xa9"}[row] }))
		config := core.CreateConfig{Env: checkedEnv(t), Options: core.Options{"dictionary-entries": {entries}}}
		if _, err := formattest.WriteAll(t.Context(), Format{}, halves, config); !errors.Is(err, errNotUTF8) {
			t.Errorf("%s entries: %v", entries, err)
		}
	}
}

func int64Schema(columns int) *arrow.Schema {
	types := make([]arrow.DataType, columns)
	for i := range types {
		types[i] = arrow.PrimitiveTypes.Int64
	}
	return formattest.SchemaOf(types...)
}

func TestTwoOfTenThousandColumnsCostOnlyTheirBuckets(t *testing.T) {
	table := formattest.NewGenerator(3).Table(int64Schema(10_000), 4)
	names := []string{"c9876", "c12"}
	for _, threshold := range []string{"32KiB", "1"} {
		src := &formattest.CountingSource{Source: source.Bytes("wide.mosaic", write(t, table, core.Options{"page-threshold": {threshold}}))}
		f, err := Open(src, core.OpenConfig{})
		must(t, err)
		pages, err := f.Pages(0, names)
		must(t, err)
		want := 0
		for _, p := range pages {
			if b := f.Buckets(0)[p.Bucket]; b.Kind == "paged" {
				want += 4*len(b.Columns) + p.SlotSize
			} else {
				want += b.Size
			}
		}
		src.Bytes.Store(0)
		r, err := f.Scan(t.Context(), core.Scan{Columns: names})
		must(t, err)
		batch, err := r.Read(t.Context())
		must(t, errors.Join(err, r.Close()))
		must(t, formattest.Compare(formattest.Table{Schema: r.Schema(), Batches: []arrow.RecordBatch{batch}}, table.Select(9876, 12)))
		if got := src.Bytes.Load(); got != int64(want) || got > src.KnownSize()/40 {
			t.Errorf("threshold %s: read %d of %d bytes, want %d", threshold, got, src.KnownSize(), want)
		}
	}
}

func TestBatchesStaySmallInALargeUnevenRowGroup(t *testing.T) {
	const rows = 200_000
	large := strings.Repeat("x", 100_000)
	table := tableOf(integers(rows, func(row int) int { return row }), texts(rows, func(row int) string {
		if row >= 150_000 && row < 150_100 {
			return large
		}
		return ""
	}))
	content := write(t, table, core.Options{"row-group-size": {fmt.Sprint(rows)}})
	if groups := open(t, content).NumRowGroups(); groups != 1 {
		t.Fatalf("%d row groups", groups)
	}
	for _, batch := range mustHold(t, content, table).Batches {
		if size := column.BatchSize(batch); size > 2*int64(core.BatchBytes(2)) {
			t.Errorf("a batch of %d bytes", size)
		}
	}
}

func TestRowGroupsEndBeforeTheyFillMemory(t *testing.T) {
	filler := strings.Repeat("x", 10_000)
	table := tableOf(texts(3000, func(row int) string { return fmt.Sprint(row, filler) }))
	f := open(t, write(t, table, nil))
	for group := range f.NumRowGroups() {
		if bytes := f.Rows(group) * len(filler); bytes > 20<<20 {
			t.Errorf("row group %d holds %d bytes", group, bytes)
		}
	}
}

// Paimon decodes a row group into arrays with 32-bit offsets, however small it is when stored.
func TestRowGroupsEndBeforeAConstantDecodesToTooMuch(t *testing.T) {
	value := strings.Repeat("x", 1<<20)
	table := tableOf(texts(1, func(int) string { return value }))
	table.Batches = slices.Repeat(table.Batches, 300)
	f := open(t, write(t, table, core.Options{"row-group-size": {"1000"}}))
	if f.NumRowGroups() != 2 || f.Rows(0)*len(value) > maxPieceBytes/2 {
		t.Errorf("%d row groups, the first of %d rows", f.NumRowGroups(), f.Rows(0))
	}
}

func TestOriginalSchemaIsStoredOnlyWhenLowered(t *testing.T) {
	if f := open(t, write(t, tableOf(integers(1, func(int) int { return 1 })), nil)); f.schema.original != nil {
		t.Error("a table of held types has a tail")
	}
	b := array.NewUint32Builder(memory.DefaultAllocator)
	b.AppendValues([]uint32{7, math.MaxUint32, 9}, nil)
	table := tableOf(b.NewArray())
	content := write(t, table, nil)
	mustHold(t, content, table)

	groups, err := open(t, content).RowGroups(t.Context(), nil)
	must(t, err)
	if bounds, ok := groups[0].Chunks[0].Bounds.(*array.Uint32); !ok || bounds.Value(0) != 7 || bounds.Value(1) != math.MaxUint32 {
		t.Errorf("the bounds are %v", groups[0].Chunks[0].Bounds)
	}
	stored, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{Options: core.Options{"stored": {"true"}}}, core.Scan{})
	must(t, err)
	must(t, formattest.Compare(stored, tableOf(integers(3, func(row int) int { return []int{7, math.MaxUint32, 9}[row] }))))
}

func TestViews(t *testing.T) {
	f := open(t, golden{Name: "example"}.file(t))
	for name, want := range map[string]string{
		"meta":        "0 200 id 0 0 199;",
		"footer":      "magic MOSA;version 1;buckets 4;row_groups 1;compression zstd;lowered false;",
		"buckets":     "0 0 paged 373 (null) 0 flag, id;0 1 paged 32 (null) 373 kind;",
		"pages":       "0 id 0 plain 349;0 kind 1 dict 28;",
		"dictionary":  "0 kind 0 a;0 kind 1 b;0 kind 2 c;",
		"column-size": "id 349 false;kind 28 false;",
	} {
		table, err := f.View(t.Context(), name, []string{"kind", "id"})
		must(t, err)
		got := ""
		for row := range int(table.NumRows()) {
			var cells []string
			for _, values := range table.Columns() {
				cells = append(cells, values.ValueStr(row))
			}
			got += strings.Join(cells, " ") + ";"
		}
		if got != want {
			t.Errorf("%s is\n%s, want\n%s", name, got, want)
		}
	}
}
