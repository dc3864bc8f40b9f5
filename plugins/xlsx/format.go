// Package xlsx reads the sheets of an Excel workbook, and writes one.
//
// excelize makes the frame of a new workbook. The cells are streamed here, since
// neither of its streaming interfaces keeps every value. Its row iterator gives
// strings alone, so that the text "1", the number 1, TRUE and a date look alike.
// Its stream writer cuts floats to 15 digits, and turns control characters into
// U+FFFD with no way to pass them escaped.
package xlsx

import "github.com/rugo/rugo/core"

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
		ReadOptions: core.OptionSet{
			{Name: "sheet", Kind: core.ListOption, Help: "a sheet to read, by name or by number from 1, or * for all that are visible (repeatable)"},
			{Name: "skip", Kind: core.IntOption, Help: "rows to skip above the table"},
			{Name: "skip-footer", Kind: core.IntOption, Help: "how many rows that are not blank come after the table"},
			{Name: "header", Kind: core.BoolOption, Help: "the first row names the columns"},
			{Name: "no-header", Kind: core.BoolOption, Help: "the first row is data"},
			{Name: "null", Kind: core.ListOption, Help: "a word that stands for null, in place of the usual ones"},
			{Name: "formula-zeros", Kind: core.StringOption, Help: "how to read formulas whose saved 0 may be a placeholder", Choices: []string{"keep", "null"}},
			{Name: "date-order", Kind: core.StringOption, Help: "how --type reads dates held as text", Choices: []string{"dmy", "mdy"}},
		},
		WriteOptions: core.OptionSet{
			{Name: "sheet", Kind: core.ListOption, Help: "the name of the new sheet", Default: "Sheet1"},
		},
		Views: []core.View{{Name: "sheets", Summary: "List the sheets of a workbook"}},
	}
}
