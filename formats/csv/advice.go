package csv

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/text"
)

// refusePreamble returns an error if the first rows are too narrow for the table
// that follows them, as an instrument's settings are.
func (l *layout) refusePreamble(header *infer.Header, rows []infer.Row, rules *infer.Rules) error {
	widths := widthsOf(rows)
	start, end := widestRun(widths)
	width := widths[start]
	// Its header may lack the delimiter that ends its rows.
	if start-1 > header.Titles && widths[start-1] == width-1 && rows[start].Filled() < width {
		start--
	}
	table := rows[start:end]
	if start <= header.Titles || len(table) < 2 || 2*len(table) < len(rows)-start || table[0].Filled() <= l.columns {
		return nil
	}
	flags := fmt.Sprintf("--skip %d reads the table that starts here", table[0].Line-1)
	if own := infer.FindHeader(table, infer.GuessHeader, true, rules); own.Data == 0 && start > header.Titles+1 {
		return nil
	} else if own.Data == 0 && l.columns == 1 {
		flags += ", " + l.oneColumnAdvice()
	}
	return fault{line: table[0].Line, reason: l.widthFault(widths[start], nil).reason, advice: flags + ", and " + rejectsAdvice}.asError()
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

// rareDelimiters are data too often to be taken for delimiters unasked.
const rareDelimiters = " :^~"

// doubts tells of a dialect that the first rows suggest, and the user has not ruled out.
func (l *layout) doubts(given dialect, rows []infer.Row) []core.Note {
	if len(rows) < 2 {
		return nil
	}
	note := func(format string, args ...any) []core.Note {
		return []core.Note{{Line: rows[0].Line, Message: fmt.Sprintf(format, args...)}}
	}
	if given.quote == '"' && !slices.ContainsFunc(rows[0].Cells, func(cell []byte) bool { return !inSingleQuotes(cell) }) {
		return note(`single quotes are kept as data; --quote "'" reads them as quotes`)
	}
	if l.columns > 1 || given.delimiter != 0 {
		return nil
	}
	for _, delimiter := range []byte(rareDelimiters) {
		if fields := evenFields(rows, delimiter); fields > 1 {
			return note("read as one column; --delimiter '%c' parts it into %d", delimiter, fields)
		}
	}
	return nil
}

func inSingleQuotes(cell []byte) bool {
	return len(cell) > 1 && cell[0] == '\'' && cell[len(cell)-1] == '\''
}

// evenFields is the number of fields into which a delimiter parts every one of a
// single column's rows, if the last has a number among them; or else zero.
func evenFields(rows []infer.Row, delimiter byte) int {
	last := bytes.Split(rows[len(rows)-1].Cells[0], []byte{delimiter})
	isNumber := func(field []byte) bool {
		number, ok := text.ScanNumber(field, text.Marks{})
		return ok && number.Form&text.LeadingZero == 0
	}
	isUneven := func(row infer.Row) bool { return bytes.Count(row.Cells[0], []byte{delimiter}) != len(last)-1 }
	if slices.ContainsFunc(rows, isUneven) || !slices.ContainsFunc(last, isNumber) {
		return 0
	}
	return len(last)
}
