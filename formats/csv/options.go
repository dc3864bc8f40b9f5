package csv

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/source"
)

func readOptions() core.OptionSet {
	return core.OptionSet{
		{Name: "delimiter", Kind: core.StringOption, Help: "the character between fields, or tab"},
		{Name: "quote", Kind: core.StringOption, Default: `"`, Help: "the character around quoted fields, or none"},
		{Name: "escape", Kind: core.StringOption, Help: `the character that makes data of a quote or delimiter, such as \, or none`},
		{Name: "skip", Kind: core.IntOption, Help: "how many lines come before the table"},
		{Name: "header", Kind: core.BoolOption, Help: "the first row holds the column names"},
		{Name: "no-header", Kind: core.BoolOption, Help: "there is no line of column names"},
		{Name: "null", Kind: core.ListOption, Help: "a word for null, in place of NA, null and the like (repeatable)"},
		{Name: "date-order", Kind: core.StringOption, Choices: []string{"dmy", "mdy"}, Help: "how to read dates such as 01/02/2024"},
		{Name: "decimal", Kind: core.StringOption, Choices: []string{".", ",", "point", "comma"}, Help: "the decimal mark of numbers"},
		source.EncodingOption(),
		{Name: "pad-rows", Kind: core.BoolOption, Help: "fill short rows with nulls, and ignore empty fields beyond the last column"},
	}
}

// settings are the read options. In the dialect, zero is left to be found.
type settings struct {
	dialect
	skip     int
	hasSkip  bool
	header   infer.HeaderMode
	padRows  bool
	encoding string
	rules    infer.Rules
}

func parseSettings(given core.Options) (s settings, err error) {
	options, err := readOptions().Resolve(given)
	if err != nil {
		return s, err
	}
	s = settings{
		skip: options.Int("skip"), hasSkip: options.Has("skip"),
		padRows: options.Bool("pad-rows"), encoding: options.String("encoding"), rules: infer.RulesOf(options),
	}
	switch {
	case s.skip < 0:
		return s, &core.OptionError{Name: "skip", Err: errors.New("cannot be negative")}
	case options.Bool("header") && options.Bool("no-header"):
		return s, &core.OptionError{Name: "header", Err: errors.New("contradicts --no-header")}
	case options.Bool("header"):
		s.header = infer.HasHeader
	case options.Bool("no-header"):
		s.header = infer.NoHeader
	}
	s.dialect, err = parseDialect(options)
	return s, err
}

func parseDialect(options core.Options) (d dialect, err error) {
	if options.Has("delimiter") {
		if d.delimiter, err = parseDelimiter(options.String("delimiter")); err != nil {
			return d, err
		}
	}
	if d.quote, err = parseMark(options, "quote", d.delimiter); err != nil {
		return d, err
	}
	// A quote escapes itself in any case.
	if d.escape, err = parseMark(options, "escape", d.delimiter); d.escape == d.quote {
		d.escape = none
	}
	return d, err
}

func parseMark(options core.Options, name string, delimiter byte) (byte, error) {
	switch value := options.String(name); {
	case !options.Has(name):
		return 0, nil
	case value == "" || value == "none":
		return none, nil
	case len(value) == 1 && value[0] > ' ' && value[0] < utf8.RuneSelf && value[0] != delimiter:
		return value[0], nil
	default:
		return 0, &core.OptionError{Name: name, Err: fmt.Errorf("%q is not none, or one ASCII character other than the delimiter", value)}
	}
}
