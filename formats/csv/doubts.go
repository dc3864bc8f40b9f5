package csv

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// noteDoubts tells of a dialect that the first rows suggest, and the user has not ruled out.
func (o *opening) noteDoubts() {
	rows := o.first.rows[o.file.header.Titles:]
	o.noteSingleQuotes(rows)
	if len(rows) > 1 && o.layout.columns == 1 && o.delimiter == 0 {
		o.noteRareDelimiter(rows)
	}
	if o.escape == 0 && (o.layout.delimiter == '\t' || o.layout.delimiter == '\x01' || o.format.Tabs) {
		o.noteBackslashes()
	}
}

// noteSingleQuotes is for a file that has them round all its names, or all its text, but not both.
func (o *opening) noteSingleQuotes(rows []infer.Row) {
	areQuoted := func(rows []infer.Row) (found bool) {
		for _, row := range rows {
			for _, cell := range row.Cells {
				quoted := len(cell) > 1 && cell[0] == '\'' && cell[len(cell)-1] == '\''
				if !quoted && o.rules.IsWord(cell) {
					return false
				}
				found = found || quoted
			}
		}
		return found
	}
	isBare := o.guessQuote && o.layout.quote == '"' && !slices.Contains(o.first.hasQuotes, true)
	if isBare && (areQuoted(rows[:1]) || areQuoted(rows[1:])) {
		o.remark(rows[0].Line, `single quotes are kept as data; --quote "'" reads them as quotes`)
	}
}

// noteRareDelimiter tries what is data too often to be taken for a delimiter unasked.
func (o *opening) noteRareDelimiter(rows []infer.Row) {
	isSign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`"'_.-/()[]{}%`, r)
	}
	signs := bytes.FieldsFunc(rows[0].Cells[0], func(r rune) bool { return !isSign(r) })
	for _, sign := range signs[:min(len(signs), 8)] {
		delimiter, split := string(sign), func(line []byte) [][]byte { return bytes.Split(line, sign) }
		isPlain := len(sign) == 1 && !bytes.ContainsAny(sign, " :^~")
		if _, err := parseDelimiter(delimiter); isPlain || err != nil || !utf8.Valid(sign) {
			continue
		}
		// Names alone prove a sign that prose has no use for.
		needsNumber := len(bytes.Trim(sign, " :^~,&+")) == 0 && len(bytes.TrimSpace(sign)) < 2
		if fields := evenFields(rows, split, needsNumber); fields > 1 && (len(sign) == 1 || len(bytes.TrimSpace(sign)) > 0) {
			o.remark(rows[0].Line, "read as one column; --delimiter '%s' parts it into %d", delimiter, fields)
			return
		}
	}
	isLinedUp := slices.ContainsFunc(rows, func(row infer.Row) bool { return bytes.Contains(row.Cells[0], []byte("  ")) })
	if fields := evenFields(rows, bytes.Fields, false); fields > 1 && isLinedUp {
		o.remark(rows[0].Line, "read as one column; --delimiter spaces parts it into %d", fields)
	}
}

// evenFields is the number of fields into which every one of a single column's rows is
// split, or else zero. The last row may be asked to have a number among them.
func evenFields(rows []infer.Row, split func([]byte) [][]byte, needsNumber bool) int {
	last := split(rows[len(rows)-1].Cells[0])
	isNumber := func(field []byte) bool {
		number, ok := text.ScanNumber(field, text.Marks{})
		return ok && number.Form&text.LeadingZero == 0
	}
	isUneven := func(row infer.Row) bool { return len(split(row.Cells[0])) != len(last) }
	if slices.ContainsFunc(rows, isUneven) || needsNumber && !slices.ContainsFunc(last, isNumber) {
		return 0
	}
	return len(last)
}

// dumpField matches a field in which each backslash begins a code that dumps have.
var dumpField = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\\N|([^\\]|\\[\\bfnrtv0])*)$`) })

// noteBackslashes tells of the dumps of databases, which pass for TSV.
func (o *opening) noteBackslashes() {
	var line int64
	for i, row := range o.first.rows {
		for _, cell := range row.Cells {
			// In quotes, \N is text by any reading.
			if bytes.IndexByte(cell, '\\') < 0 || o.first.hasQuotes[i] && string(cell) == `\N` {
				continue
			}
			if !dumpField().Match(cell) {
				return
			}
			if !slices.Contains(o.rules.Nulls, string(cell)) {
				line = cmp.Or(line, row.Line)
			}
		}
	}
	switch {
	case line == 0:
	case o.layout.delimiter == '\x01':
		o.remark(line, `backslashes are kept in text; if \N is null there too, as in Hive, --null '\N' says so`)
	default:
		o.remark(line, `backslashes are kept in text; if this is a dump of PostgreSQL or MySQL, --from pgcopy reads \N, \n and \t`)
	}
}
