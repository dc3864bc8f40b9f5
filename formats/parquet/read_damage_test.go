package parquet

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

func TestBadFilesGiveOneClearError(t *testing.T) {
	good := craftLeaf(meta.Int32, unannotated, 2, dataPage(2, meta.Plain, plainOf[int32](1, 2)))
	chunkWith := func(edit func(*meta.ColumnChunk)) []byte {
		return edited(t, good, func(_ *meta.FileMetaData, chunk *meta.ColumnChunk) { edit(chunk) })
	}
	list := []meta.SchemaElement{leafElement("x", meta.Repeated, meta.Int32, unannotated)}
	deep := append(slices.Repeat([]meta.SchemaElement{groupElement("x", meta.Nullable, 1, unannotated)}, core.MaxDepth+1), list...)
	// Two strings of one byte each, which together would make an é.
	halves := []byte{0x80, 1, 4, 2, 2, 0, 0, 0, 0, 0, 0xc3, 0xa9}
	for _, c := range []struct {
		want    string
		content []byte
	}{
		{"too few", nil},
		{"cut short", good[:len(good)-1]},
		{"encrypted", append(slices.Clone(good[:len(good)-4]), meta.EncryptedMagic...)},
		{"encrypted", chunkWith(func(c *meta.ColumnChunk) { c.CryptoMetadata = present })},
		{"another file", chunkWith(func(c *meta.ColumnChunk) { c.FilePath = "part-0.parquet" })},
		{"compression lzo", chunkWith(func(c *meta.ColumnChunk) { c.MetaData.Codec = meta.LZO })},
		{"outside the file", chunkWith(func(c *meta.ColumnChunk) { c.MetaData.TotalCompressedSize = 1 << 62 })},
		{"3 values for 2 rows", chunkWith(func(c *meta.ColumnChunk) { c.MetaData.NumValues = 3 })},
		{"past rugo's limit", craft(deep, 0)},
		{"end too soon", craftLeaf(meta.Int64, unannotated, 1<<30, dataPage(1<<30, meta.Plain, plainOf[int64](1)))},
		{"end too soon", craftLeaf(meta.ByteArray, asText, 1, dictionaryPage(1<<30, sized(nil)), dataPage(1, meta.RLEDictionary, []byte{1}, repeatRun(1, 0)))},
		{"no dictionary", craftLeaf(meta.Int32, unannotated, 1, dataPage(1, meta.RLEDictionary, []byte{1}, repeatRun(1, 0)))},
		{"beyond its dictionary", craftLeaf(meta.Int32, unannotated, 1, dictionaryPage(1, plainOf[int32](1)), dataPage(1, meta.RLEDictionary, []byte{1}, repeatRun(1, 1)))},
		{"not valid UTF-8", craftLeaf(meta.ByteArray, asText, 2, dataPage(2, meta.Plain, sized([]byte{0xc3}), sized(bytes.Repeat([]byte("a"), 0xa9))))},
		{"not valid UTF-8", craftLeaf(meta.ByteArray, asText, 2, dataPage(2, meta.DeltaLengthByteArray, halves))},
		{"300 does not fit int8", craftLeaf(meta.Int32, meta.LogicalType{Integer: &meta.IntType{BitWidth: 8, IsSigned: true}}, 1, dataPage(1, meta.Plain, plainOf[int32](300)))},
		{"do not add up", craft(list, 1, dataPage(2, meta.Plain, levelsOf(0, 0), levelsOf(0, 0)))},
		{"do not add up", craft(list, 2, dataPage(2, meta.Plain, levelsOf(0, 1), levelsOf(1, 1), plainOf[int32](1, 2)))},
		{"do not add up", craft(list, 1, dataPage(2, meta.Plain, levelsOf(1, 0), levelsOf(1, 1), plainOf[int32](1, 2)))},
	} {
		_, err := readChecked(t, c.content, nil)
		wantError(t, err, "sample", c.want)
	}
}

// uncheckedSamples have no compression or checksums, so damage reaches the decoders.
func uncheckedSamples(t testing.TB) (samples [][]byte) {
	add := func(properties []pq.WriterProperty, types ...string) {
		generator := formattest.NewGenerator(3)
		generator.Mild = true
		samples = append(samples, writeWithArrow(t, generator.Table(formattest.SchemaOf(typesNamed(t, types...)...), 40), properties...))
	}
	encodedAs := func(encoding pq.Encoding) []pq.WriterProperty {
		return []pq.WriterProperty{pq.WithDictionaryDefault(false), pq.WithEncoding(encoding), pq.WithDataPageVersion(pq.DataPageV2)}
	}
	add(nil, "varchar", "int8", "map<varchar, struct<a: decimal(20,2), b: bool>>")
	add(encodedAs(pq.Encodings.Plain), "list<list<varchar>>", "timestamp[ms, UTC]")
	add(encodedAs(pq.Encodings.RLE), "bool")
	add(encodedAs(pq.Encodings.DeltaBinaryPacked), "int32", "int64")
	add(encodedAs(pq.Encodings.DeltaByteArray), "varchar")
	add(encodedAs(pq.Encodings.ByteStreamSplit), "float64")
	return samples
}

// checkSurvives wants every verb to give valid arrays or an error that is no
// caught panic, and to free its memory.
func checkSurvives(t *testing.T, content []byte) {
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	f, err := Format{}.Open(t.Context(), source.Bytes("sample", content), core.OpenConfig{Env: core.Env{Allocator: allocator}})
	if err != nil {
		return
	}
	_, err = f.RowGroups(t.Context(), nil)
	for _, view := range views() {
		_, viewErr := f.View(t.Context(), view.Name, nil)
		err = errors.Join(err, viewErr)
	}
	if rows, _ := f.NumRows(t.Context()); rows < 1<<20 {
		_, readErr := drain(t, f, func(batch arrow.RecordBatch) {
			if err := array.ValidateRecordFull(batch); err != nil {
				t.Error(err)
			}
		})
		err = errors.Join(err, readErr)
	}
	if caught, ok := errors.AsType[*pipeline.PanicError](err); ok {
		t.Fatalf("%v\n%s", caught, caught.Stack)
	}
}

func TestFlippedBitsNeverPanicOrLeak(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, sample := range uncheckedSamples(t) {
		for range 500 {
			content := slices.Clone(sample)
			content[random.IntN(len(content))] ^= 1 << random.IntN(8)
			checkSurvives(t, content)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, sample := range uncheckedSamples(f) {
		f.Add(sample)
	}
	f.Fuzz(checkSurvives)
}

// FuzzPage spends all of its effort on the decoders.
func FuzzPage(f *testing.F) {
	f.Add(uint8(meta.ByteArray), uint8(meta.DeltaByteArray), uint8(0), uint16(2), []byte{0x80, 1, 4, 2, 0, 2, 0, 0, 0, 0, 0x80, 1, 4, 2, 2, 0, 0, 0, 0, 0, 'a', 'b'})
	f.Add(uint8(meta.Int64), uint8(meta.RLEDictionary), uint8(1), uint16(9), slices.Concat(sized([]byte{5, 0x55, 1}), []byte{1, 3, 0x0f}))
	f.Add(uint8(meta.Boolean), uint8(meta.RLE), uint8(2), uint16(2), slices.Concat(levelsOf(0, 0), levelsOf(1, 1), levelsOf(1, 0)))
	f.Fuzz(func(t *testing.T, physical, encoding, repetition uint8, entries uint16, body []byte) {
		leaf := leafElement("x", meta.Repetition(repetition%3), meta.Type(physical%8), asText)
		if leaf.TypeLength = 3; physical >= 128 {
			leaf.LogicalType = &meta.LogicalType{Decimal: &meta.DecimalType{Precision: 38}}
		}
		dictionary := dictionaryPage(2, slices.Concat(sized([]byte("one")), sized(bytes.Repeat([]byte("x"), 20+int(repetition)))))
		checkSurvives(t, craft([]meta.SchemaElement{leaf}, int(entries), dictionary, dataPage(int(entries), meta.Encoding(encoding%10), body)))
	})
}
