package csv

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/text"
	"github.com/rugo/rugo/core/textout"
)

// delimiterKey is the schema metadata by which a source's delimiter reaches the writer.
const delimiterKey = "rugo.csv.delimiter"

var writeOptions = core.OptionSet{
	{Name: "delimiter", Kind: core.StringOption, Help: "the character between fields, or tab"},
	{Name: "no-header", Kind: core.BoolOption, Help: "leave out the line of column names"},
}

// newWriter uses the delimiter given unless an option or the source names another.
func newWriter(w io.Writer, schema *arrow.Schema, config core.CreateConfig, delimiter byte) (core.Writer, error) {
	options, err := writeOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	name, named := schema.Metadata().GetValue(delimiterKey)
	if options.Has("delimiter") {
		name, named = options.String("delimiter"), true
	}
	if named {
		if delimiter, err = parseDelimiter(name); err != nil {
			return nil, err
		}
	}
	rows, err := text.NewCSVRows(schema, delimiter)
	if err != nil {
		return nil, err
	}
	var frame textout.Frame
	if !options.Bool("no-header") {
		if frame.Head, err = text.CSVHeader(schema, delimiter); err != nil {
			return nil, err
		}
	}
	return textout.NewWriter(w, config.Env, schema, rows, frame), nil
}
