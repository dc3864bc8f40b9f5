package jsonl

import (
	"bytes"

	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// trialBytes is how far a list must run on to be taken for the rows.
const trialBytes = 8 << 10

// guessRow returns where in the window the first row at or after from seems to start, or -1 if
// none does before to. Only the chunk before can tell whether it is right.
//
// Outside strings, two rows follow each other with nothing between only at the
// top level. With a comma between, they may also be in a nested list.
func (c *cursor) guessRow(from, to int) int {
	text := c.window.text.Values
	opening, _ := c.brackets()
	for from < to {
		start := bytes.IndexByte(text[from:to], opening)
		if start < 0 {
			break
		}
		start += from
		from = start + 1
		if !c.mayPrecedeRow(text[:start]) || opening == '{' && !opensObject(text, start) {
			continue
		}
		if !c.inArray {
			return start
		}
		end, nested := tryList(text, start)
		if !nested || text[end] == ']' && c.endsRows(end) {
			return start
		}
		from = max(from, end)
	}
	return -1
}

// mayPrecedeRow reports whether text ends in a row, or in the start of a later page's array.
func (l *layout) mayPrecedeRow(text []byte) bool {
	_, closing := l.brackets()
	if l.inArray {
		if before, isFirst := cutMark(text, '['); isFirst {
			return l.mayPrecedeArray(before)
		}
		var hasComma bool
		if text, hasComma = cutMark(text, ','); !hasComma {
			return false
		}
	}
	_, followsRow := cutMark(text, closing)
	return followsRow
}

func (l *layout) mayPrecedeArray(text []byte) bool {
	if l.records == nil {
		_, followsArray := cutMark(text, ']')
		return followsArray
	}
	text, _ = cutMark(text, ':')
	text, _ = cutMark(text, '"')
	return bytes.HasSuffix(text, []byte(l.records.keys[len(l.records.keys)-1]))
}

// cutMark removes a mark, and the white space after it, from the end of text.
func cutMark(text []byte, mark byte) (before []byte, found bool) {
	return bytes.CutSuffix(trimSpace(text), []byte{mark})
}

func trimSpace(text []byte) []byte {
	for len(text) > 0 && jsonvalue.IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// opensObject rules out JSON that is quoted in a string, since its quotes are escaped.
func opensObject(text []byte, brace int) bool {
	p := skipSpace(text, brace+1)
	return p == len(text) || text[p] == '"' || text[p] == '}'
}

// tryList follows the items of a list for a while, and reports whether, and
// where, it ends or proves not to be a list of rows.
func tryList(text []byte, p int) (end int, nested bool) {
	opening := text[p]
	text = text[:min(len(text), p+trialBytes)]
	for {
		var extent jsonvalue.Extent
		n, done := extent.Feed(text[p:])
		after := skipSpace(text, p+n)
		if extent.Broken {
			return p + n, true
		}
		if !done || after == len(text) {
			return 0, false
		}
		if p = skipSpace(text, after+1); p == len(text) {
			return 0, false
		}
		if text[after] != ',' || text[p] != opening {
			return after, true
		}
	}
}

// endsRows reports whether the bracket at a position is followed as an array of rows would be.
func (c *cursor) endsRows(bracket int) bool {
	after, limit := c.window.start+int64(bracket)+1, c.limit
	c.limit = after + trialBytes
	_, err := c.firstItem(after, true)
	c.limit = limit
	return err == nil
}
