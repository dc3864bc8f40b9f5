package jsonl

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/textout"
)

var writeOptions core.OptionSet

// newWriter writes an object on each line, alone or as the items of one array.
func newWriter(w io.Writer, schema *arrow.Schema, config core.CreateConfig, asArray bool) (core.Writer, error) {
	if _, err := writeOptions.Resolve(config.Options); err != nil {
		return nil, err
	}
	before, after, frame := "", "\n", textout.Frame{}
	if asArray {
		before, after = ",\n", ""
		frame = textout.Frame{Head: []byte("["), Separator: len(","), Tail: []byte("\n]\n")}
	}
	rows, err := text.NewJSONRows(schema, before, after)
	if err != nil {
		return nil, err
	}
	return textout.NewWriter(w, config.Env, schema, rows, frame), nil
}
