package filter

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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

// needleOf is the longest text that a pattern of like wants. It is nil for one that is tied to an end,
// where a look is quicker than a search.
func needleOf(pattern string) []byte {
	if !strings.HasPrefix(pattern, "%") || !strings.HasSuffix(pattern, "%") {
		return nil
	}
	pieces := strings.FieldsFunc(pattern, func(c rune) bool { return c == '%' || c == '_' })
	return []byte(slices.MaxFunc(append(pieces, ""), func(a, b string) int { return len(a) - len(b) }))
}

// mayHold keeps, in place, the ascending rows in which a needle starts. One search through all
// the text is quicker than one for each row.
func mayHold(data arrow.ArrayData, needle []byte, rows []int32) []int32 {
	switch column.StorageType(data.DataType()).ID() {
	case arrow.STRING:
		return startingIn(column.Buffer[int32](data, 1, data.Len()+1), column.RawBuffer(data, 2), needle, rows)
	case arrow.LARGE_STRING:
		return startingIn(column.Buffer[int64](data, 1, data.Len()+1), column.RawBuffer(data, 2), needle, rows)
	}
	return rows
}

func startingIn[O int32 | int64](offsets []O, content, needle []byte, rows []int32) []int32 {
	content, kept, found := content[:offsets[len(offsets)-1]], rows[:0], O(-1)
	index := searchFor(content[offsets[0]:], needle)
	for _, row := range rows {
		if start := offsets[row]; found < start {
			at := index(content[start:], needle)
			if at < 0 {
				break
			}
			found = start + O(at)
		}
		if found < offsets[row+1] {
			kept = append(kept, row)
		}
	}
	return kept
}

// searchFor chooses by a sample of the text, as [bytes.Index] is the quicker only if the
// needle's first byte is rare.
func searchFor(text, needle []byte) func(text, needle []byte) int {
	const sample, mostRare = 1024, 8
	if len(needle) < 2 || bytes.Count(text[:min(sample, len(text))], needle[:1]) <= mostRare {
		return bytes.Index
	}
	return indexByEnds
}

// indexByEnds tries eight places at once, by the needle's first and last bytes.
func indexByEnds(text, needle []byte) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	at, last := 0, len(needle)-1
	firsts, lasts := ones*uint64(needle[0]), ones*uint64(needle[last])
	for ; at+last+8 <= len(text); at += 8 {
		differing := binary.LittleEndian.Uint64(text[at:at+8]) ^ firsts
		differing |= binary.LittleEndian.Uint64(text[at+last:at+last+8]) ^ lasts
		for likely := (differing - ones) &^ differing & highBits; likely != 0; likely &= likely - 1 {
			if place := at + bits.TrailingZeros64(likely)/8; bytes.HasPrefix(text[place:], needle) {
				return place
			}
		}
	}
	if found := bytes.Index(text[at:], needle); found >= 0 {
		return at + found
	}
	return -1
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
