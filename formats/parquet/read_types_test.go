package parquet

import (
	"bytes"
	"encoding/base64"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/text"
)

func wantColumn(t *testing.T, table formattest.Table, typeName, cells string) {
	t.Helper()
	gotType := strings.ReplaceAll(text.TypeName(table.Schema.Field(0).Type), " not null", "")
	got := strings.Join(cellsOf(t, 0, table.Batches...), " ")
	if gotType != typeName || got != cells {
		t.Errorf("got %s: %s\nwant %s: %s", gotType, got, typeName, cells)
	}
}

func TestLegacyLists(t *testing.T) {
	outer, number := groupElement("x", meta.Required, 1, asList), leafElement("n", meta.Required, meta.Int32, unannotated)
	repeated := leafElement("n", meta.Repeated, meta.Int32, unannotated)
	middle := func(name string) meta.SchemaElement { return groupElement(name, meta.Repeated, 1, unannotated) }
	for _, c := range []struct {
		elements        []meta.SchemaElement
		typeName, cells string
	}{
		{[]meta.SchemaElement{repeated}, "list<int32>", "[1,2] []"},
		{[]meta.SchemaElement{outer, repeated}, "list<int32>", "[1,2] []"},
		{[]meta.SchemaElement{outer, middle("bag"), number}, "list<int32>", "[1,2] []"},
		{[]meta.SchemaElement{outer, middle("array"), number}, "list<struct<n: int32>>", `[{"n":1},{"n":2}] []`},
		{[]meta.SchemaElement{outer, middle("x_tuple"), number}, "list<struct<n: int32>>", `[{"n":1},{"n":2}] []`},
		{[]meta.SchemaElement{middle("x"), number}, "list<struct<n: int32>>", `[{"n":1},{"n":2}] []`},
	} {
		// The first row runs on into the second page.
		wantColumn(t, mustRead(t, craft(c.elements, 2,
			dataPage(1, meta.Plain, levelsOf(0), levelsOf(1), plainOf[int32](1)),
			dataPage(2, meta.Plain, levelsOf(1, 0), levelsOf(1, 0), plainOf[int32](2)))), c.typeName, c.cells)
	}
}

func TestLegacyLevelsPutTheHighestBitFirst(t *testing.T) {
	page := dataPage(5, meta.Plain, []byte{0b10_00_01_10, 0b10_000000}, plainOf[int32](1, 2, 3))
	page.header.Data.DefinitionLevelEncoding = meta.BitPacked
	content := craft([]meta.SchemaElement{groupElement("x", meta.Nullable, 1, unannotated), leafElement("n", meta.Nullable, meta.Int32, unannotated)}, 5, page)
	wantColumn(t, mustRead(t, content), "struct<n: int32>", `{"n":1} null {"n":null} {"n":2} {"n":3}`)
}

func TestInt96IsNeverReadWrongly(t *testing.T) {
	stamp := func(nanos int64, day int32) []byte {
		return craftLeaf(meta.Int96, unannotated, 1, dataPage(1, meta.Plain, plainOf(nanos), plainOf(day)))
	}
	micros := core.Options{int96UnitOption: {"us"}}
	fine, late := stamp(1, 2_440_588), stamp(1000, 5_373_484)
	wantColumn(t, mustRead(t, fine), "timestamp[ns]", `"1970-01-01T00:00:00.000000001"`)
	_, err := readChecked(t, fine, micros)
	wantError(t, err, "--int96-unit text")
	_, err = readChecked(t, late, nil)
	wantError(t, err, `column "x"`, "--int96-unit text")
	for content, want := range map[*[]byte]string{&fine: `"1970-01-01T00:00:00.000000001"`, &late: `"9999-12-31T00:00:00.000001000"`} {
		table, err := readChecked(t, *content, core.Options{int96UnitOption: {"text"}})
		if err != nil {
			t.Fatal(err)
		}
		wantColumn(t, table, "varchar", want)
	}
	table, err := readChecked(t, late, micros)
	if err != nil {
		t.Fatal(err)
	}
	wantColumn(t, table, "timestamp[us]", `"9999-12-31T00:00:00.000001"`)
}

func TestDecimalsOfAnyStoredLength(t *testing.T) {
	decimal := meta.LogicalType{Decimal: &meta.DecimalType{Precision: 30, Scale: 2}}
	long := append(bytes.Repeat([]byte{0xff}, 19), 0x85)
	content := craftLeaf(meta.ByteArray, decimal, 3, dataPage(3, meta.Plain, sized([]byte{0x85}), sized([]byte{1, 0, 0, 0, 0, 0, 0, 0, 0}), sized(long)))
	wantColumn(t, mustRead(t, content), "decimal(30,2)", "-1.23 184467440737095516.16 -1.23")
}

func TestAnUnknownLogicalTypeIsReadAsItsPhysicalTypeAndWrittenBack(t *testing.T) {
	content := craftLeaf(meta.ByteArray, meta.LogicalType{Geometry: &meta.GeometryType{}}, 1, dataPage(1, meta.Plain, sized([]byte{0xff})))
	// Field 17 of the union becomes field 60.
	future := bytes.Replace(content, []byte{0x0c, 17 << 1}, []byte{0x0c, 60 << 1}, 1)
	table := mustRead(t, future)
	wantColumn(t, table, "binary", `"/w=="`)
	rewritten, err := formattest.WriteAll(t.Context(), Format{}, table, core.CreateConfig{})
	if err != nil {
		t.Fatal(err)
	}
	annotationOf := func(content []byte) meta.LogicalType {
		return mustOpen(t, content, core.Env{}).(*file).footer.Schema[1].Logical()
	}
	if got, want := annotationOf(rewritten), annotationOf(future); got.Unknown == nil || got.String() != want.String() {
		t.Errorf("it was written back as %s, not %s", got, want)
	}
}

func TestRewritingKeepsAnnotationsIDsAndMetadata(t *testing.T) {
	for _, c := range []struct {
		physical meta.Type
		length   int32
		logical  meta.LogicalType
	}{
		{meta.ByteArray, 0, meta.LogicalType{Enum: present}},
		{meta.ByteArray, 0, meta.LogicalType{JSON: present}},
		{meta.ByteArray, 0, meta.LogicalType{BSON: present}},
		{meta.ByteArray, 0, meta.LogicalType{Geometry: &meta.GeometryType{CRS: "EPSG:3857"}}},
		{meta.ByteArray, 0, meta.LogicalType{Geography: &meta.GeographyType{Algorithm: 4}}},
		{meta.FixedLenByteArray, 16, meta.LogicalType{UUID: present}},
		{meta.FixedLenByteArray, 2, meta.LogicalType{Float16: present}},
		{meta.FixedLenByteArray, 12, meta.LogicalType{Interval: present}},
		{meta.Int64, 0, meta.LogicalType{Time: &meta.TimeType{IsAdjustedToUTC: true, Unit: meta.TimeUnit{Micros: present}}}},
		{meta.Int32, 0, meta.LogicalType{Time: &meta.TimeType{Unit: meta.TimeUnit{Millis: present}}}},
	} {
		elements := []meta.SchemaElement{
			groupElement("x", meta.Required, 1, asList), groupElement("list", meta.Repeated, 1, unannotated),
			groupElement("element", meta.Required, 1, meta.LogicalType{Variant: &meta.VariantType{SpecificationVersion: 1}}),
			leafElement("value", meta.Nullable, c.physical, c.logical),
		}
		elements[0].FieldID, elements[3].FieldID, elements[3].TypeLength = meta.Some[int32](0), meta.Some[int32](7), c.length
		entry := meta.KeyValue{Key: "geo", Value: "{}"}
		content := edited(t, craft(elements, 1, dataPage(1, meta.Plain, levelsOf(0), levelsOf(1))),
			func(footer *meta.FileMetaData, _ *meta.ColumnChunk) { footer.KeyValueMetadata = []meta.KeyValue{entry} })
		for range 2 { // The second time, there is a recorded schema.
			var err error
			if content, err = formattest.WriteAll(t.Context(), Format{}, mustRead(t, content), core.CreateConfig{}); err != nil {
				t.Fatal(err)
			}
			footer := mustOpen(t, content, core.Env{}).(*file).footer
			if !reflect.DeepEqual(footer.Schema[1:], elements) || !slices.Contains(footer.KeyValueMetadata, entry) || len(footer.KeyValueMetadata) != 2 {
				t.Errorf("%s: got %+v and %.100v", c.logical, footer.Schema[1:], footer.KeyValueMetadata)
			}
		}
	}
}

func TestARecordedSchemaIsUsedOnlyWhereItMatches(t *testing.T) {
	instant := meta.LogicalType{Timestamp: &meta.TimeType{IsAdjustedToUTC: true, Unit: meta.TimeUnit{Millis: present}}}
	for _, c := range []struct {
		logical              meta.LogicalType
		name, recorded, want string
	}{
		{unannotated, "x", "duration[us]", "duration[us]"},
		{unannotated, "renamed", "duration[us]", "int64"},
		{unannotated, "x", "float64", "int64"},
		{unannotated, "x", "list<int64>", "int64"},
		{instant, "x", "timestamp[s, Asia/Tokyo]", "timestamp[s, Asia/Tokyo]"},
		{instant, "x", "timestamp[ns, Asia/Tokyo]", "timestamp[ms, Asia/Tokyo]"},
		{instant, "x", "timestamp[ms]", "timestamp[ms, UTC]"},
	} {
		encoded, err := lower.EncodeSchema(arrow.NewSchema([]arrow.Field{{Name: c.name, Type: typesNamed(t, c.recorded)[0]}}, nil))
		if err != nil {
			t.Fatal(err)
		}
		content := edited(t, craftLeaf(meta.Int64, c.logical, 1, dataPage(1, meta.Plain, plainOf[int64](5000))),
			func(footer *meta.FileMetaData, _ *meta.ColumnChunk) {
				footer.KeyValueMetadata = []meta.KeyValue{{Key: meta.ArrowSchemaKey, Value: base64.StdEncoding.EncodeToString(encoded)}}
			})
		if schema := mustRead(t, content).Schema; text.TypeName(schema.Field(0).Type) != c.want || schema.HasMetadata() {
			t.Errorf("recorded as %s %s: got %s, want %s", c.name, c.recorded, schema, c.want)
		}
	}
}

func TestARecordedSchemaIsMatchedMemberByMember(t *testing.T) {
	instant := meta.LogicalType{Timestamp: &meta.TimeType{IsAdjustedToUTC: true, Unit: meta.TimeUnit{Millis: present}}}
	elements := []meta.SchemaElement{groupElement("x", meta.Required, 1, unannotated), leafElement("at", meta.Required, meta.Int64, instant)}
	elements[1].FieldID = meta.Some[int32](7)
	encoded, err := encodeSchema(arrow.NewSchema([]arrow.Field{{Name: "x", Type: typesNamed(t, "struct<at: timestamp[ns, Asia/Tokyo]>")[0]}}, nil))
	if err != nil {
		t.Fatal(err)
	}
	content := edited(t, craft(elements, 1, dataPage(1, meta.Plain, plainOf[int64](5000))), func(footer *meta.FileMetaData, _ *meta.ColumnChunk) {
		footer.KeyValueMetadata = []meta.KeyValue{{Key: meta.ArrowSchemaKey, Value: encoded}}
	})
	member := mustRead(t, content).Schema.Field(0).Type.(*arrow.StructType).Field(0)
	if id, _ := member.Metadata.GetValue(meta.FieldIDKey); id != "7" || text.TypeName(member.Type) != "timestamp[ms, Asia/Tokyo]" {
		t.Errorf("got %s", member)
	}
}

func TestAFileWithNoColumns(t *testing.T) {
	content := withFooter([]byte(meta.Magic), &meta.FileMetaData{Schema: []meta.SchemaElement{{Name: "root"}}, RowGroups: []meta.RowGroup{{NumRows: 3}}})
	if table := mustRead(t, content); table.Schema.NumFields() != 0 || table.NumRows() != 3 {
		t.Errorf("got %d rows of %s", table.NumRows(), table.Schema)
	}
}
