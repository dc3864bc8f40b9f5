package jsonl

import (
	"bytes"

	"github.com/rugo/rugo/core/jsonvalue"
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
