package arrow

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func compressed(name string) core.Options { return core.Options{"compression": {name}} }

func write(t testing.TB, format Format, table formattest.Table, compression string) ([]byte, error) {
	return formattest.WriteAll(t.Context(), format, table, core.CreateConfig{Options: compressed(compression)})
}

func read(t testing.TB, content []byte) (formattest.Table, error) {
	return formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{})
}

func wantTable(t *testing.T, content []byte, want formattest.Table) {
	t.Helper()
	got, err := read(t, content)
	if err == nil {
		err = formattest.Compare(got, want)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestConformance(t *testing.T) {
	t.Run("file", func(t *testing.T) { formattest.Run(t, Format{}) })
	t.Run("stream with zstd", func(t *testing.T) {
		formattest.RunSuite(t, formattest.Suite{Format: Format{Stream: true}, WriteOptions: compressed("zstd")})
	})
	t.Run("file with lz4", func(t *testing.T) {
		formattest.RunSuite(t, formattest.Suite{Format: Format{}, WriteOptions: compressed("lz4")})
	})
}

func dictionaryOf(values arrow.DataType) *arrow.DictionaryType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values}
}

// everyType leaves out the extensions, which arrow-go would read as their storage.
func everyType(sizes ...int) formattest.Table {
	types := slices.DeleteFunc(formattest.Types(), func(t arrow.DataType) bool { return t.ID() == arrow.EXTENSION })
	types = append(types, dictionaryOf(arrow.ListOf(dictionaryOf(arrow.BinaryTypes.String))))
	return formattest.NewGenerator(1).Table(formattest.SchemaOf(types...), sizes...)
}

func TestArrowGoReadsWhatWeWrite(t *testing.T) {
	want := everyType(30, 1, 20)
	for _, compression := range compressionNames {
		file := must(ipc.NewFileReader(bytes.NewReader(must(write(t, Format{}, want, compression)))))
		stream := must(ipc.NewReader(bytes.NewReader(must(write(t, Format{Stream: true}, want, compression)))))
		for _, read := range []func() (arrow.RecordBatch, error){file.Read, stream.Read} {
			got := formattest.Table{Schema: file.Schema()}
			for range want.Batches {
				batch := must(read())
				batch.Retain()
				got.Batches = append(got.Batches, batch)
			}
			if err := formattest.Compare(got, want); err != nil {
				t.Errorf("%s: %v", compression, err)
			}
		}
	}
}

func TestDictionaryDeltas(t *testing.T) {
	schema := formattest.SchemaOf(dictionaryOf(arrow.BinaryTypes.String))
	builder := array.NewRecordBuilder(memory.NewGoAllocator(), schema)
	var stream bytes.Buffer
	writer, want := ipc.NewWriter(&stream, ipc.WithSchema(schema), ipc.WithDictionaryDeltas(true)), formattest.Table{Schema: schema}
	for _, word := range []string{"a", "b", "a", "c"} {
		must(0, builder.Field(0).AppendValueFromString(word))
		want.Batches = append(want.Batches, builder.NewRecordBatch())
		must(0, writer.Write(want.Batches[len(want.Batches)-1]))
	}
	must(0, writer.Close())
	wantTable(t, stream.Bytes(), want)
}

func TestOnlyAStreamHoldsDictionariesThatCannotMerge(t *testing.T) {
	ordered := dictionaryOf(arrow.PrimitiveTypes.Uint8)
	ordered.Ordered = true
	for _, dataType := range []arrow.DataType{dictionaryOf(arrow.PrimitiveTypes.Int64), ordered} {
		table := formattest.NewGenerator(1).Table(formattest.SchemaOf(dataType), slices.Repeat([]int{20}, 100)...)
		if _, err := write(t, Format{}, table, "none"); err == nil || !strings.Contains(err.Error(), `column "c0"`) {
			t.Errorf("%s: got %v, want an error that names the column", dataType, err)
		}
		wantTable(t, must(write(t, Format{Stream: true}, table, "none")), table)
	}
}

func TestNesting(t *testing.T) {
	nested := func(depth int) formattest.Table {
		values := column.NewData(arrow.Null, 1, 1, []*memory.Buffer{nil})
		for range depth {
			offsets := arrays.Copy(memory.NewGoAllocator(), []int32{0, 1})
			values = column.NewData(arrow.ListOf(values.DataType()), 1, 0, []*memory.Buffer{nil, offsets}, values)
		}
		schema := formattest.SchemaOf(values.DataType())
		return formattest.Table{Schema: schema, Batches: []arrow.RecordBatch{column.NewBatch(schema, []arrow.Array{column.NewArray(values)}, 1)}}
	}
	wantTable(t, must(write(t, Format{}, nested(core.MaxDepth), "none")), nested(core.MaxDepth))
	if _, err := write(t, Format{}, nested(core.MaxDepth+1), "none"); !errors.Is(err, core.ErrLimit) {
		t.Errorf("got %v, want the limit", err)
	}
}

func TestHugeBatchesAreReadInPieces(t *testing.T) {
	want := formattest.NewGenerator(1).Table(formattest.SchemaOf(arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView), 100_000)
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(want.Schema))
	must(0, errors.Join(writer.Write(want.Batches[0]), writer.Close()))
	wantTable(t, stream.Bytes(), want)
	for _, content := range [][]byte{stream.Bytes(), must(write(t, Format{}, must(read(t, stream.Bytes())), "none"))} {
		if batches := len(must(read(t, content)).Batches); batches < 3 || batches > 10 {
			t.Errorf("%d bytes came in %d batches", len(content), batches)
		}
	}
}

func TestEveryCutIsAnError(t *testing.T) {
	table := formattest.NewGenerator(1).Table(formattest.SchemaOf(dictionaryOf(arrow.PrimitiveTypes.Int32)), 3, 2)
	for _, format := range []Format{{}, {Stream: true}} {
		content := must(write(t, format, table, "none"))
		for size := range content {
			if _, err := read(t, content[:size]); err == nil || !strings.HasPrefix(err.Error(), "sample") {
				t.Fatalf("%+v cut to %d bytes: got %v, want an error that names the file", format, size, err)
			}
		}
		if _, err := read(t, slices.Concat(content, content)); format.Stream && err == nil {
			t.Error("a second stream was ignored")
		}
	}
}

// survive reads damaged content, which must give an error or rows that can be written.
func survive(t *testing.T, content []byte) error {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	file, err := Format{}.Open(t.Context(), source.Bytes("sample", content), core.OpenConfig{Env: core.Env{Allocator: allocator}})
	if err != nil {
		return nil
	}
	reader, err := file.Scan(t.Context(), core.Scan{})
	if err != nil {
		return nil
	}
	defer reader.Close()
	batch, err := reader.Read(t.Context())
	if _, panicked := errors.AsType[*pipeline.PanicError](err); panicked {
		return err
	} else if err != nil {
		return nil
	}
	defer batch.Release()
	_, err = write(t, Format{Stream: true}, formattest.Table{Schema: batch.Schema(), Batches: []arrow.RecordBatch{batch}}, "none")
	if errors.Is(err, core.ErrLimit) {
		return nil
	}
	return err
}

func oneFilePerType(t testing.TB, format Format, compression string) [][]byte {
	var files [][]byte
	table := everyType(9)
	for i := range table.Schema.NumFields() {
		files = append(files, must(write(t, format, table.Select(i), compression)))
	}
	return files
}

func TestFlippedBitsInEveryType(t *testing.T) {
	for i, content := range oneFilePerType(t, Format{Stream: true}, "none") {
		for at := i % 2; at < len(content); at += 2 {
			flipped := slices.Clone(content)
			flipped[at] ^= 1 << ((i + at/2) % 8)
			if err := survive(t, flipped); err != nil {
				t.Fatalf("type %d, byte %d: %v", i, at, err)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, content := range slices.Concat(oneFilePerType(f, Format{}, "lz4"), oneFilePerType(f, Format{Stream: true}, "none")) {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := survive(t, content); err != nil {
			t.Fatal(err)
		}
	})
}

func BenchmarkRoundTrip(b *testing.B) {
	schema := formattest.SchemaOf(arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.String)
	table, env := formattest.NewGenerator(1).Table(schema, slices.Repeat([]int{25_000}, 16)...), core.Env{Allocator: &column.Recycler{}}
	for _, compression := range compressionNames {
		b.Run(compression, func(b *testing.B) {
			for b.Loop() {
				content := must(formattest.WriteAll(b.Context(), Format{}, table, core.CreateConfig{Env: env, Options: compressed(compression)}))
				must(formattest.ReadAll(b.Context(), Format{}, content, core.OpenConfig{Env: env}, core.Scan{})).Release()
			}
		})
	}
}
