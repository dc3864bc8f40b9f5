// Package xlsx reads the sheets of an Excel workbook, and writes one.
//
// It streams the XML itself, as the libraries' streaming interfaces do not keep every
// value: they give the text "1", the number 1, TRUE and a date alike, or cut floats to 15 digits.
package xlsx

import (
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk/cells"
)

// Format is xlsx as a [core.Format].
type Format struct{}

// Describe implements [core.Format].
func (Format) Describe() core.Descriptor {
	return core.Descriptor{
		Name:       "xlsx",
		Summary:    "Excel workbooks",
		Extensions: []string{".xlsx"},
		Magic:      []core.Magic{{Bytes: []byte("PK\x03\x04")}},
		Reads:      true,
		Writes:     true,
		Infers:     true,
		TakesForms: true,
		ReadOptions: slices.Concat(
			core.OptionSet{{Name: "sheet", Kind: core.ListOption, Help: "a sheet to read, by name or by number from 1, or * for all that are visible (repeatable)"}},
			// A workbook's numbers have a point, whatever its language.
			slices.DeleteFunc(cells.Options(), func(option core.Option) bool { return option.Name == "decimal" }),
			core.OptionSet{{Name: "formula-zeros", Kind: core.StringOption, Help: "how to read formulas whose saved 0 may be a placeholder", Choices: []string{"keep", "null"}}},
		),
		WriteOptions: core.OptionSet{
			{Name: "sheet", Kind: core.ListOption, Help: "the name of the new sheet", Default: "Sheet1"},
		},
		Views: []core.View{{Name: "sheets", Summary: "List the sheets of a workbook"}},
	}
}
