package jsonl

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// trialBytes is how far a list of objects must run on to be taken for the rows.
const trialBytes = 8 << 10

// guessRow returns where the first row at or after from seems to start, or -1 if
// none does before to. Only the chunk before can tell whether it is right.
//
// Outside strings, two objects follow each other with nothing between only at the
// top level. With a comma between, they may also be in a nested list.
func guessRow(text []byte, from, to int, inArray bool) int {
	for from < to {
		brace := bytes.IndexByte(text[from:to], '{')
		if brace < 0 {
			break
		}
		brace += from
		from = brace + 1
		if !followsObject(text[:brace], inArray) || !opensObject(text, brace) {
			continue
		}
		if !inArray {
			return brace
		}
		end, nested := tryList(text, brace)
		if !nested {
			return brace
		}
		from = max(from, end)
	}
	return -1
}

func followsObject(before []byte, inArray bool) bool {
	before = trimSpace(before)
	if inArray {
		list, found := bytes.CutSuffix(before, []byte(","))
		if !found {
			return false
		}
		before = trimSpace(list)
	}
	return bytes.HasSuffix(before, []byte("}"))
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

// tryList follows the objects of a list for a while, and reports whether, and
// where, it proves not to be the list of rows.
func tryList(text []byte, p int) (end int, nested bool) {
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
		if text[after] != ',' || text[p] != '{' {
			return after, true
		}
	}
}

var errArrayOpen = fmt.Errorf("%w: the array of rows is never closed", jsonvalue.ErrCutOff)

// nextRow passes what stands between rows: white space and, in an array, a comma
// or the closing bracket.
func nextRow(w *window, offset int64, inArray, afterRow bool) (int64, error) {
	bad := func(at int64, err error) (int64, error) { return 0, &fault{at: at, row: at, malformed: true, err: err} }
	at, token, err := w.token(offset)
	switch {
	case err != nil:
		return 0, err
	case !inArray && token == endOfText:
		return noRow, nil
	case !inArray:
		return at, nil
	case token == ']':
		if at, token, err = w.token(at + 1); err != nil || token == endOfText {
			return noRow, err
		}
		return bad(at, errors.New("invalid JSON: text follows the array of rows"))
	case afterRow && token == ',':
		if at, token, err = w.token(at + 1); err != nil {
			return 0, err
		}
	case afterRow && token != endOfText:
		return bad(at, errors.New("invalid JSON: expected ',' or ']' after a row"))
	}
	if token == endOfText {
		return bad(offset, errArrayOpen)
	}
	return at, nil
}
