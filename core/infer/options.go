package infer

import (
	"errors"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/text"
)

// RulesOf reads the options null, date-order and decimal, where they are set.
func RulesOf(options core.Options) Rules {
	var rules Rules
	if options.Has("null") {
		rules.Nulls = options["null"]
	}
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

// HeaderModeOf reads the options header and no-header, and checks skip and skip-footer.
func HeaderModeOf(options core.Options) (HeaderMode, error) {
	for _, name := range []string{"skip", "skip-footer"} {
		if options.Int(name) < 0 {
			return 0, &core.OptionError{Name: name, Err: errors.New("cannot be negative")}
		}
	}
	switch {
	case options.Bool("header") && options.Bool("no-header"):
		return 0, &core.OptionError{Name: "header", Err: errors.New("contradicts --no-header")}
	case options.Bool("header"):
		return HasHeader, nil
	case options.Bool("no-header"):
		return NoHeader, nil
	}
	return GuessHeader, nil
}
