package infer

import (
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
