package csv

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/text"
)

// The rules here each read one habit of other programs from a file's first rows.

// passComments moves the start past the lines that begin with #. The last stays if it
// may be the header, and all do if they may be rows, unless a plain header follows.
func (o *opening) passComments() error {
	lines, starts, err := o.readComments()
	if len(lines) == 0 {
		return err
	}
	below, err := peek(o.src, starts[len(lines)].offset, 0)
	if err != nil {
		return err
	}
	table := try(sniff(o.dialect, o.format.delimiter(), below, &o.rules), below)
	rows := table.cells()
	if len(rows) == 0 {
		return nil
	}
	width, _ := commonest(widthsOf(rows))
	fields := func(line []byte) int {
		_, widths := new(try(table.dialect, line)).shape()
		return slices.Max(append(widths, 0))
	}
	count, last := len(lines), lines[len(lines)-1]
	mayBeHeader := fields(last) == width || fields(last) > 1 && last[1] != ' ' && last[1] != '#'
	hasOwnHeader := o.settings.header != infer.NoHeader && o.rules.ProvesHeader(rows[0], rows[1:])
	if mayBeHeader && !hasOwnHeader {
		if count--; !slices.ContainsFunc(lines[:count], func(line []byte) bool { return fields(line) != width }) {
			o.noteKeptComment(lines[0], starts, rows[0])
			return nil
		}
	}
	o.remark(starts[0].line, "skipped %s that began with #; --skip says where the table starts", text.Plural(count, "line"))
	o.start = starts[count]
	return nil
}

func (o *opening) noteKeptComment(line []byte, starts []place, below infer.Row) {
	if line[1] == ' ' && o.rules.AreWords(below) && o.settings.header == infer.GuessHeader {
		o.remark(starts[0].line, "read as the header, though it may be a comment; --skip %d starts below it", starts[len(starts)-1].line-1)
	}
}

// readComments returns the lines that begin with #, with the place of each and of the
// row that follows them. It returns none if they go on for longer than comments would.
func (o *opening) readComments() (lines [][]byte, starts []place, _ error) {
	const longest = 16 * headBytes
	for at := o.start; at.offset-o.start.offset < longest; {
		piece, err := peek(o.src, at.offset, 0)
		if len(piece) == 0 {
			return nil, nil, err
		}
		for len(piece) > 0 {
			end := indexLineEnd(piece)
			length := afterLineEnd(piece, end)
			if piece[0] == '#' {
				lines, starts = append(lines, piece[:length]), append(starts, at)
			} else if len(bytes.TrimSpace(piece[:end])) > 0 {
				return lines, append(starts, at), nil
			}
			piece, at = piece[length:], place{at.offset + int64(length), at.line + 1}
		}
	}
	return nil, nil, nil
}

// singleQuoted finds the dialect of a file that has every field of text in single quotes.
func (o *opening) singleQuoted(start []byte) (dialect, bool) {
	d := o.layout.dialect
	opensField := func(before ...byte) bool { return bytes.Contains(start, append(before, '\'')) }
	mayBe := bytes.HasPrefix(start, []byte("'")) || opensField('\n') || opensField(d.delimiter) || opensField(d.delimiter, ' ')
	if !o.guessQuote || !mayBe || o.escape == '\'' {
		return d, false
	}
	given := o.dialect
	given.quote = '\''
	t := try(sniff(given, o.format.delimiter(), start, &o.rules), start)
	firstWide, _ := t.shape()
	quoted := 0
	for _, row := range t.rows[max(0, firstWide):] {
		for column := range len(row) - 1 {
			if field := t.field(row, column); t.openingQuote(field, 0) >= 0 {
				quoted++
			} else if o.rules.IsWord(field) {
				return d, false
			}
		}
	}
	return t.dialect, quoted > 0 && t.flaws == 0
}

// flankedDelimiter finds a delimiter such as ~|~ or ||, of which the dialect's is only a
// part wherever it occurs. It returns "" if there is none.
func (d *dialect) flankedDelimiter(start []byte) string {
	one := string(rune(d.delimiter))
	candidates := []string{"||", "|~|", "|^|", "|*|", "|#|", "|@|", "|$|", "|!|", "|\t|", "\t|\t", "|,|", "|;|"}
	for _, flank := range strings.Split("~ ^ * # @ $ ! + ~~ ^^ ** ## @@", " ") {
		candidates = append(candidates, flank+one+flank)
	}
	firstLine := start[:max(0, indexLineEnd(start))]
	for _, long := range candidates {
		if strings.Contains(long, one) && bytes.Contains(firstLine, []byte(long)) && d.isAlwaysPartOf(long, start) {
			return long
		}
	}
	return ""
}

func (d *dialect) isAlwaysPartOf(long string, start []byte) bool {
	shortened, err := io.ReadAll(bufio.NewReaderSize(newShortener(bytes.NewReader(start), long, *d), shortenerBytes))
	if err != nil {
		return false
	}
	t := try(dialect{delimiter: standIn, quote: d.quote, escape: d.escape}, shortened)
	if t.regularity() < 1 {
		return false
	}
	// The values may hold the short delimiter, but the names hold no part of the long one.
	header := t.rows[0]
	for column := range len(header) - 1 {
		if name := t.field(header, column); len(name) == 0 || t.openingQuote(name, 0) < 0 && bytes.ContainsAny(name, long) {
			return false
		}
	}
	return true
}

// passRule moves the start past a rule of dashes under the names, as sqlcmd and psql draw it.
func (o *opening) passRule() {
	h, first := &o.file.header, &o.first
	if o.coded || o.hasSkip && o.settings.header == infer.HasHeader || h.Data >= len(first.rows) || first.hasQuotes[h.Data] {
		return
	}
	rule := first.rows[h.Data]
	// Where dashes stand for no value, they come again.
	recurs := slices.ContainsFunc(first.rows[h.Data+1:], func(row infer.Row) bool {
		return !isRule(row, first.rows[h.Titles]) && slices.ContainsFunc(row.Cells, func(cell []byte) bool {
			return len(cell) > 0 && bytes.Equal(cell, rule.Cells[len(rule.Cells)-1]) && bytes.Equal(cell, rule.Cells[0])
		})
	})
	if recurs || first.starts[h.Data] != first.ends[h.Titles] || !isRule(rule, first.rows[h.Titles]) {
		return
	}
	o.remark(rule.Line, "skipped a rule of dashes under the names; --header with --skip %d reads it as data", first.rows[h.Titles].Line-1)
	o.start = first.ends[h.Data]
	first.remove(h.Data)
	h.Relearn(first.rows[h.Data:], &o.rules)
}

func isRule(row, names infer.Row) bool {
	longest, underlines := 0, len(row.Cells) == len(names.Cells)
	for i, cell := range row.Cells {
		cell = bytes.TrimSpace(cell)
		isEdge := i == 0 || i == len(row.Cells)-1
		if len(bytes.Trim(cell, "-=+: ")) > 0 || !bytes.ContainsAny(cell, "-=") && (!isEdge || len(cell) > 0) {
			return false
		}
		longest = max(longest, len(cell))
		underlines = underlines && len(cell) == len(bytes.TrimSpace(names.Cells[i]))
	}
	return longest >= 3 || longest == 2 && underlines
}

// nameTheUnnamed deals with a header that is one name short of its rows, as R leaves it.
func (o *opening) nameTheUnnamed() error {
	h := &o.file.header
	if h.Data == h.Titles {
		return nil
	}
	header := o.first.rows[h.Titles]
	below := slices.DeleteFunc(slices.Clone(o.first.rows[h.Data:]), func(row infer.Row) bool { return row.Filled() == 0 })
	width, count := commonest(widthsOf(below))
	isShort := width == len(header.Cells)+1
	switch {
	case o.unnamed != "" && (isShort || len(below) == 0):
		h.AddUnnamed(header, o.unnamed == "first")
		h.Relearn(below, &o.rules)
		return nil
	case !isShort || count < len(below) || o.coded, o.reject != nil && count == 1:
		return nil
	case !slices.ContainsFunc(below, func(row infer.Row) bool { return row.Filled() == width }):
		return nil // The rows end in a delimiter.
	case o.rules.ProvesHeader(below[0], below[1:]):
		return nil // It is no header at all.
	}
	advice := "--unnamed first or --unnamed last says which column has no name"
	if len(below) > 1 && o.rules.AreWords(below[0]) || len(header.Cells) == 1 {
		advice += fmt.Sprintf("; if line %d is only a title, --skip %d passes it", header.Line, below[0].Line-1)
	}
	if len(header.Cells) == 1 {
		advice += "; if this is one column, " + o.layout.oneColumnAdvice()
	}
	return &core.DataError{Line: below[0].Line, Err: fmt.Errorf("%d fields, like every row, but the header has %d; %s", width, width-1, advice)}
}

// refusePreamble returns an error if the first rows are too narrow for the table
// that follows them, as an instrument's settings are.
func (o *opening) refusePreamble() error {
	l, h, rows := &o.layout, o.file.header, o.first.rows
	widths := widthsOf(rows)
	start, end := widestRun(widths)
	width := widths[start]
	// Its header may lack the delimiter that ends its rows.
	if start-1 > h.Titles && widths[start-1] == width-1 && rows[start].Filled() < width {
		start--
	}
	table := rows[start:end]
	tooShort := len(table) < 2
	isMinority := 2*len(table) < len(rows)-start
	if start <= h.Titles || tooShort || isMinority || table[0].Filled() <= l.columns {
		return o.refusePaddedPreamble()
	}
	own := infer.FindHeader(table, infer.GuessHeader, true, &o.rules)
	if own.Data == 0 && start > h.Titles+1 || o.rules.IsTable(rows[h.Titles:start]) {
		return nil // To skip the rows above would lose data.
	}
	advice := fmt.Sprintf("--skip %d reads the table that starts here", table[0].Line-1)
	if own.Data > 0 && !o.rules.ProvesHeader(table[0], table[1:]) {
		advice += ", with --no-header if this line is data"
	}
	if own.Data == 0 && l.columns == 1 {
		advice += ", " + l.oneColumnAdvice()
	}
	return fault{line: table[0].Line, reason: l.widthFault(widths[start]).reason, advice: advice}.asError()
}

// refusePaddedPreamble is for settings that a spreadsheet has padded to the table's width.
func (o *opening) refusePaddedPreamble() error {
	if o.hasSkip || o.settings.header == infer.NoHeader {
		return nil
	}
	return o.rules.RefuseSettings(o.file.header, o.first.rows)
}

// widestRun finds the widest run of two or more rows that have one width.
func widestRun(widths []int) (start, end int) {
	end = 1
	for from, to := 0, 1; from < len(widths); from, to = to, to+1 {
		for to < len(widths) && widths[to] == widths[from] {
			to++
		}
		if to-from > 1 && (end-start == 1 || widths[from] > widths[start]) {
			start, end = from, to
		}
	}
	return start, end
}
