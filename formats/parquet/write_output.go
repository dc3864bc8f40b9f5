package parquet

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/encode"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/version"
)

// Pieces smaller than this are gathered into one write.
const smallWrite = 64 << 10

// output puts sealed pages in the order of the file, and keeps its footer.
type output struct {
	sink   io.Writer
	staged column.Vec[byte]
	footer meta.FileMetaData
	leaves []encode.Leaf
	codec  meta.Codec

	// hasNulls says which top-level columns may have had one.
	hasNulls []bool

	dictionaries dictionaries
	sorting      []meta.SortingColumn

	// chunks are those of the open row group.
	chunks []openChunk
	// backlog has the pages of ended row groups that are not written yet.
	backlog []*encode.Page
	// size counts the file's bytes as far as the end of the backlog.
	size int64
}

type openChunk struct {
	pages   []*encode.Page
	summary encode.Summary
}

func newOutput(sink io.Writer, allocator memory.Allocator, elements []meta.SchemaElement, leaves []encode.Leaf, codec meta.Codec) *output {
	o := &output{
		sink: sink, staged: column.NewVec[byte](allocator), leaves: leaves, codec: codec,
		hasNulls: make([]bool, elements[0].NumChildren.V), chunks: make([]openChunk, len(leaves)), size: int64(len(meta.Magic)),
		footer: meta.FileMetaData{
			Version:      1,
			Schema:       elements,
			CreatedBy:    fmt.Sprintf("rugo version %s (build %s)", version.Number, version.Build()),
			ColumnOrders: slices.Repeat([]meta.ColumnOrder{{TypeDefined: &meta.Empty{}}}, len(leaves)),
		},
	}
	o.staged.Append([]byte(meta.Magic)...)
	return o
}

// add takes over a result's pages, and returns their size.
func (o *output) add(result *encoded) (size int64) {
	for _, page := range result.pages {
		chunk := &o.chunks[page.leaf]
		at := len(chunk.pages)
		if page.Type == meta.DictionaryPage {
			at = 0
		}
		chunk.pages = slices.Insert(chunk.pages, at, page.Page)
		size += int64(len(page.Bytes()))
	}
	for i, summary := range result.summaries {
		o.chunks[result.first+i].summary = summary
	}
	return size
}

// endGroup moves the open row group to the backlog. That never holds two.
func (o *output) endGroup(rows int) error {
	if err := o.drainAll(); err != nil {
		return err
	}
	group := meta.RowGroup{NumRows: int64(rows), SortingColumns: o.sorting, FileOffset: o.size}
	for i := range o.chunks {
		chunk := &o.chunks[i]
		described := o.beginChunk(i, chunk.summary)
		for _, page := range chunk.pages {
			addPage(&described, page.Type, page.Encoding, len(page.Bytes()), page.RawSize)
			o.dictionaries.observe(o.leaves[i].Column, page.Type, page.Encoding, page.Values, page.Bytes())
		}
		o.addChunk(&group, described)
		o.backlog = append(o.backlog, chunk.pages...)
		clear(chunk.pages)
		chunk.pages = chunk.pages[:0]
	}
	o.addGroup(group)
	return nil
}

// beginChunk describes a chunk that starts where the file now ends.
func (o *output) beginChunk(leaf int, summary encode.Summary) meta.ColumnMetaData {
	return meta.ColumnMetaData{
		Type: o.leaves[leaf].Type, PathInSchema: o.leaves[leaf].Path, Codec: o.codec, Encodings: []meta.Encoding{meta.RLE},
		NumValues: summary.NumValues, Statistics: summary.Statistics, DataPageOffset: o.size,
	}
}

func addPage(chunk *meta.ColumnMetaData, kind meta.PageType, encoding meta.Encoding, size, rawSize int) {
	if kind == meta.DictionaryPage && chunk.TotalCompressedSize == 0 {
		chunk.DictionaryPageOffset = chunk.DataPageOffset
		chunk.DataPageOffset += int64(size)
	}
	chunk.TotalCompressedSize += int64(size)
	chunk.TotalUncompressedSize += int64(rawSize)
	if !slices.Contains(chunk.Encodings, encoding) {
		chunk.Encodings = append(chunk.Encodings, encoding)
	}
	for i, count := range chunk.EncodingStats {
		if count.PageType == kind && count.Encoding == encoding {
			chunk.EncodingStats[i].Count++
			return
		}
	}
	chunk.EncodingStats = append(chunk.EncodingStats, meta.PageEncodingStats{PageType: kind, Encoding: encoding, Count: 1})
}

func (o *output) addChunk(group *meta.RowGroup, chunk meta.ColumnMetaData) {
	if chunk.Statistics.NullCount != meta.Some[int64](0) {
		o.hasNulls[o.leaves[group.Columns.Len()].Column] = true
	}
	group.Columns.Append(&meta.ColumnChunk{MetaData: chunk})
	group.TotalByteSize += chunk.TotalUncompressedSize
	group.TotalCompressedSize += chunk.TotalCompressedSize
	o.size += chunk.TotalCompressedSize
}

func (o *output) addGroup(group meta.RowGroup) {
	o.dictionaries.endGroup()
	o.footer.RowGroups = append(o.footer.RowGroups, group)
	o.footer.NumRows += group.NumRows
}

func (o *output) hasBacklog() bool { return len(o.backlog) > 0 }

func (o *output) drainAll() error { return o.drain(math.MaxInt64) }

// drain writes about so many bytes of the backlog.
func (o *output) drain(bytes int64) error {
	for bytes > 0 && o.hasBacklog() {
		page := o.backlog[0]
		if err := o.write(page.Bytes()); err != nil {
			return err
		}
		bytes -= int64(len(page.Bytes()))
		page.Release()
		o.backlog = o.backlog[1:]
	}
	return nil
}

func (o *output) write(piece []byte) error {
	if len(piece) >= smallWrite || len(o.staged.Values) >= 2*smallWrite {
		if err := o.writeStaged(); err != nil {
			return err
		}
	}
	if len(piece) < smallWrite {
		o.staged.Append(piece...)
		return nil
	}
	_, err := o.sink.Write(piece)
	return err
}

func (o *output) writeStaged() (err error) {
	if len(o.staged.Values) > 0 {
		_, err = o.sink.Write(o.staged.Values)
		o.staged.Reset()
	}
	return err
}

func (o *output) flush() error {
	defer o.staged.Release()
	if err := o.drainAll(); err != nil {
		return err
	}
	return o.writeStaged()
}

func (o *output) finish(plan *lower.Plan, note func(core.Note)) error {
	if err := o.drainAll(); err != nil {
		return err
	}
	entries := metadata.Stored(plan.Original(), metadata.Layout{Rows: o.footer.NumRows, Categories: o.dictionaries.sharedSize, HasNulls: o.hasNulls})
	if metadata.LosesLabels(plan.Original().Metadata(), entries) {
		note(core.Note{Message: metadata.LabelsLeftOut})
	}
	entries = metadata.Without(entries, meta.ArrowSchemaKey)
	recorded, err := o.recordSchema(plan, entries)
	if err != nil {
		return err
	}
	for i, key := range entries.Keys() {
		o.footer.KeyValueMetadata = append(o.footer.KeyValueMetadata, meta.KeyValue{Key: key, Value: entries.Values()[i]})
	}
	o.footer.KeyValueMetadata = append(o.footer.KeyValueMetadata, recorded)
	tail := meta.Append(nil, &o.footer)
	if len(tail) > math.MaxInt32 {
		return fmt.Errorf("a Parquet footer of over 2 GB is %w", core.ErrLimit)
	}
	tail = append(binary.LittleEndian.AppendUint32(tail, uint32(len(tail))), meta.Magic...)
	if err := o.write(tail); err != nil {
		return err
	}
	return o.flush()
}

func (o *output) release() {
	for _, chunk := range o.chunks {
		column.ReleaseAll(chunk.pages)
	}
	column.ReleaseAll(o.backlog)
	o.staged.Release()
	o.chunks, o.backlog = nil, nil
}
