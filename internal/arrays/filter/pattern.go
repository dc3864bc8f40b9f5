package filter

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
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
	return matcherOf(compiled), nil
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

// shortList is the most texts that are tried in turn; more are searched.
const shortList = 8

func listMatcher(literals arrow.Array) func([]byte) bool {
	list, textAt := make([]string, literals.Len()), column.Bytes(literals.Data())
	for i := range list {
		list[i] = string(textAt(i))
	}
	return func(text []byte) bool { return slices.Contains(list, string(text)) }
}
