package infer

import (
	"errors"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// ValueOptions are the user's word on how cells are spelled.
func ValueOptions() core.OptionSet {
	return core.OptionSet{
		{Name: "null", Kind: core.ListOption, Help: "a word for null, in place of NA, null and the like (repeatable)"},
		{Name: "date-order", Kind: core.StringOption, Choices: []string{"dmy", "mdy"}, Help: "how to read dates such as 01/02/2024"},
		{Name: "decimal", Kind: core.StringOption, Choices: []string{".", ",", "point", "comma"}, Help: "the decimal mark of numbers"},
	}
}

// HeaderOptions are the user's word on where a table starts and ends.
func HeaderOptions() core.OptionSet {
	return core.OptionSet{
		{Name: "skip", Kind: core.IntOption, Help: "how many lines come before the table"},
		{Name: "skip-footer", Kind: core.IntOption, Help: "how many rows that are not blank come after the table"},
		{Name: "header", Kind: core.BoolOption, Help: "the first row holds the column names"},
		{Name: "no-header", Kind: core.BoolOption, Help: "there is no line of column names"},
	}
}

// RulesOf reads those of [ValueOptions] that are set. An empty list of nulls means that no word is null.
func RulesOf(options core.Options) Rules {
	rules := Rules{Nulls: options["null"]}
	switch options.String("date-order") {
	case "dmy":
		rules.Order = text.DayFirst
	case "mdy":
		rules.Order = text.MonthFirst
	}
	switch options.String("decimal") {
	case ".", "point":
		rules.Decimal = '.'
	case ",", "comma":
		rules.Decimal = ','
	}
	return rules
}

// HeaderModeOf reads and checks [HeaderOptions].
func HeaderModeOf(options core.Options) (HeaderMode, error) {
	for _, name := range []string{"skip", "skip-footer"} {
		if options.Int(name) < 0 {
			return 0, &core.OptionError{Name: name, Err: errors.New("cannot be negative")}
		}
	}
	switch {
	case options.Bool("header") && options.Bool("no-header"):
		return 0, &core.OptionError{Name: "header", Err: core.Advise("contradicts %s", core.Flag("no-header"))}
	case options.Bool("header"):
		return HasHeader, nil
	case options.Bool("no-header"):
		return NoHeader, nil
	}
	return GuessHeader, nil
}
