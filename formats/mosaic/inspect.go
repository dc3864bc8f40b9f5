package mosaic

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/lower"
)

// Schema implements [core.Inspector].
func (f *File) Schema(context.Context) (*arrow.Schema, error) { return f.tableSchema(), nil }

// NumRows implements [core.Inspector].
func (f *File) NumRows(context.Context) (rows int64, _ error) {
	for i := range f.groups {
		rows += int64(f.groups[i].rows)
	}
	return rows, nil
}

// A chunkSource is what the chunks of one stored column have in common.
type chunkSource struct {
	blank  core.Chunk
	sorted int
	// raise is set if the bounds are of another type than the chunk.
	raise    *lower.Plan
	noBounds bool
}

// maxChunks is needed because a row group of any width can take a few bytes.
const maxChunks = 1 << 24

// RowGroups implements [core.Inspector].
func (f *File) RowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	_, positions, err := core.Project(f.tableSchema(), columns)
	if err != nil {
		return nil, err
	}
	var sources []chunkSource
	for _, position := range positions {
		sources = append(sources, f.chunkSources(position)...)
	}
	if len(sources)*len(f.groups) > maxChunks {
		return nil, f.inFile(fmt.Errorf("%d columns in %d row groups are too many to list: %w", len(sources), len(f.groups), core.ErrLimit))
	}
	groups := make([]core.RowGroup, len(f.groups))
	for i := range groups {
		groups[i].NumRows = int64(f.groups[i].rows)
		if groups[i].Chunks, err = f.chunks(&f.groups[i], sources); err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return nil, err
		}
	}
	return groups, nil
}

func (f *File) chunkSources(position int) []chunkSource {
	original, parts := f.tableSchema().Field(position), []int{position}
	var plan *lower.Plan
	if f.plan != nil {
		plan, parts = f.plan.Project(parts)
	}
	sources := make([]chunkSource, len(parts))
	for i, part := range parts {
		s := &sources[i]
		s.sorted = f.schema.order[part]
		stored := &f.schema.fields[s.sorted]
		s.blank = core.Chunk{
			Column: original.Name, Type: stored.Type, PhysicalType: physicalName(stored), Codec: f.Compression(),
			StoredBytes: core.Unknown, RawBytes: core.Unknown, NullCount: core.Unknown, DistinctCount: core.Unknown,
		}
		if !stored.Nullable {
			s.blank.NullCount = 0
		}
		switch {
		case plan == nil || !plan.Changed():
		case len(parts) > 1 || isComposite(original.Type):
			s.blank.Leaf = stored.Name
		default:
			s.blank.Type, s.raise, s.noBounds = original.Type, plan, !keepsOrder(original.Type, stored.Type)
		}
	}
	return sources
}

func (f *File) chunks(group *rowGroup, sources []chunkSource) ([]core.Chunk, error) {
	if len(sources) == 0 {
		return nil, nil
	}
	stats := make(map[int]stat, len(group.stats))
	for _, s := range group.stats {
		stats[s.column] = s
	}
	chunks := make([]core.Chunk, len(sources))
	for i, source := range sources {
		chunk, e := source.blank, group.bucket(f.schema.bucketOf(source.sorted))
		if from, to := f.schema.span(e.number); to-from == 1 {
			if chunk.StoredBytes = int64(e.stored); !e.paged() {
				chunk.RawBytes = int64(e.payload)
			}
		}
		if s, found := stats[source.sorted]; found {
			bounds, err := f.bounds(s)
			if err != nil {
				return nil, err
			}
			chunk.NullCount, chunk.Bounds = int64(s.nulls), source.usable(bounds)
		}
		chunks[i] = chunk
	}
	return chunks, nil
}

// usable returns stored bounds as a chunk's, or nil if they say nothing of it.
func (s chunkSource) usable(bounds arrow.Array) arrow.Array {
	if bounds == nil || s.noBounds || hasNaN(bounds) {
		return nil
	}
	if s.raise == nil {
		return bounds
	}
	return s.raise.RaiseBounds(bounds)
}

func hasNaN(bounds arrow.Array) bool {
	t := bounds.DataType()
	return arrow.IsFloating(t.ID()) && arrays.CountNaNs(column.RawBuffer(bounds.Data(), 1), kindOf(t).nativeWidth()) > 0
}

func isComposite(t arrow.DataType) bool {
	_, nested := arrays.ValueType(t).(arrow.NestedType)
	return nested
}

// keepsOrder is false for numbers that were lowered to text.
func keepsOrder(original, stored arrow.DataType) bool {
	values, isString := arrays.ValueType(original).(arrow.BinaryDataType)
	return stored.ID() != arrow.STRING || isString && values.IsUtf8()
}

func physicalName(f *Field) string {
	return [...]string{
		typeBoolean: "BOOLEAN", typeTinyint: "TINYINT", typeSmallint: "SMALLINT", typeInt: "INT", typeBigint: "BIGINT",
		typeFloat: "FLOAT", typeDouble: "DOUBLE", typeDate: "DATE", typeString: "STRING", typeBytes: "BYTES",
		typeDecimal: "DECIMAL", typeTime: "TIME", typeTimestamp: "TIMESTAMP", typeZonedTimestamp: "TIMESTAMP_LTZ",
		typeArray: "ARRAY", typeMap: "MAP",
	}[f.appendType(nil)[0]]
}
