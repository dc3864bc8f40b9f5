package meta

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"testing"
)

func sampleFooter() (FileMetaData, ColumnChunk) {
	chunk := ColumnChunk{MetaData: ColumnMetaData{
		Type: ByteArray, Encodings: []Encoding{Plain}, PathInSchema: []string{"shape"}, DataPageOffset: 4,
		Statistics: Statistics{MinValue: []byte{}, MaxValue: []byte("z"), NullCount: Some[int64](0), IsMaxValueExact: new(false)},
	}}
	leaf := SchemaElement{Name: "shape", Type: Some(ByteArray), Repetition: Some(Required), FieldID: Some[int32](0)}
	leaf.SetLogical(LogicalType{Geography: &GeographyType{CRS: "EPSG:4326"}})
	footer := FileMetaData{Schema: []SchemaElement{{NumChildren: Some[int32](1)}, leaf}, RowGroups: make([]RowGroup, 1)}
	for range 20 {
		footer.RowGroups[0].Columns.Append(&chunk)
	}
	return footer, chunk
}

func TestZeroDiffersFromAbsent(t *testing.T) {
	footer, chunk := sampleFooter()
	var got FileMetaData
	if _, err := Decode(Append(nil, &footer), &got); err != nil || !reflect.DeepEqual(got, footer) {
		t.Fatalf("got %+v, %v; want %+v", got, err, footer)
	}
	var gotChunk ColumnChunk
	if _, err := Decode(got.RowGroups[0].Columns.Split(20)[19], &gotChunk); err != nil || !reflect.DeepEqual(gotChunk, chunk) {
		t.Fatalf("got %+v, %v; want %+v", gotChunk, err, chunk)
	}
}

func TestEveryPrefixAsksForMore(t *testing.T) {
	footer, _ := sampleFooter()
	encoded := Append(nil, &footer)
	for size := range encoded {
		if _, err := Decode(encoded[:size], new(FileMetaData)); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Fatalf("%d bytes: %v", size, err)
		}
	}
}

func TestHugeListsAndDeepNestingAreRefused(t *testing.T) {
	for name, data := range map[string][]byte{
		"list":    {0x29, 0xfc, 0xff, 0xff, 0xff, 0xff, 0x07, 0, 0},
		"nesting": bytes.Repeat([]byte{0xfc}, 1<<20),
	} {
		if _, err := Decode(data, new(FileMetaData)); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestConvertedTypesMeanTheSameAsLogicalOnes(t *testing.T) {
	for converted := range convertedCount {
		old := SchemaElement{ConvertedType: Some(converted)}
		logical, err := ParseLogicalType(old.Logical().String())
		var element SchemaElement
		element.SetLogical(logical)
		if err != nil || element.ConvertedType != old.ConvertedType && converted != MapKeyValue {
			t.Errorf("%d became %v: %v", converted, element.ConvertedType, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	footer, _ := sampleFooter()
	f.Add(Append(nil, &footer))
	f.Fuzz(func(t *testing.T, data []byte) {
		var footer FileMetaData
		size, err := Decode(data, &footer)
		if err != nil {
			return
		}
		if _, err := Decode(Append(nil, &footer), new(FileMetaData)); err != nil || size > len(data) {
			t.Errorf("took %d of %d bytes, and its own encoding gave %v", size, len(data), err)
		}
	})
}
