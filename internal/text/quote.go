package text

import (
	"bytes"
	"fmt"
	"math/bits"

	"github.com/rugo/rugo/core/column"
)

// quoter puts cells in double quotes. It finds the bytes that matter for a whole
// column at once: quotes, control characters, and one more that the syntax names.
type quoter struct {
	special byte
	// escapes has the replacement of each such byte; none means itself.
	escapes [128]string
	longest int
	// always quotes every cell. Otherwise a cell is quoted if it has such a byte,
	// if it is empty, or if it may be misread.
	always     bool
	mayMisread func(cell []byte) bool
	// A cell may be misread only if its first two bytes share a bit here.
	first, second [256]uint16

	quote literal
}

func newJSONQuoter() *quoter {
	q := &quoter{special: '\\', longest: len(`\u0000`), always: true, quote: newLiteral(`"`)}
	for c := range ' ' {
		q.escapes[c] = fmt.Sprintf(`\u%04x`, c)
	}
	for i, c := range "\"\\\b\f\n\r\t" {
		q.escapes[c] = `\` + `"\bfnrt`[i:i+1]
	}
	return q
}

// newCSVQuoter quotes only what the syntax demands.
func newCSVQuoter(delimiter byte) *quoter {
	q := &quoter{special: delimiter, longest: 2, mayMisread: func([]byte) bool { return false }}
	q.escapes['"'] = `""`
	return q
}

// newTextQuoter also quotes text that a reader could take for a null, padding, a
// byte order mark, a line that names the delimiter, a rule or text in single quotes.
func newTextQuoter(delimiter byte) *quoter {
	const byteOrderMark, separatorLine = "\ufeff", "sep="
	q := newCSVQuoter(delimiter)
	q.mayMisread = func(cell []byte) bool {
		return cell[0] == ' ' || cell[0] == '\'' || len(bytes.Trim(cell, "-=")) == 0 && len(cell) > 1 ||
			IsNullWord(bytes.TrimRight(cell, " ")) || bytes.HasPrefix(cell, []byte(byteOrderMark)) ||
			len(cell) >= len(separatorLine) && cell[3] == '=' && isWord(cell[:3], "sep")
	}
	for i, opening := range append([]string{byteOrderMark, "se", "Se", "SE", "--", "=="}, nullWords[:]...) {
		q.first[opening[0]] |= 2 << i
		q.second[opening[1]] |= 2 << i
	}
	q.first[' '] |= 1
	q.first['\''] |= 1
	for c := range q.second {
		q.second[c] |= 1
	}
	return q
}

// newGuardedQuoter is for cells from which a reader works out the delimiter, and
// so quotes those that have any likely one. It also quotes what starts like a comment,
// and the line at which PostgreSQL stops reading.
func newGuardedQuoter(delimiter byte) *quoter {
	q := newTextQuoter(delimiter)
	mayMisread := q.mayMisread
	q.mayMisread = func(cell []byte) bool {
		return mayMisread(cell) || cell[len(cell)-1] == ' ' || cell[0] == '#' || string(cell) == `\.` ||
			bytes.IndexByte(cell, ',') >= 0 || bytes.IndexByte(cell, ';') >= 0 || bytes.IndexByte(cell, '|') >= 0
	}
	for c := range q.first {
		q.first[c] |= 1
	}
	return q
}

// apply quotes packed cells. What it makes of nulls does not matter.
func (q *quoter) apply(s *scratch, c cells, validity column.Validity) (cells, error) {
	rows, text := len(c.starts), c.bytes
	_, room, err := s.room(0, (len(text)+63)/64*8)
	if err != nil {
		return cells{}, err
	}
	found := marks(column.Cast[uint64](room))
	count := markBytes(found, text, q.special)
	switch {
	case count == 0 && q.always:
		return s.join(rows, q.quote, part{prefix: q.quote, cells: c})
	case count == 0 && !q.anyInDoubt(c, validity):
		return c, nil
	}
	quoted, err := s.newCells(rows, c.size+2*rows+count*(q.longest-1))
	if err == nil {
		quoted.size = q.rewrite(quoted, c, found)
	}
	return quoted, err
}

func (q *quoter) anyInDoubt(c cells, validity column.Validity) bool {
	text := c.bytes[:cap(c.bytes)]
	for first := 0; first < len(c.starts); first += 64 {
		count := min(64, len(c.starts)-first)
		doubted, empty := q.doubts(text, c.starts[first], c.ends[first:][:count])
		if empty != 0 && (validity.Bits == nil || empty&validity.Word(first, count) != 0) {
			return true
		}
		for doubted &^= empty; doubted != 0; doubted &= doubted - 1 {
			if q.mayMisread(c.row(first + bits.TrailingZeros64(doubted))) {
				return true
			}
		}
	}
	return false
}

// doubts has a bit for each of up to 64 packed cells that is in doubt, and for each that is empty.
func (q *quoter) doubts(text []byte, start uint32, ends []uint32) (doubted, empty uint64) {
	for i, end := range ends {
		if start == end {
			empty |= 1 << (i & 63)
		}
		if q.inDoubt(text, start, end) {
			doubted |= 1 << (i & 63)
		}
		start = end
	}
	return doubted, empty
}

func (q *quoter) inDoubt(text []byte, start, end uint32) bool {
	// A cell of one byte is in doubt only by the lowest bit, since the next byte is another's.
	mask := uint16(int32(start+1-end)>>31) | 1
	pair := text[start:][:2]
	return q.first[pair[0]]&q.second[pair[1]]&mask != 0
}

func (q *quoter) rewrite(quoted, c cells, found marks) int {
	dst, src := quoted.bytes[:cap(quoted.bytes)], c.bytes[:cap(c.bytes)]
	at, mark := 0, found.next(0)
	for i := range c.starts {
		start, end := int(c.starts[i]), int(c.ends[i])
		quotes := 0
		if mark < end || q.always || start == end || q.inDoubt(src, c.starts[i], c.ends[i]) && q.mayMisread(src[start:end]) {
			quotes = 1
		}
		quoted.starts[i], dst[at] = uint32(at), '"'
		at += quotes
		for ; mark < end; mark = found.next(mark + 1) {
			if escape := q.escapes[src[mark]&127]; escape != "" {
				at += copyShort(dst[at:], src[start:mark])
				dst[at], dst[at+1] = escape[0], escape[1]
				if len(escape) > 2 {
					copy(dst[at:], escape)
				}
				at, start = at+len(escape), mark+1
			}
		}
		at += copyShort(dst[at:], src[start:end])
		dst[at] = '"'
		at += quotes
		quoted.ends[i] = uint32(at)
	}
	return at
}
