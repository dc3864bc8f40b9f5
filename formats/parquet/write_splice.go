package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/parquet/internal/decode"
	"github.com/rugo/rugo/formats/parquet/internal/encode"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/formats/parquet/internal/tree"
)

// Splice implements [core.Splicer]. It takes a row group that is not small, and is
// stored as this writer might have stored it.
func (w *writer) Splice(ctx context.Context, from core.File, rowGroup int) error {
	if err := w.guard.Err(); err != nil {
		return err
	}
	source, ok := from.(*file)
	if !ok || w.choices.level != 0 || w.choices.rowGroupSize != 0 || rowGroup < 0 || rowGroup >= len(source.footer.RowGroups) {
		return errors.ErrUnsupported
	}
	chunks := w.chunksToCopy(source, rowGroup)
	if chunks == nil {
		return errors.ErrUnsupported
	}
	return w.guard.Do(ctx, func() error {
		if err := w.endGroup(ctx); err != nil {
			return err
		}
		if err := w.output.drainAll(); err != nil {
			return err
		}
		original := &source.footer.RowGroups[rowGroup]
		group := meta.RowGroup{NumRows: original.NumRows, SortingColumns: original.SortingColumns, FileOffset: w.output.size}
		for _, chunk := range chunks {
			copied, err := w.copyChunk(ctx, source, chunk)
			if err != nil {
				return err
			}
			w.output.addChunk(&group, copied)
		}
		w.output.addGroup(group)
		return nil
	})
}

type sourceChunk struct {
	leaf *tree.Node
	*meta.ColumnMetaData
}

// chunksToCopy is nil if the row group is better decoded. That is so of one with
// damaged metadata too, since reading it gives the error.
func (w *writer) chunksToCopy(source *file, rowGroup int) (chunks []sourceChunk) {
	original := &source.footer.RowGroups[rowGroup]
	if original.NumRows < fewestGroupRows && max(original.TotalCompressedSize, original.TotalByteSize) < mostGroupBytes || !w.isLaidOutAs(source) {
		return nil
	}
	group, size := source.group(rowGroup, leafCount(source.columns)), int64(0)
	for _, node := range source.columns {
		for _, leaf := range node.AppendLeaves(nil) {
			chunk, err := group.Chunk(leaf)
			if err != nil || chunk.Codec != w.choices.codec || slices.ContainsFunc(chunk.Encodings, isRareEncoding) {
				return nil
			}
			if leaf.Calendar != nil { // Its values change as they are read.
				return nil
			}
			chunks, size = append(chunks, sourceChunk{leaf, chunk}), size+chunk.TotalCompressedSize
		}
	}
	if original.NumRows < fewestGroupRows && size < mostGroupBytes {
		return nil
	}
	return chunks
}

// isRareEncoding is true of those that some engines cannot read.
func isRareEncoding(encoding meta.Encoding) bool {
	return encoding > meta.BitPacked && encoding != meta.RLEDictionary
}

// isLaidOutAs compares the Arrow types too, since they say what some numbers mean.
func (w *writer) isLaidOutAs(source *file) bool {
	table, err := source.table()
	return err == nil && slices.EqualFunc(w.output.footer.Schema[1:], source.footer.Schema[1:], storesAlike) &&
		slices.EqualFunc(w.plan.Original().Fields(), table.schema.Fields(), func(a, b arrow.Field) bool {
			return a.Name == b.Name && arrow.TypeEqual(a.Type, b.Type)
		})
}

func storesAlike(a, b meta.SchemaElement) bool {
	return a.Type == b.Type && a.Repetition == b.Repetition && a.NumChildren.V == b.NumChildren.V &&
		(a.Type.V != meta.FixedLenByteArray || a.TypeLength == b.TypeLength) && reflect.DeepEqual(annotation(&a), annotation(&b))
}

// annotation leaves out one that only repeats the physical type.
func annotation(element *meta.SchemaElement) meta.LogicalType {
	logical := element.Logical()
	if integer := logical.Integer; integer != nil && integer.IsSigned && integer.BitWidth >= 32 {
		logical.Integer = nil
	}
	return logical
}

// copyChunk writes each page under a new header, which has a checksum whether or
// not the old one had.
func (w *writer) copyChunk(ctx context.Context, source *file, chunk sourceChunk) (meta.ColumnMetaData, error) {
	column := decode.NewColumn(chunk.leaf, w.env.Allocator)
	copied := w.output.beginChunk(chunk.leaf.Leaf, encode.Summary{Statistics: source.trustedStatistics(column, chunk.Statistics)})
	copied.Encodings = slices.Clone(chunk.Encodings)
	// Bounds may leave out NaNs that the source did not count.
	counts := w.output.leaves[chunk.leaf.Leaf].IsFloat() && !chunk.Statistics.NaNCount.Valid
	var nans decode.NaNCounter
	defer nans.Release()
	pages := source.pages.Pages(column, chunk.ColumnMetaData)
	defer pages.Rest()
	for {
		page, err := pages.Next()
		if err != nil {
			return copied, core.InFile(source.src.Name(), err)
		}
		if page == nil {
			break
		}
		err = w.copyPage(&copied, chunk.leaf, page, source.src.Name())
		if err == nil && counts {
			err = core.InFile(source.src.Name(), nans.Add(page))
		}
		page.Release()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return copied, err
		}
	}
	if copied.NumValues != chunk.NumValues {
		err := fmt.Errorf("damaged column chunk: it has %d values of %d", copied.NumValues, chunk.NumValues)
		return copied, &core.DataError{Path: source.src.Name(), Column: chunk.leaf.Path(), Err: err}
	}
	if counts {
		copied.Statistics.CountNaNs(nans.Count)
	}
	return copied, nil
}

func (w *writer) copyPage(chunk *meta.ColumnMetaData, leaf *tree.Node, page *decode.Page, name string) error {
	stored, err := page.Stored()
	if err != nil {
		return core.InFile(name, err)
	}
	if page.Header.Type == meta.DataPage || page.Header.Type == meta.DataPageV2 {
		chunk.NumValues += int64(page.Left)
	}
	header := encode.AppendHeader(nil, page.Header, stored)
	addPage(chunk, page.Header.Type, page.Encoding, len(header)+len(stored), len(header)+int(page.Header.UncompressedPageSize))
	w.output.dictionaries.observe(w.output.leaves[leaf.Leaf].Column, page.Header.Type, page.Encoding, page.Left, stored)
	if err := w.output.write(header); err != nil {
		return err
	}
	return w.output.write(stored)
}

// trustedStatistics drops bounds that would mislead in a file of ours.
func (f *file) trustedStatistics(column *decode.Column, given meta.Statistics) meta.Statistics {
	kept := given
	kept.MinValue, kept.MaxValue = f.trustedBounds(&inspected{Column: column}, &given)
	kept.Min, kept.Max = nil, nil
	if kept.MinValue == nil || kept.MaxValue == nil || kept.NaNCount.V > 0 {
		kept.DropBounds()
	}
	return kept
}
