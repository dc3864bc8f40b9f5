// Package mosaic reads and writes Mosaic v1, the format of Apache Paimon for very
// wide tables.
//
// A file sorts its columns by name and deals them into buckets. Each row group
// stores each bucket either as one compressed piece (monolithic) or with a piece
// for each column (paged), so a reader pays only for the buckets that it needs.
package mosaic

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/lower"
)

// Format is the Mosaic format.
type Format struct{}

// Describe implements [core.Format].
func (Format) Describe() core.Descriptor {
	return core.Descriptor{
		Name:         "mosaic",
		Summary:      "Apache Paimon Mosaic, for very wide tables",
		Extensions:   []string{".mosaic"},
		Magic:        []core.Magic{{Offset: -int64(len(Magic)), Bytes: []byte(Magic)}},
		Reads:        true,
		Writes:       true,
		Types:        heldTypes(),
		ReadOptions:  readOptions(),
		WriteOptions: writeOptions(),
		Views:        describeViews(),
	}
}

// Open implements [core.Format]. The file is a [*File].
func (Format) Open(ctx context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	file, err := Open(src, config)
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Create implements [core.Format].
func (Format) Create(ctx context.Context, w io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return newWriter(w, schema, config)
}

func heldTypes() core.TypeSet {
	return core.TypeSet{
		"bool", "int8", "int16", "int32", "int64", "float32", "float64", "decimal128",
		"string", "binary", "date32", "time32[ms]", "timestamp[ms]", "timestamp[us]", "timestamp[ns]",
		"list", "map", lower.NegativeScale,
	}
}

func readOptions() core.OptionSet {
	return core.OptionSet{
		{Name: "stored", Kind: core.BoolOption, Help: "read the columns as they are stored, without restoring lowered types"},
	}
}
