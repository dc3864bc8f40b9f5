package infer

import (
	"bytes"
	"slices"
)

// FirstRow is the row that a file's header was looked for in, and what was made of it.
type FirstRow struct {
	Row
	IsHeader bool
}

// HeaderGuesser is a file that may have had to guess whether it has a header.
type HeaderGuesser interface {
	// FirstRow is nil if there was no guess.
	FirstRow() *FirstRow
}

// AgreeOnHeaders returns, for each file of one table, the mode that overrules its
// guess, or GuessHeader. A row that heads one file is a header in any. A header that
// no other file has is data, if it fits below the first rows of files that have none.
func AgreeOnHeaders(firsts []*FirstRow) []HeaderMode {
	modes := make([]HeaderMode, len(firsts))
	if !slices.ContainsFunc(firsts, func(first *FirstRow) bool { return first != nil && !first.IsHeader }) {
		return modes
	}
	key := func(first *FirstRow) string { return string(bytes.Join(first.Cells, []byte{0})) }
	seen, headed := map[string]int{}, map[string]bool{}
	for _, first := range firsts {
		if first != nil {
			seen[key(first)]++
			headed[key(first)] = headed[key(first)] || first.IsHeader
		}
	}
	var data []Row
	for _, first := range firsts {
		if first != nil && !headed[key(first)] && len(data) < HeadRows {
			data = append(data, first.Row)
		}
	}
	var rules Rules
	for i, first := range firsts {
		switch {
		case first == nil:
		case !first.IsHeader && headed[key(first)]:
			modes[i] = HasHeader
		case first.IsHeader && seen[key(first)] == 1 && len(data) > 0 && rules.likeness(first.Row, data) != likeNames:
			modes[i] = NoHeader
		}
	}
	return modes
}
