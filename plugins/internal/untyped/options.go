package untyped

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/jsonvalue"
)

// Options are the user's word on how cells are spelled.
func Options() core.OptionSet {
	return core.OptionSet{
		{Name: "null", Kind: core.ListOption, Help: "a word that stands for null, in place of the usual ones"},
		{Name: "date-order", Kind: core.StringOption, Help: "how to read dates such as 01/02/2024", Choices: []string{"dmy", "mdy"}},
		{Name: "decimal", Kind: core.StringOption, Help: "the decimal mark of numbers", Choices: []string{".", ",", "point", "comma"}},
	}
}

// Rules reads those of [Options] that are set.
func Rules(options core.Options, allocator memory.Allocator) infer.Rules {
	rules := infer.RulesOf(options)
	rules.Nulls = options["null"] // Here an empty list means that no word is null.
	rules.Nested = func(t arrow.DataType) (infer.Appender, error) {
		builder, err := jsonvalue.NewBuilder(allocator, t)
		if err != nil {
			return nil, err
		}
		return builder, nil
	}
	return rules
}
