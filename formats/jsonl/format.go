// Package jsonl reads and writes JSON rows: one object to a line, objects one
// after another, or arrays of objects, which may be inside objects. Rows that are
// arrays are read as cells.
package jsonl

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/decode"
)

// Format is the format jsonl, or json. They read the same files.
type Format struct {
	// Array makes it json, which writes one array where jsonl writes lines.
	Array bool
}

// Describe implements [core.Format].
func (f Format) Describe() core.Descriptor {
	d := core.Descriptor{
		Name: "jsonl", Summary: "JSON Lines: one object to a line",
		Extensions: []string{".jsonl", ".ndjson"}, Opening: []string{"{"},
		Reads: true, Writes: true, Infers: true, TakesForms: true, Syntax: "json", QuotesText: true, Sparse: true,
		ReadOptions:  readOptions(),
		WriteOptions: writeOptions,
	}
	if f.Array {
		d.Name, d.Summary = "json", "JSON: one array of objects"
		d.Extensions, d.Opening = []string{".json"}, []string{"["}
	}
	return d
}

func readOptions() core.OptionSet {
	records := core.Option{Name: "records", Kind: core.StringOption, Help: "the array inside an object that holds the rows, such as data or result.orders"}
	return append(core.OptionSet{decode.EncodingOption(), records}, headerOptions()...)
}

// Open implements [core.Format].
func (f Format) Open(ctx context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	options, err := f.Describe().ReadOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	config.Env = config.Env.WithDefaults()
	text, err := decode.Open(ctx, src, options.String("encoding"), config.Env.TempDir)
	if err != nil {
		return nil, err
	}
	opened, err := newFile(text, config, options)
	if err != nil {
		text.Close()
		return nil, core.InFile(src.Name(), err)
	}
	opened.settleSpellings(ctx)
	return opened, nil
}

// Create implements [core.Format].
func (f Format) Create(_ context.Context, w io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	return newWriter(w, schema, config, f.Array)
}
