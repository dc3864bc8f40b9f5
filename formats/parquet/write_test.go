package parquet

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

// writeChecked writes a whole file, and fails the test if that leaks.
func writeChecked(t *testing.T, table formattest.Table, options core.Options) ([]byte, error) {
	t.Helper()
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	return formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Env: core.Env{Allocator: allocator}, Options: options})
}

func mustWrite(t *testing.T, table formattest.Table, options core.Options) []byte {
	t.Helper()
	content, err := writeChecked(t, table, options)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// tableOf names its columns a, b and so on.
func tableOf(columns ...arrow.Array) formattest.Table {
	var fields []arrow.Field
	for i, values := range columns {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: values.DataType(), Nullable: true})
	}
	schema := arrow.NewSchema(fields, nil)
	return formattest.Table{Schema: schema, Batches: []arrow.RecordBatch{array.NewRecordBatch(schema, columns, int64(columns[0].Len()))}}
}

func fromJSON(t *testing.T, of arrow.DataType, cells string) arrow.Array {
	t.Helper()
	values, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(cells))
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func fixedOf[T any](of arrow.DataType, values ...T) arrow.Array {
	return column.NewArray(column.NewData(of, len(values), 0, []*memory.Buffer{nil, memory.NewBufferBytes(column.Cast[byte](values))}))
}

func int64sOf(rows int, value func(row int) int64) arrow.Array {
	values := make([]int64, rows)
	for row := range values {
		values[row] = value(row)
	}
	return fixedOf(arrow.PrimitiveTypes.Int64, values...)
}

func stringsOf(of arrow.BinaryDataType, values ...string) arrow.Array {
	builder := array.NewBinaryBuilder(memory.DefaultAllocator, of)
	builder.AppendStringValues(values, nil)
	return array.MakeFromData(builder.NewArray().Data())
}

func footerOf(t *testing.T, content []byte) *meta.FileMetaData {
	t.Helper()
	return &mustOpen(t, content, core.Env{}).(*file).footer
}

func chunksOf(t *testing.T, content []byte, rowGroup int) (chunks []meta.ColumnMetaData) {
	t.Helper()
	columns := footerOf(t, content).RowGroups[rowGroup].Columns
	for _, encoded := range columns.Split(columns.Len()) {
		var chunk meta.ColumnChunk
		if _, err := meta.Decode(encoded, &chunk); err != nil {
			t.Fatal(err)
		}
		chunks = append(chunks, chunk.MetaData)
	}
	return chunks
}

func headersOf(t *testing.T, content []byte, chunk meta.ColumnMetaData) (headers []meta.PageHeader) {
	t.Helper()
	for pages := content[chunk.Start():][:chunk.TotalCompressedSize]; len(pages) > 0; {
		var header meta.PageHeader
		size, err := meta.Decode(pages, &header)
		if err != nil {
			t.Fatal(err)
		}
		headers, pages = append(headers, header), pages[size+int(header.CompressedPageSize):]
	}
	return headers
}

// encodingsOf lists those of the data pages, without repeats. It also checks that
// each page is of version 1 and has a checksum.
func encodingsOf(t *testing.T, content []byte, chunk meta.ColumnMetaData) (encodings []meta.Encoding) {
	t.Helper()
	for _, header := range headersOf(t, content, chunk) {
		if !header.CRC.Valid || header.DataV2 != nil {
			t.Errorf("a page of %s has no checksum, or is not of version 1", chunk.PathInSchema)
		}
		if header.Data != nil {
			encodings = append(encodings, header.Data.Encoding)
		}
	}
	return slices.Compact(encodings)
}

func groupRows(t *testing.T, content []byte) (rows []int64) {
	t.Helper()
	for _, group := range footerOf(t, content).RowGroups {
		rows = append(rows, group.NumRows)
	}
	return rows
}

// wantArrowToRead checks the values that arrow-go finds in a file.
func wantArrowToRead(t *testing.T, content []byte, want formattest.Table) {
	t.Helper()
	got := readWithArrow(t, content)
	for i, field := range want.Schema.Fields() {
		var written []arrow.Array
		for _, batch := range want.Batches {
			written = append(written, batch.Column(i))
		}
		if !slices.Equal(identities(got.Column(i).Data().Chunks()...), identities(written...)) {
			t.Errorf("arrow-go reads other values in column %s of %s", field.Name, field.Type)
		}
	}
}

func TestArrowReadsEveryTypeAndCodec(t *testing.T) {
	// It cannot read a duration, whoever wrote it.
	types := slices.DeleteFunc(formattest.HeldTypes(directTypes()), func(of arrow.DataType) bool {
		decimal, isDecimal := of.(arrow.DecimalType)
		fields, isStruct := of.(*arrow.StructType)
		return of.ID() == arrow.DURATION || isStruct && fields.NumFields() == 0 ||
			isDecimal && (decimal.GetScale() < 0 || decimal.GetScale() > decimal.GetPrecision())
	})
	for i, name := range writeOptions[0].Choices {
		table := formattest.NewGenerator(uint64(i)).Table(formattest.SchemaOf(types...), 1, 70, 500, 9)
		content := mustWrite(t, table, core.Options{"compression": {name}, "row-group-size": {"400"}})
		if got := chunksOf(t, content, 0)[0].Codec.String(); got != name {
			t.Errorf("asked for %s and got %s", name, got)
		}
		wantArrowToRead(t, content, table)
	}
}

func TestEachColumnGetsTheCheaperEncoding(t *testing.T) {
	const rows = 200_000
	random := rand.New(rand.NewPCG(1, 2))
	plain, indexed := []meta.Encoding{meta.Plain}, []meta.Encoding{meta.RLEDictionary}
	tests := []struct {
		name     string
		value    func(row int) int64
		want     []meta.Encoding
		mostSize int64
	}{
		{"few values", func(int) int64 { return random.Int64N(16) << 40 }, indexed, rows/2 + 1000},
		{"thousands", func(int) int64 { return random.Int64N(4000) * 1e9 }, indexed, rows * 17 / 10},
		{"long runs", func(row int) int64 { return int64(row / 1001) }, indexed, 3000},
		{"distinct", func(int) int64 { return random.Int64() }, plain, 8*rows + 1000},
		{"sorted keys", func(row int) int64 { return int64(row / 3) }, plain, rows},
	}
	var columns []arrow.Array
	for _, test := range tests {
		columns = append(columns, int64sOf(rows, test.value))
	}
	table := tableOf(columns...)
	content := mustWrite(t, table, nil)
	wantArrowToRead(t, content, table)
	for i, chunk := range chunksOf(t, content, 0) {
		if got := encodingsOf(t, content, chunk); !slices.Equal(got, tests[i].want) || chunk.TotalCompressedSize > tests[i].mostSize || chunk.Codec != meta.Zstd {
			t.Errorf("%s: %v in %d bytes of %s, want %v in at most %d of zstd", tests[i].name, got, chunk.TotalCompressedSize, chunk.Codec, tests[i].want, tests[i].mostSize)
		}
	}
}

// changing returns lists of strings whose nulls, lengths and variety change now
// and then, so that pages of every sort follow one another.
func changing(seed uint64, rows int) (lists, flat arrow.Array) {
	random := rand.New(rand.NewPCG(seed, 0))
	builder := array.NewListBuilder(memory.DefaultAllocator, arrow.BinaryTypes.String)
	items := builder.ValueBuilder().(*array.StringBuilder)
	for builder.Len() < rows {
		nulls, variety := random.IntN(3), 1<<(4*random.IntN(6))
		for range random.IntN(rows / 3) {
			builder.Append(random.IntN(50) >= nulls*10)
			for range random.IntN(4) {
				if random.IntN(2) < nulls {
					items.AppendNull()
				} else {
					items.Append(strconv.Itoa(random.IntN(variety)))
				}
			}
		}
	}
	all := builder.NewListArray()
	return array.NewSlice(all, 0, int64(rows)), array.NewSlice(all.ListValues(), 0, int64(rows))
}

func TestColumnsThatChangeAsTheyGo(t *testing.T) {
	table := tableOf(changing(1, 200_000))
	wantArrowToRead(t, mustWrite(t, table, nil), table)
}

func TestADictionaryMayBeginLateAndEndEarly(t *testing.T) {
	const page = 1 << 17
	text, distinct := arrow.BinaryTypes.String, make([]string, 3000)
	for i := range distinct {
		distinct[i] = fmt.Sprintf("%1000d", i)
	}
	table := tableOf(array.MakeArrayOfNull(memory.DefaultAllocator, text, page))
	for _, values := range [][]string{slices.Repeat([]string{"yes", "no"}, page/2), {"maybe", "no"}, distinct} {
		table.Batches = append(table.Batches, tableOf(stringsOf(text, values...)).Batches...)
	}
	content := mustWrite(t, table, nil)
	wantArrowToRead(t, content, table)
	chunk := chunksOf(t, content, 0)[0]
	if got := encodingsOf(t, content, chunk); !slices.Equal(got, []meta.Encoding{meta.Plain, meta.RLEDictionary, meta.Plain}) {
		t.Errorf("got pages of %v", got)
	}
	if entries := headersOf(t, content, chunk)[0].Dictionary.NumValues; entries != 2 {
		t.Errorf("the dictionary has %d entries, of which 2 are used", entries)
	}
}

func TestLargeValuesMakeSmallPages(t *testing.T) {
	values := make([]string, 200)
	for i := range values {
		values[i] = strings.Repeat(fmt.Sprintf("%8d", i), 10_000)
	}
	for _, of := range []arrow.BinaryDataType{arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString} {
		table := tableOf(stringsOf(of, values...))
		content := mustWrite(t, table, nil)
		wantArrowToRead(t, content, table)
		for _, header := range headersOf(t, content, chunksOf(t, content, 0)[0]) {
			if header.UncompressedPageSize > 4<<20 {
				t.Errorf("a page of %s has %d bytes", of, header.UncompressedPageSize)
			}
		}
	}
}

func TestRowGroupsFollowRowsAndNotBatches(t *testing.T) {
	table := formattest.NewGenerator(1).Table(formattest.SchemaOf(arrow.PrimitiveTypes.Int32), 1, 2, 30, 3, 0, 1)
	if got := groupRows(t, mustWrite(t, table, nil)); !slices.Equal(got, []int64{37}) {
		t.Errorf("by default, row groups have %v rows", got)
	}
	if got := groupRows(t, mustWrite(t, table, core.Options{"row-group-size": {"16"}})); !slices.Equal(got, []int64{16, 16, 5}) {
		t.Errorf("with a size of 16, row groups have %v rows", got)
	}
	long := tableOf(int64sOf(mostGroupRows+5, func(int) int64 { return 1 }))
	if got := groupRows(t, mustWrite(t, long, nil)); !slices.Equal(got, []int64{mostGroupRows, 5}) {
		t.Errorf("a long table's row groups have %v rows", got)
	}
}

func TestLargeRowsEndAGroupAtTheSamePlaceOnAnyMachine(t *testing.T) {
	noise := make([][4096]byte, 13_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(column.Cast[byte](noise))
	table := tableOf(fixedOf(&arrow.FixedSizeBinaryType{ByteWidth: 4096}, noise...))
	var first []byte
	for _, pool := range []*pipeline.Pool{pipeline.NewPool(1, 1), pipeline.NewPool(32, 1<<30)} {
		content, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{Env: core.Env{Pool: pool}})
		if err != nil {
			t.Fatal(err)
		}
		if groups := footerOf(t, content).RowGroups; len(groups) != 2 || groups[0].TotalCompressedSize < mostGroupBytes {
			t.Fatalf("got %d row groups, the first of %d bytes", len(groups), groups[0].TotalCompressedSize)
		}
		if first != nil && !bytes.Equal(content, first) {
			t.Error("the pool changed the file")
		}
		first = content
	}
}

func TestSecondsAreScaledEvenInADictionary(t *testing.T) {
	seconds := &arrow.TimestampType{Unit: arrow.Second, TimeZone: "Europe/Oslo"}
	of := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: seconds}
	table := tableOf(array.NewDictionaryArray(of, fixedOf[int8](of.IndexType, 0, 0), fixedOf[int64](seconds, 1_700_000_000)))
	content := mustWrite(t, table, nil)
	if got := column.Cast[int64](chunksOf(t, content, 0)[0].Statistics.MinValue)[0]; got != 1_700_000_000_000 {
		t.Errorf("stored %d milliseconds", got)
	}
	if err := formattest.Compare(mustRead(t, content), table); err != nil {
		t.Error(err)
	}
}

func TestOtherReadersAreToldOnlyOfTypesThatTheyKnow(t *testing.T) {
	pair := arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Int32)
	table := tableOf(
		fromJSON(t, pair, `[[1, 2], [3, 4]]`), fromJSON(t, pair, `[[1, 2], null]`),
		fixedOf[int32](arrow.FixedWidthTypes.Time32s, 1, 2), fixedOf[int32](arrow.FixedWidthTypes.MonthInterval, 1, 2),
	)
	content := mustWrite(t, table, nil)
	var got []string
	for _, field := range decodeSchema(footerOf(t, content).KeyValueMetadata[0].Value).Fields() {
		got = append(got, core.TypeKey(field.Type))
	}
	if want := []string{"fixed_size_list", "list", "time32[ms]", "int32"}; !slices.Equal(got, want) {
		t.Errorf("the recorded types are %v, want %v", got, want)
	}
	if read := mustRead(t, content); !read.Schema.Equal(table.Schema) {
		t.Errorf("rugo reads back %s", read.Schema)
	}
}

func TestValuesThatWouldChangeAreRefused(t *testing.T) {
	number := arrow.PrimitiveTypes.Int32
	required := func(values arrow.Array) formattest.Table {
		schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: values.DataType()}}, nil)
		return formattest.Table{Schema: schema, Batches: []arrow.RecordBatch{array.NewRecordBatch(schema, []arrow.Array{values}, -1)}}
	}
	for want, tables := range map[string][]formattest.Table{
		"declared not null": {
			required(fromJSON(t, number, `[1, null]`)),
			tableOf(fromJSON(t, arrow.ListOfNonNullable(number), `[[1], [2, null]]`)),
			tableOf(fromJSON(t, arrow.StructOf(arrow.Field{Name: "x", Type: number}), `[null, {"x": null}]`)),
		},
		"not valid UTF-8": {
			tableOf(stringsOf(arrow.BinaryTypes.String, "fine", "caf\xe9")),
			tableOf(stringsOf(arrow.BinaryTypes.LargeString, "caf\xc3", "\xa9")),
		},
		"more digits": {
			tableOf(fixedOf(&arrow.Decimal128Type{Precision: 5}, [2]uint64{1 << 31, 0})),
			tableOf(fixedOf(&arrow.Decimal128Type{Precision: 18}, [2]uint64{1, 1})),
			tableOf(fixedOf(&arrow.Decimal128Type{Precision: 20}, [2]uint64{0, 1 << 7})),
		},
	} {
		for _, table := range tables {
			_, err := writeChecked(t, table, nil)
			wantError(t, err, want, `column "a`)
		}
	}
}

func TestWrongWriteOptionsAreNamed(t *testing.T) {
	table := tableOf(int64sOf(1, func(int) int64 { return 1 }))
	for want, options := range map[string]core.Options{
		`--compression: "lzo" is not one of`: {"compression": {"lzo"}},
		"--level: snappy has no levels":      {"compression": {"snappy"}, "level": {"3"}},
		"--level: the levels of gzip":        {"compression": {"gzip"}, "level": {"10"}},
		"--level: must be at least 1":        {"level": {"0"}},
		"--row-group-size: must be at least": {"row-group-size": {"-5"}},
	} {
		_, err := writeChecked(t, table, options)
		if _, ok := errors.AsType[*core.OptionError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestMetadataAndAnnotationsAreStored(t *testing.T) {
	field := func(name string, of arrow.DataType, key, value string) arrow.Field {
		return arrow.Field{Name: name, Type: of, Nullable: true, Metadata: arrow.NewMetadata([]string{key}, []string{value})}
	}
	enum, text := meta.LogicalType{Enum: &meta.Empty{}}, arrow.BinaryTypes.String
	shape := meta.LogicalType{Geometry: &meta.GeometryType{CRS: "srid:5070"}}
	metadata := arrow.NewMetadata([]string{"geo", meta.ArrowSchemaKey}, []string{"{}", "stale"})
	schema := arrow.NewSchema([]arrow.Field{
		field("ids", arrow.ListOfField(field("item", text, meta.FieldIDKey, "8")), meta.FieldIDKey, "0"),
		field("mood", text, meta.LogicalTypeKey, enum.String()),
		field("shape", arrow.BinaryTypes.Binary, meta.LogicalTypeKey, shape.String()),
		field("was_a_mood", arrow.PrimitiveTypes.Int64, meta.LogicalTypeKey, enum.String()),
	}, &metadata)
	content := mustWrite(t, formattest.NewGenerator(1).Table(schema, 10), nil)
	footer := footerOf(t, content)
	var got []string
	for _, element := range footer.Schema[1:] {
		got = append(got, fmt.Sprint(element.Name, " ", element.FieldID.Valid, " ", element.FieldID.V, " ", element.Logical()))
	}
	want := []string{
		`ids true 0 {"list":{}}`, `list false 0 {}`, `element true 8 {"string":{}}`, `mood false 0 {"enum":{}}`,
		`shape false 0 {"geometry":{"crs":"srid:5070"}}`, `was_a_mood false 0 {}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the schema %q, want %q", got, want)
	}
	if entries := footer.KeyValueMetadata; len(entries) != 2 || entries[0] != (meta.KeyValue{Key: "geo", Value: "{}"}) || entries[1].Value == "stale" {
		t.Errorf("got the metadata %v", entries)
	}
	if bounds := chunksOf(t, content, 0)[2].Statistics; bounds.MinValue != nil || !strings.HasPrefix(footer.CreatedBy, "rugo") {
		t.Errorf("geometries have the bound %x, in a file by %q", bounds.MinValue, footer.CreatedBy)
	}
}

func BenchmarkWrite(b *testing.B) {
	generator := formattest.NewGenerator(1)
	generator.Mild = true
	number := arrow.PrimitiveTypes
	schema := formattest.SchemaOf(number.Int64, number.Float64, arrow.BinaryTypes.String, arrow.ListOf(number.Int32))
	for _, rows := range []int{10, 200_000} {
		batch := generator.Table(schema, rows).Batches[0]
		config := core.CreateConfig{Env: core.Env{Allocator: &column.Recycler{}}}
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.SetBytes(column.BatchSize(batch))
			for b.Loop() {
				w, err := Format{}.Create(b.Context(), io.Discard, schema, config)
				if err != nil {
					b.Fatal(err)
				}
				if err := errors.Join(w.Write(b.Context(), batch), w.Finish(b.Context()), w.Close()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// The expected values are those of LogicalTypes.md and parquet.thrift.
func TestOldReadersGetWhatTheSpecificationPromises(t *testing.T) {
	types := typesNamed(t, "time[ms]", "time[us]", "timestamp[ms]", "timestamp[us]")
	footer := footerOf(t, mustWrite(t, formattest.NewGenerator(1).Table(formattest.SchemaOf(types...), 1), nil))
	for i, element := range footer.Schema[1:] {
		const timeMillis = 7
		logical := cmp.Or(element.LogicalType.Time, element.LogicalType.Timestamp)
		if element.ConvertedType != meta.Some(meta.ConvertedType(timeMillis+i)) || logical.IsAdjustedToUTC {
			t.Errorf("%s has the converted type %v, and is %s", types[i], element.ConvertedType, element.LogicalType)
		}
	}
	if !regexp.MustCompile(`^rugo version \d+\.\d+\.\d+ \(build [^()]+\)$`).MatchString(footer.CreatedBy) {
		t.Errorf("the file is by %q", footer.CreatedBy)
	}
}
