package rugo_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/testcases"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/plugins/avro"
	"github.com/rugo/rugo/plugins/xlsx"
)

// optionsOf reads flags such as --skip 2 --no-header, with the plugins' formats built in.
func optionsOf(flags ...string) rugo.Options {
	options := rugo.Options{Format: core.Options{}, Formats: rugo.Builtins().With(avro.Format{}, xlsx.Format{})}
	for i, flag := range flags {
		name, isFlag := strings.CutPrefix(flag, "--")
		value := "true"
		if i+1 < len(flags) && !strings.HasPrefix(flags[i+1], "--") {
			value = flags[i+1]
		}
		switch {
		case !isFlag:
		case name == "from":
			options.From = value
		case name == "type":
			column, typeName, _ := strings.Cut(value, "=")
			options.Stated.Columns = map[string]arrow.DataType{column: must(text.ParseType(typeName))}
		default:
			options.Format[name] = append(options.Format[name], value)
		}
	}
	return options
}

func tryLoad(t *testing.T, path string, options rugo.Options) (loaded formattest.Table, _ error) {
	table, err := rugo.Open(t.Context(), path, options)
	if err != nil {
		return loaded, err
	}
	defer table.Close()
	if loaded.Schema, err = table.Schema(t.Context()); err != nil {
		return loaded, err
	}
	for batch, err := range table.Batches(t.Context()) {
		if err != nil {
			return loaded, err
		}
		batch.Retain()
		loaded.Batches = append(loaded.Batches, batch)
	}
	return loaded, nil
}

func TestCases(t *testing.T) {
	for _, c := range testcases.Load(t, ".") {
		if c.Path() == "" {
			continue // The formats' own tests read the large ones.
		}
		got, err := tryLoad(t, c.Path(), optionsOf(c.Args...))
		if err := c.Check(got.Schema, got.Batches, err); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
	}
}
