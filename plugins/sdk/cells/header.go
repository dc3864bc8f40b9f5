package cells

import (
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/infer"
)

// HeadRows is how many rows [Table.FindHeader] can use.
const HeadRows = infer.HeadRows

// Row is a row that is not blank.
type Row struct {
	Line  int64
	Cells [][]byte
}

func inferred(rows []Row) []infer.Row {
	converted := make([]infer.Row, len(rows))
	for i, row := range rows {
		converted[i] = infer.Row(row)
	}
	return converted
}

// Header says where a table starts, and what its columns are called.
type Header struct {
	// Names are distinct and not empty. The last Unnamed of them are not the file's own.
	Names   []string
	Unnamed int
	// Titles is the number of rows above the table, and Data the index of its first row of
	// values. They are equal if it has no header.
	Titles, Data int
	// Notes are given to the user.
	Notes []core.Note

	found infer.Header
}

// Named is a header of the names, which are numbered where they are empty or repeated.
func Named(names []string) Header {
	found := infer.Header{Names: names}
	if slices.Contains(names, "") || len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		found.Widen(0)
	}
	return Header{Names: found.Names}
}

func (h Header) inferred() infer.Header {
	found := h.found
	found.Names, found.Unnamed, found.Notes = h.Names, h.Unnamed, h.Notes
	return found
}

// FindHeader looks at the first rows. It refuses a block of settings that a table follows.
func (t *Table) FindHeader(first []Row) (Header, error) {
	rows := inferred(first)
	found := infer.FindHeader(rows, t.mode, t.keepsTitles, &t.rules)
	header := Header{Names: found.Names, Unnamed: found.Unnamed, Titles: found.Titles, Data: found.Data, Notes: found.Notes, found: found}
	if t.keepsTitles || t.mode == infer.NoHeader {
		return header, nil
	}
	return header, t.rules.RefuseSettings(found, rows)
}

// FooterNotes tells of last rows that are unlike the first rows of values. leftOut says how
// many rows below a line are left out already.
func (t *Table) FooterNotes(header Header, first, last []Row, leftOut func(below int64) int) []core.Note {
	tail := inferred(last)
	at := t.rules.FindFooter(header.Names, inferred(first), tail)
	if at < 0 {
		return nil
	}
	return []core.Note{infer.FooterNote(tail[at:], leftOut(tail[max(0, at-1)].Line))}
}
