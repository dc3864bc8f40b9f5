package csv

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
)

// weighLongDelimiters looks for one that fits the first rows as well as the sniffed byte does.
// One that is hardly ever data is taken, and any other is kept as the rival.
func (o *opening) weighLongDelimiters(ctx context.Context, start []byte) {
	d := o.layout.dialect
	one := string(rune(d.delimiter))
	// The rows that are tried lie within the first read, unless they are very wide.
	top := firstLines(start, mostTitles+1)
	fits := func(long string) bool { return contains(top, long) && d.isEvenlyPartedBy(long, start) }
	flanked := []string{"||", "|~|", "|^|", "|*|", "|#|", "|@|", "|$|", "|!|", "|+|", "|\t|", "\t|\t", "|,|", "|;|", "<|>"}
	for flank := range strings.FieldsSeq("~ ^ * # @ $ ! + % ~~ ^^ ** ## @@") {
		flanked = append(flanked, flank+one+flank)
	}
	if at := slices.IndexFunc(flanked, func(long string) bool { return strings.Contains(long, one) && fits(long) }); at >= 0 {
		// Without names, two pipes are as likely an empty column.
		if long := flanked[at]; long != "||" || o.startsWithNames(start) {
			o.remark(o.start.line, "the fields are parted by %[1]s, as with --delimiter '%[1]s'; --delimiter '%[2]s' cuts at that alone", long, one)
			o.shorten(ctx, long, &o.settings)
			o.rival = one
			return
		}
	}
	doubtful := []string{"||", "~" + one, one + "~", "^" + one, one + "^", "¦", "§", "::", "^"}
	if at := slices.IndexFunc(doubtful, fits); at >= 0 {
		o.rival = doubtful[at]
	}
}

// contains first looks for each byte alone, which spares most texts a stop at every delimiter.
func contains(text []byte, long string) bool {
	lacks := func(b byte) bool { return bytes.IndexByte(text, b) < 0 }
	return !slices.ContainsFunc([]byte(long), lacks) && bytes.Contains(text, []byte(long))
}

func firstLines(text []byte, count int) []byte {
	rest := text
	for range count {
		_, rest, _ = bytes.Cut(rest, []byte{'\n'})
	}
	return text[:len(text)-len(rest)]
}

func (o *opening) startsWithNames(start []byte) bool {
	t := try(o.layout.dialect, start)
	first, _ := t.shape()
	return first >= 0 && !slices.ContainsFunc(t.values(start, t.rows[first]), func(cell []byte) bool { return len(cell) > 0 && !o.rules.IsWord(cell) })
}

// isEvenlyPartedBy passes over titles and footers, which have neither delimiter.
func (d *dialect) isEvenlyPartedBy(long string, start []byte) bool {
	shortened, err := io.ReadAll(bufio.NewReaderSize(newShortener(bytes.NewReader(start), long, *d), shortenerBytes))
	if err != nil {
		return false
	}
	t := try(dialect{delimiter: standIn, quote: d.quote, escape: d.escape}, shortened)
	all := len(t.rows)
	t.rows = slices.DeleteFunc(t.rows, func(row []uint32) bool { return len(row) == 2 && bytes.IndexByte(t.field(row, 0), d.delimiter) < 0 })
	if t.regularity() < 1 || len(t.rows[0]) == 2 || len(t.rows) < min(2, all) {
		return false
	}
	// The values may hold the short delimiter, but the names hold no part of the long one.
	header := t.rows[0]
	for column := range len(header) - 1 {
		if name := t.field(header, column); len(name) == 0 && long == "||" || t.openingQuote(name, 0) < 0 && bytes.ContainsAny(name, long) {
			return false
		}
	}
	return true
}

// weighRival stops at first rows that only the rival parts evenly, and else tells of it.
func (o *opening) weighRival() error {
	rows := o.first.rows[o.file.header.Titles:]
	if o.rival == "" || o.shortened != nil || len(rows) < 2 {
		return nil
	}
	isPart := strings.IndexByte(o.rival, o.layout.delimiter) >= 0
	at := slices.IndexFunc(widthsOf(rows), func(width int) bool { return width != len(rows[0].Cells) })
	switch {
	case at >= 0 && !isPart && o.reject == nil && !o.padRows:
		return &core.DataError{Line: rows[at].Line, Err: fmt.Errorf("cut at '%s', the rows are uneven; %w", showByte(o.layout.delimiter), o.rivalAdvice())}
	case len(rows[0].Cells) > 1 && (isPart || o.rival != "^" && o.file.header.Data > o.file.header.Titles):
		o.remark(rows[0].Line, "cut at '%s'; %s", showByte(o.layout.delimiter), o.rivalAdvice())
	}
	return nil
}

func (f *file) rivalAdvice() error {
	return core.Advise("%s '%s' parts the rows evenly", core.Flag("delimiter"), f.rival)
}
