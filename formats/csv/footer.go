package csv

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// looseRow is a row of any width that is not blank. It is valid only while it is visited.
type looseRow struct {
	offset int64
	text   []byte
	// fields is zero for a row that could not be split.
	fields int

	scanner *scanner
	index   int
}

// cells makes a copy of the row.
func (r looseRow) cells() infer.Row {
	if r.fields == 0 {
		return infer.Row{Cells: [][]byte{slices.Clone(r.text)}}
	}
	s := r.scanner
	return infer.Row{Line: s.rowLine(r.index), Cells: s.cellsOf(s.text, s.rows.Values[r.index])}.Clone()
}

// eachRow visits the rows from a place on, on one thread, until visit returns false.
// It returns the line after the last that it has read.
func (f *file) eachRow(ctx context.Context, from place, visit func(looseRow) bool) (int64, error) {
	s := f.looseScanner(from, anyRows, 16*firstRead)
	defer s.release()
	var rows []looseRow
	for {
		if more, err := s.next(); err != nil || !more || ctx.Err() != nil {
			return s.firstLine, errors.Join(err, ctx.Err())
		}
		rows = rows[:0]
		for i, r := range s.rows.Values {
			if start, end := s.extent(r); !s.isBare(s.text[start:end]) {
				rows = append(rows, looseRow{s.offset + int64(start), s.text[start:end], int(r.fields), s, i})
			}
		}
		for _, bad := range s.faults {
			at := slices.IndexFunc(rows, func(r looseRow) bool { return r.offset > bad.offset })
			if at < 0 {
				at = len(rows)
			}
			rows = slices.Insert(rows, at, looseRow{offset: bad.offset, text: bad.text})
		}
		if slices.ContainsFunc(rows, func(r looseRow) bool { return !visit(r) }) {
			return s.firstLine, nil
		}
	}
}

// rowNearEnd finds the start of a row within so many bytes of the end, or returns false.
// It is one if the quotes from there on pair up.
func (f *file) rowNearEnd(within int64) (int64, bool, error) {
	size, err := f.src.Size()
	if err != nil || size-f.start.offset <= within {
		return f.start.offset, err == nil, err
	}
	tail := make([]byte, within)
	if err := core.ReadFull(f.src, tail, size-within); err != nil {
		return 0, false, err
	}
	end := indexLineEnd(tail)
	if end < 1 || tail[end-1] == f.layout.escape {
		return 0, false, nil
	}
	tail = tail[afterLineEnd(tail, end):]
	return size - int64(len(tail)), bytes.Count(tail, []byte{f.layout.quote})%2 == 0, nil
}

// cutFooter makes the file end before its last so many rows that are not blank.
func (o *opening) cutFooter(ctx context.Context, count int) error {
	from, found, err := o.rowNearEnd(headBytes)
	if err != nil {
		return err
	}
	var end int64
	if found {
		end, found, err = o.endAbove(ctx, from, count, from == o.start.offset)
	}
	if err == nil && !found && from != o.start.offset {
		end, found, err = o.endAbove(ctx, o.start.offset, count, true)
	}
	if err == nil && !found {
		err = core.Advise("%s leaves out %s, and so the whole file", core.Flag("skip-footer"), text.Plural(count, "row"))
	}
	o.src = source.ReaderAt(o.src.Name(), o.src, end)
	return err
}

// endAbove finds where the row above the last so many ends. Unless it is sure that
// it starts on a row, it gives up at one that it cannot split.
func (o *opening) endAbove(ctx context.Context, from int64, count int, isSure bool) (end int64, found bool, err error) {
	var ends []int64
	if o.matched && isSure {
		ends = []int64{from} // The header lies behind.
	}
	sound := true
	_, err = o.eachRow(ctx, place{offset: from}, func(r looseRow) bool {
		if ends = append(ends, r.offset+int64(len(r.text))); len(ends)-1 > count {
			ends = ends[1:]
		}
		sound = isSure || r.fields > 0
		return sound
	})
	if !sound || len(ends) <= count {
		return 0, false, err
	}
	return ends[0], true, err
}

// noteEnd gives the notes of a pass, and if that has read every row, looks at the last ones.
func (f *file) noteEnd(p *pass) {
	f.note(p.notes()...)
	if !p.exhausted || f.sawEnd || f.empty || f.layout.coded || f.given.keepsFooter() {
		return
	}
	f.sawEnd = true
	from, found, _ := f.rowNearEnd(footerBytes) // A note is not worth an error.
	if !found || !f.mayHaveFooter(from) {
		return
	}
	var tail []infer.Row
	sound := true
	end, err := f.eachRow(context.Background(), place{offset: from}, func(r looseRow) bool {
		tail, sound = append(tail, r.cells()), r.fields > 0
		return sound
	})
	if err != nil || !sound {
		return
	}
	for i := range tail {
		tail[i].Line += p.at.line - end
	}
	if at := f.blank.Rules.FindFooter(f.header.Names, f.firstValues[:min(len(f.firstValues), 10)], tail); at >= 0 {
		f.note(infer.FooterNote(tail[at:], f.given.skipFooter))
	}
}

// mayHaveFooter spares most files a closer look, since each of their last lines has a number and no totals.
func (f *file) mayHaveFooter(from int64) bool {
	tail := make([]byte, footerBytes)
	n, _ := f.src.ReadAt(tail, from) // A note is not worth an error.
	if f.layout.columns == 1 {
		return bytes.Contains(tail[:n], []byte(" row"))
	}
	for line := range bytes.FieldsFuncSeq(tail[:n], func(r rune) bool { return r == '\n' || r == '\r' }) {
		hasNumber, isFirst := false, true
		for field := range bytes.SplitSeq(line, []byte{f.layout.delimiter}) {
			field = bytes.Trim(field, `" `)
			if isFirst && infer.IsTotalsWord(field) {
				return true
			}
			isFirst = isFirst && len(field) == 0
			if hasNumber = len(field) > 0 && field[0]-'0' <= 9 && field[len(field)-1]-'0' <= 9; hasNumber {
				break
			}
		}
		if !hasNumber {
			return true
		}
	}
	return false
}

// footerBytes is how much of a file's end is searched for a footer that has the table's width.
const footerBytes = 2 << 10

func (s *settings) keepsFooter() bool { return s.hasSkipFooter && s.skipFooter == 0 }
