package csv

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/decode"
	"github.com/rugo/rugo/internal/text/infer"
)

func readOptions() core.OptionSet {
	return slices.Concat(
		core.OptionSet{
			{Name: "delimiter", Kind: core.StringOption, Help: "the characters between fields, tab, or spaces for runs of them"},
			{Name: "quote", Kind: core.StringOption, Help: `the character around quoted fields, if not ", or none`},
			{Name: "escape", Kind: core.StringOption, Help: `the character that makes data of a quote or delimiter, such as \, or none`},
		},
		infer.HeaderOptions(),
		core.OptionSet{{Name: "unnamed", Kind: core.StringOption, Choices: []string{"first", "last"}, Help: "the column that a header one name short leaves out"}},
		infer.ValueOptions(),
		core.OptionSet{
			decode.EncodingOption(),
			{Name: "pad-rows", Kind: core.BoolOption, Help: "fill short rows with nulls, and ignore empty fields beyond the last column"},
		},
	)
}

// settings are the read options. In the dialect, zero is left to be found.
type settings struct {
	dialect
	// longDelimiter is set in place of the dialect's, for one of more than a byte.
	longDelimiter string
	guessQuote    bool

	skip, skipFooter       int
	hasSkip, hasSkipFooter bool
	header                 infer.HeaderMode
	unnamed                string
	padRows                bool
	encoding               string
	rules                  infer.Rules
}

func parseSettings(format Format, given core.Options) (s settings, err error) {
	options, err := format.Describe().ReadOptions.Resolve(given)
	if err != nil {
		return s, err
	}
	s = settings{
		skip: options.Int("skip"), hasSkip: options.Has("skip"),
		skipFooter: options.Int("skip-footer"), hasSkipFooter: options.Has("skip-footer"),
		unnamed: options.String("unnamed"), padRows: options.Bool("pad-rows"),
		encoding: options.String("encoding"), rules: infer.RulesOf(options),
	}
	if s.header, err = infer.HeaderModeOf(options); err != nil {
		return s, err
	}
	if format.Copy {
		s.dialect, s.rules.Postgres = copyDialect, true
		return s, nil
	}
	err = s.parseDialect(options)
	return s, err
}

func (s *settings) parseDialect(options core.Options) (err error) {
	if options.Has("delimiter") {
		delimiter, err := parseDelimiter(options.String("delimiter"))
		if err != nil {
			return err
		}
		s.setDelimiter(delimiter)
	}
	if s.quote, err = parseMark(options, "quote", s.delimiter); err != nil {
		return err
	}
	if s.guessQuote = s.quote == 0; s.guessQuote {
		s.quote = '"'
	}
	// A quote escapes itself in any case.
	if s.escape, err = parseMark(options, "escape", s.delimiter); s.escape == s.quote {
		s.escape = none
	}
	return err
}

func (s *settings) setDelimiter(delimiter string) {
	if len(delimiter) == 1 {
		s.delimiter = delimiter[0]
	} else {
		s.longDelimiter = delimiter
	}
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
