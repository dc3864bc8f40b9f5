package parquet

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

// The helpers here make files that no library will write.

type craftedPage struct {
	header meta.PageHeader
	body   []byte
}

func dataPage(entries int, encoding meta.Encoding, body ...[]byte) craftedPage {
	header := &meta.DataPageHeader{NumValues: int32(entries), Encoding: encoding, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE}
	return craftedPage{meta.PageHeader{Type: meta.DataPage, Data: header}, slices.Concat(body...)}
}

func dictionaryPage(entries int, body []byte) craftedPage {
	return craftedPage{meta.PageHeader{Type: meta.DictionaryPage, Dictionary: &meta.DictionaryPageHeader{NumValues: int32(entries)}}, body}
}

// repeatRun encodes count copies of a level or index of at most eight bits.
func repeatRun(count int, value byte) []byte {
	return append(binary.AppendUvarint(nil, uint64(count)<<1), value)
}

func sized(content []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(content))), content...)
}

func levelsOf(levels ...byte) []byte {
	var runs []byte
	for _, level := range levels {
		runs = append(runs, repeatRun(1, level)...)
	}
	return sized(runs)
}

func plainOf[T int32 | int64 | float64](values ...T) []byte {
	encoded, _ := binary.Append(nil, binary.LittleEndian, values)
	return encoded
}

func leafElement(name string, repetition meta.Repetition, physical meta.Type, logical meta.LogicalType) meta.SchemaElement {
	element := meta.SchemaElement{Name: name, Repetition: meta.Some(repetition), Type: meta.Some(physical)}
	element.SetLogical(logical)
	return element
}

func groupElement(name string, repetition meta.Repetition, children int32, logical meta.LogicalType) meta.SchemaElement {
	element := meta.SchemaElement{Name: name, Repetition: meta.Some(repetition), NumChildren: meta.Some(children)}
	element.SetLogical(logical)
	return element
}

// craft makes a file of one row group and one column, whose elements end in its only leaf.
func craft(elements []meta.SchemaElement, rows int, pages ...craftedPage) []byte {
	content := []byte(meta.Magic)
	chunk := meta.ColumnMetaData{Type: elements[len(elements)-1].Type.V, PathInSchema: []string{"x"}, DataPageOffset: int64(len(content))}
	for _, page := range pages {
		page.header.CompressedPageSize, page.header.UncompressedPageSize = int32(len(page.body)), int32(len(page.body))
		content = append(meta.Append(content, &page.header), page.body...)
		if page.header.Data != nil {
			chunk.NumValues += int64(page.header.Data.NumValues)
		}
	}
	chunk.TotalCompressedSize = int64(len(content)) - chunk.DataPageOffset
	group := meta.RowGroup{NumRows: int64(rows)}
	group.Columns.Append(&meta.ColumnChunk{MetaData: chunk})
	schema := append([]meta.SchemaElement{{NumChildren: meta.Some[int32](1)}}, elements...)
	return withFooter(content, &meta.FileMetaData{Schema: schema, RowGroups: []meta.RowGroup{group}})
}

func craftLeaf(physical meta.Type, logical meta.LogicalType, rows int, pages ...craftedPage) []byte {
	return craft([]meta.SchemaElement{leafElement("x", meta.Required, physical, logical)}, rows, pages...)
}

func withFooter(pages []byte, footer *meta.FileMetaData) []byte {
	content := meta.Append(slices.Clone(pages), footer)
	return append(binary.LittleEndian.AppendUint32(content, uint32(len(content)-len(pages))), meta.Magic...)
}

// edited changes a file's footer, and the first chunk in it.
func edited(t testing.TB, content []byte, edit func(*meta.FileMetaData, *meta.ColumnChunk)) []byte {
	t.Helper()
	end := len(content) - trailerSize - int(binary.LittleEndian.Uint32(content[len(content)-trailerSize:]))
	var footer meta.FileMetaData
	if _, err := meta.Decode(content[end:], &footer); err != nil {
		t.Fatal(err)
	}
	columns := &footer.RowGroups[0].Columns
	chunks := make([]meta.ColumnChunk, columns.Len())
	for i, encoded := range columns.Split(len(chunks)) {
		if _, err := meta.Decode(encoded, &chunks[i]); err != nil {
			t.Fatal(err)
		}
	}
	edit(&footer, &chunks[0])
	*columns = meta.Chunks{}
	for i := range chunks {
		columns.Append(&chunks[i])
	}
	return withFooter(content[:end], &footer)
}

var (
	present     = &meta.Empty{}
	unannotated = meta.LogicalType{}
	asText      = meta.LogicalType{Text: present}
	asList      = meta.LogicalType{List: present}
)
