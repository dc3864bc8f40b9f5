package csv

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/textout"
)

// delimiterKey is the schema metadata by which a source's delimiter reaches the writer.
const delimiterKey = "rugo.csv.delimiter"

var writeOptions = core.OptionSet{
	{Name: "delimiter", Kind: core.StringOption, Help: "the characters between fields, or tab"},
	{Name: "no-header", Kind: core.BoolOption, Help: "leave out the line of column names"},
	{Name: "null", Kind: core.ListOption, Help: "the text of every null, which may be empty"},
}

// newWriter uses the delimiter given unless an option or the source names another.
func newWriter(w io.Writer, schema *arrow.Schema, config core.CreateConfig, delimiter byte) (core.Writer, error) {
	options, err := writeOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	dialect, err := dialectToWrite(options, schema, delimiter)
	if err != nil {
		return nil, err
	}
	rows, err := text.NewCSVRows(schema, dialect)
	if err != nil {
		return nil, err
	}
	var frame textout.Frame
	if !options.Bool("no-header") {
		if frame.Head, err = dialect.Header(schema); err != nil {
			return nil, err
		}
	}
	if !options.Has("null") {
		plain, marked := dialect.NullRow(schema)
		frame.Filler = plain
		frame.LastFiller = func() []byte { return lastNullRow(config.Env.WithDefaults(), plain, marked) }
	}
	return textout.NewWriter(w, config.Env, schema, rows, frame), nil
}

func dialectToWrite(options core.Options, schema *arrow.Schema, preferred byte) (dialect text.CSV, err error) {
	dialect = text.CSV{Delimiter: string(rune(preferred)), Null: options.String("null")}
	name, named := schema.Metadata().GetValue(delimiterKey)
	if options.Has("delimiter") {
		name, named = options.String("delimiter"), true
	}
	if named {
		if dialect.Delimiter, err = parseDelimiter(name); err != nil {
			return dialect, err
		}
	}
	switch null := dialect.Null; {
	case dialect.Delimiter == runsOfSpaces:
		return dialect, &core.OptionError{Name: "delimiter", Err: errors.New("runs of spaces are read but not written, as they cannot show an empty field")}
	case strings.ContainsAny(null, "\"\r\n") || strings.Contains(null, dialect.Delimiter[:1]) || null != strings.TrimSpace(null) || !utf8.ValidString(null):
		return dialect, &core.OptionError{Name: core.ForWriter("null"), Err: fmt.Errorf("%q would need quotes, which mark text", null)}
	}
	return dialect, nil
}

// lastNullRow keeps a table's last rows from passing for padding, if it can.
func lastNullRow(env core.Env, plain, marked []byte) []byte {
	if marked == nil {
		env.Note(core.Note{Message: "the last row is all null, so readers may drop it as padding; " +
			"--schema keeps it on reading, and --out-null TEXT writes every null as TEXT"})
		return plain
	}
	env.Note(core.Note{Message: `the last row is all null, so it has a "" to tell it from padding, which PostgreSQL refuses; ` +
		"--out-null TEXT writes every null as TEXT, even empty, and no mark"})
	return marked
}
