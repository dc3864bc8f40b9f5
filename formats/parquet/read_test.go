package parquet

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

func TestConformance(t *testing.T) { formattest.Run(t, Format{}) }

// readChecked reads a whole file, and fails the test if that leaks.
func readChecked(t testing.TB, content []byte, options core.Options) (formattest.Table, error) {
	t.Helper()
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	config := core.OpenConfig{Env: core.Env{Allocator: allocator}, Options: options}
	table, err := formattest.ReadAll(t.Context(), Format{}, content, config, core.Scan{})
	t.Cleanup(func() {
		table.Release()
		allocator.AssertSize(t, 0)
	})
	return table, err
}

func mustRead(t testing.TB, content []byte) formattest.Table {
	t.Helper()
	table, err := readChecked(t, content, nil)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func mustOpen(t testing.TB, content []byte, env core.Env) core.File {
	t.Helper()
	f, err := Format{}.Open(t.Context(), source.Bytes("sample", content), core.OpenConfig{Env: env})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// cellsOf returns one column of the batches as JSON.
func cellsOf(t testing.TB, index int, batches ...arrow.RecordBatch) (cells []string) {
	t.Helper()
	for _, batch := range batches {
		spell, err := text.JSON(batch.Column(index))
		if err != nil {
			t.Fatal(err)
		}
		for row := range int(batch.NumRows()) {
			cells = append(cells, string(spell(nil, row)))
		}
	}
	return cells
}

func publicFile(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(formattest.Shared(t, "parquet-testing/"+name+".parquet"))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func readWithArrow(t testing.TB, content []byte) arrow.Table {
	t.Helper()
	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(content), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func writeWithArrow(t testing.TB, table formattest.Table, properties ...pq.WriterProperty) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := pqarrow.NewFileWriter(table.Schema, &out, pq.NewWriterProperties(properties...), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	for _, batch := range table.Batches {
		if err != nil {
			break
		}
		// Concat drops the offsets and hidden values that the library trips over.
		columns := make([]arrow.Array, batch.NumCols())
		for i := range columns {
			columns[i], _ = arrays.Concat(memory.DefaultAllocator, batch.Columns()[i:i+1])
		}
		err = w.Write(array.NewRecordBatch(table.Schema, columns, batch.NumRows()))
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func identities(columns ...arrow.Array) (keys []string) {
	for _, values := range columns {
		identity := arrays.Identity(values.Data())
		for row := range values.Len() {
			keys = append(keys, string(identity(nil, row)))
		}
	}
	return keys
}

// awkwardFiles are those that arrow-go refuses or misreads, with the start of one
// column as their publishers describe it.
var awkwardFiles = map[string]struct {
	column, rows int
	start        string
}{
	"hadoop_lz4_compressed":             {2, 4, `42.0 7.7 42.125 7.7`},
	"non_hadoop_lz4_compressed":         {2, 4, `42.0 7.7 42.125 7.7`},
	"hadoop_lz4_compressed_larger":      {0, 10000, `"c7ce6bef-d5b0-4863-b199-8ea8c7fb117b"`},
	"datapage_v2_empty_datapage.snappy": {0, 1, `null`},
	"old_list_structure":                {0, 1, `[[1,2],[3,4]]`},
	"incorrect_map_schema":              {0, 1, `{"parent":"another","name":"report"}`},
	"map_no_value":                      {1, 3, `[1,2,3] [4,5,6] [7,8,9]`},
	"repeated_no_annotation":            {0, 6, `1 2 3 4 5 6`},
	"int96_from_spark": {0, 6, `"2024-01-01T20:34:56.123456Z" "2024-01-01T01:00:00Z" "9999-12-31T03:00:00Z" ` +
		`"2024-12-30T23:00:00Z" null "+290000-12-30T23:00:00Z"`},
}

func TestPublicFiles(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(formattest.Shared(t, "parquet-testing"), "*.parquet"))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".parquet")
		if name == "large_string_map.brotli" { // It takes gigabytes.
			continue
		}
		t.Run(name, func(t *testing.T) {
			content := publicFile(t, name)
			got, err := readChecked(t, content, nil)
			if strings.Contains(name, "corrupt-checksum") {
				wantError(t, err, "checksum is wrong")
				return
			} else if err != nil {
				t.Fatal(err)
			}
			if want, ok := awkwardFiles[name]; ok {
				cells := cellsOf(t, want.column, got.Batches...)
				if all := strings.Join(cells, " "); len(cells) != want.rows || !strings.HasPrefix(all, want.start) {
					t.Errorf("got %d rows, %.200s; want %v", len(cells), all, want)
				}
				return
			}
			want := readWithArrow(t, content)
			for i := range int(want.NumCols()) {
				var arrays []arrow.Array
				for _, batch := range got.Batches {
					arrays = append(arrays, batch.Column(i))
				}
				if !slices.Equal(identities(arrays...), identities(want.Column(i).Data().Chunks()...)) {
					t.Errorf("column %s: got %.300s, want %.300s", got.Schema.Field(i), fmt.Sprint(arrays), fmt.Sprint(want.Column(i).Data().Chunks()))
				}
			}
		})
	}
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func typesNamed(t testing.TB, names ...string) (types []arrow.DataType) {
	t.Helper()
	for _, name := range names {
		parsed, err := text.ParseType(name)
		if err != nil {
			t.Fatal(err)
		}
		types = append(types, parsed)
	}
	return types
}

func TestEveryEncodingOfAnotherWriter(t *testing.T) {
	fixed := &arrow.FixedSizeBinaryType{ByteWidth: 5}
	every := append(typesNamed(t, "bool", "int8", "uint16", "int32", "uint64", "float16", "float32", "float64", "varchar", "binary",
		"date", "time[us]", "timestamp[ns, UTC]", "decimal(9,2)", "decimal(38,4)", "list<list<varchar>>",
		"struct<a: bool, b: list<struct<c: int64, d: varchar>>>", "map<varchar, list<int32>>"),
		fixed, &arrow.Decimal256Type{Precision: 60, Scale: 2})
	for name, c := range map[string]struct {
		encoding pq.Encoding
		types    []arrow.DataType
	}{
		"dictionary": {pq.Encodings.RLEDict, every},
		"plain":      {pq.Encodings.Plain, every},
		"rle":        {pq.Encodings.RLE, typesNamed(t, "bool", "list<bool>")},
		"delta":      {pq.Encodings.DeltaBinaryPacked, typesNamed(t, "int16", "int32", "int64", "list<uint64>")},
		"lengths":    {pq.Encodings.DeltaLengthByteArray, typesNamed(t, "varchar", "list<binary>")},
		"prefixes":   {pq.Encodings.DeltaByteArray, typesNamed(t, "varchar", "list<binary>")},
		"split":      {pq.Encodings.ByteStreamSplit, append(typesNamed(t, "float16", "float32", "float64", "int32", "decimal(38,4)"), fixed)},
	} {
		want := formattest.NewGenerator(1).Table(formattest.SchemaOf(c.types...), 700, 1, 67)
		for _, version := range []pq.DataPageVersion{pq.DataPageV1, pq.DataPageV2} {
			t.Run(fmt.Sprint(name, version), func(t *testing.T) {
				properties := []pq.WriterProperty{
					pq.WithDataPageVersion(version), pq.WithCompression(compress.Codecs.Snappy),
					pq.WithDataPageSize(900), pq.WithBatchSize(150), pq.WithDictionaryPageSizeLimit(2000),
				}
				if c.encoding != pq.Encodings.RLEDict {
					properties = append(properties, pq.WithDictionaryDefault(false), pq.WithEncoding(c.encoding))
				}
				content := writeWithArrow(t, want, properties...)
				// A small limit makes the reader stop and resume within pages.
				for _, limit := range []int64{0, 3} {
					got, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{Limit: limit})
					if err == nil {
						err = formattest.Compare(got, want)
					}
					if err != nil {
						t.Errorf("limit %d: %v", limit, err)
					}
				}
			})
		}
	}
}

// BenchmarkRead reads each Parquet file in the folder that RUGO_BENCH_DATA names.
func BenchmarkRead(b *testing.B) {
	folder := os.Getenv("RUGO_BENCH_DATA")
	if folder == "" {
		b.Skip("RUGO_BENCH_DATA is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(folder, "*.parquet"))
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			content, err := os.ReadFile(path)
			if err != nil {
				b.Fatal(err)
			}
			b.SetBytes(int64(len(content)))
			env := core.Env{Allocator: new(column.Recycler)}
			for b.Loop() {
				if _, err := drain(b, mustOpen(b, content, env), func(arrow.RecordBatch) {}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// drain scans a file without keeping its batches.
func drain(t testing.TB, f core.File, visit func(arrow.RecordBatch)) (rows int64, _ error) {
	reader, err := f.Scan(t.Context(), core.Scan{})
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for batch, err := range core.Batches(t.Context(), reader) {
		if err != nil {
			return rows, err
		}
		visit(batch)
		rows += batch.NumRows()
	}
	return rows, nil
}
