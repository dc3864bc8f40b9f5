package mosaic

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
)

// Column names are front-coded: each keeps the start of the one before. In
// byte-pair mode they are strings of tokens, where firstRule+r stands for the two
// tokens of rule r.
const (
	plainNames    = 0
	bytePairNames = 1
	firstRule     = 0x80
	maxRules      = 128
	// Both codings can make long names of few bytes, so their total is limited.
	maxNameBytes = 64 << 20
)

var errLongNames = fmt.Errorf("the column names take more than %d bytes: %w", maxNameBytes, core.ErrLimit)

type nameReader struct {
	bytePair bool
	rules    []byte // two tokens each
	previous []byte
	name     []byte
	total    int
}

func newNameReader(c *cursor) *nameReader {
	r := &nameReader{bytePair: c.byte() == bytePairNames}
	if r.bytePair {
		r.rules = c.take(2 * c.count())
	}
	return r
}

func (r *nameReader) next(c *cursor) string {
	keep := c.count()
	if keep > len(r.previous) {
		c.fail(errors.New("a name reuses more than the one before it has"))
		return ""
	}
	r.previous = append(r.previous[:keep], c.sized()...)
	r.name = r.name[:0]
	for _, token := range r.previous {
		r.expand(c, token, 0)
	}
	if len(r.name) == 0 || !utf8.Valid(r.name) {
		c.fail(errors.New("a column's name is empty or not valid UTF-8"))
	}
	return string(r.name)
}

func (r *nameReader) expand(c *cursor, token byte, depth int) {
	rule := 2 * (int(token) - firstRule)
	switch {
	case c.err != nil:
	case r.total == maxNameBytes:
		c.fail(errLongNames)
	case !r.bytePair || rule < 0:
		r.name = append(r.name, token)
		r.total++
	case rule >= len(r.rules) || depth >= maxRules:
		c.fail(errors.New("a rule for names is missing or circular"))
	default:
		r.expand(c, r.rules[rule], depth+1)
		r.expand(c, r.rules[rule+1], depth+1)
	}
}

// codeNames returns the mode with its rules, and the names as they are stored in
// it: whichever mode is shorter.
func codeNames(names [][]byte) (mode []byte, stored [][]byte) {
	for _, name := range names {
		if slices.ContainsFunc(name, func(b byte) bool { return b >= firstRule }) {
			return []byte{plainNames}, names
		}
	}
	rules, coded := learnRules(names)
	if len(rules) == 0 || 1+len(rules)+frontCodedSize(coded) >= frontCodedSize(names) {
		return []byte{plainNames}, names
	}
	return append(appendCount([]byte{bytePairNames}, len(rules)/2), rules...), coded
}

// learnRules gives a token to the commonest pair for as long as one repeats.
func learnRules(names [][]byte) (rules []byte, coded [][]byte) {
	coded = slices.Clone(names)
	counts := make([]int32, 1<<16)
	for token := firstRule; token < firstRule+maxRules; token++ {
		pair, count := commonestPair(coded, counts)
		if count < 2 {
			break
		}
		rule := []byte{byte(pair >> 8), byte(pair)}
		rules = append(rules, rule...)
		for i, name := range coded {
			if bytes.Contains(name, rule) {
				coded[i] = bytes.ReplaceAll(name, rule, []byte{byte(token)})
			}
		}
	}
	return rules, coded
}

// commonestPair breaks ties toward the larger pair. It leaves counts zeroed.
func commonestPair(names [][]byte, counts []int32) (best uint16, most int32) {
	var seen []uint16
	for _, name := range names {
		for i := 1; i < len(name); i++ {
			pair := uint16(name[i-1])<<8 | uint16(name[i])
			if counts[pair]++; counts[pair] == 1 {
				seen = append(seen, pair)
			}
		}
	}
	for _, pair := range seen {
		if count := counts[pair]; count > most || count == most && pair > best {
			best, most = pair, count
		}
		counts[pair] = 0
	}
	return best, most
}

func appendFrontCoded(dst, previous, name []byte) []byte {
	keep := 0
	for keep < min(len(previous), len(name)) && previous[keep] == name[keep] {
		keep++
	}
	return appendSized(appendCount(dst, keep), name[keep:])
}

func frontCodedSize(names [][]byte) int {
	var coded, previous []byte
	for _, name := range names {
		coded, previous = appendFrontCoded(coded, previous, name), name
	}
	return len(coded)
}
