package filter

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
)

func newMatcher(op core.Op, pattern string) (func(text []byte) bool, error) {
	if op == core.Like && !strings.Contains(pattern, "_") {
		return piecesMatcher(bytes.Split([]byte(pattern), []byte("%"))), nil
	}
	expression := pattern
	if op != core.Matches {
		expression = "(?s)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(pattern)) + "$"
	}
	if op == core.ILike {
		expression = "(?i)" + expression
	}
	compiled, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	if op == core.ILike && isASCII([]byte(pattern)) && !strings.Contains(pattern, "_") {
		return foldingMatcher(piecesMatcher(bytes.Split(bytes.ToLower([]byte(pattern)), []byte("%"))), compiled.Match), nil
	}
	return compiled.Match, nil
}

// piecesMatcher finds the pieces in order, with the first and last at the ends of the text.
func piecesMatcher(pieces [][]byte) func([]byte) bool {
	first, last := pieces[0], pieces[len(pieces)-1]
	if len(pieces) == 1 {
		return func(text []byte) bool { return bytes.Equal(text, first) }
	}
	between := pieces[1 : len(pieces)-1]
	return func(text []byte) bool {
		text, found := bytes.CutPrefix(text, first)
		for i := 0; i < len(between) && found; i++ {
			_, text, found = bytes.Cut(text, between[i])
		}
		return found && bytes.HasSuffix(text, last)
	}
}

// foldingMatcher spares ASCII text the regular expression, which is many times slower.
func foldingMatcher(lowerCase, anyText func([]byte) bool) func([]byte) bool {
	buffers := sync.Pool{New: func() any { return new([]byte) }}
	return func(text []byte) bool {
		if !isASCII(text) {
			return anyText(text)
		}
		lower := buffers.Get().(*[]byte)
		defer buffers.Put(lower)
		*lower = append((*lower)[:0], text...)
		for i, c := range *lower {
			(*lower)[i] = c | byte(arrays.OneIf(c-'A' < 26))<<5
		}
		return lowerCase(*lower)
	}
}

func isASCII(text []byte) bool {
	var all byte
	for _, c := range text {
		all |= c
	}
	return all < utf8.RuneSelf
}
