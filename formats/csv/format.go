// Package csv reads and writes delimited text.
//
// Opening a file finds its dialect, header and widths from its first rows, by rules
// that the scanner knows nothing of. The rest is cut into chunks that are scanned in parallel. Each chunk guesses where
// its first row starts, and counts only once the chunk before it has ended there.
// Within a chunk, a vector index finds the separators of a block of rows, and
// package infer builds the block's columns one at a time.
package csv

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// Format is CSV, or with Tabs set, TSV. Either reads any of the common delimiters. With
// Copy set, it is the text that PostgreSQL's COPY and MySQL's dumps have.
type Format struct{ Tabs, Copy bool }

// Describe implements [core.Format].
func (f Format) Describe() core.Descriptor {
	d := core.Descriptor{
		Name: "csv", Summary: "Comma-separated values", Extensions: []string{".csv"}, Opening: []string{""},
		Reads: true, Writes: true, Infers: true, TakesForms: true, Syntax: "csv",
		ReadOptions: readOptions(), WriteOptions: writeOptions,
	}
	if f.Tabs {
		d.Name, d.Summary, d.Extensions, d.Opening = "tsv", "Tab-separated values", []string{".tsv", ".tab"}, nil
	}
	if f.Copy {
		d.Name, d.Summary, d.Extensions, d.Opening = "pgcopy", "Text of PostgreSQL's COPY and MySQL's dumps", []string{".pgcopy"}, nil
		d.Syntax, d.ReadOptions, d.WriteOptions = "pgcopy", copyReadOptions(), copyWriteOptions
	}
	return d
}

func (f Format) delimiter() byte {
	if f.Tabs || f.Copy {
		return '\t'
	}
	return ','
}

// Open implements [core.Format].
func (f Format) Open(ctx context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	opened, err := open(ctx, f, src, config)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// Create implements [core.Format].
func (f Format) Create(_ context.Context, w io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	if f.Copy {
		return newCopyWriter(w, schema, config)
	}
	return newWriter(w, schema, config, f.delimiter())
}
