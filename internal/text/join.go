package text

import "github.com/rugo/rugo/core/column"

// A literal is text with [column.Slack] of capacity to spare.
type literal []byte

func newLiteral(text string) literal {
	return append(make(literal, 0, len(text)+column.Slack), text...)
}

// part is a column's share of each joined row. The assembly knows its layout.
type part struct {
	prefix literal
	cells
	// usual is a length that few cells pass. Only the assembly needs it.
	usual int
}

// joinedSize is at least the size of the joined rows.
func joinedSize(rows int, parts []part, suffix literal) int {
	size := rows * len(suffix)
	for i := range parts {
		size += rows*len(parts[i].prefix) + parts[i].size
	}
	return size
}

// join makes a cell of each row's parts and the suffix.
func (s *scratch) join(rows int, suffix literal, parts ...part) (cells, error) {
	offsets, bytes, err := s.room(rows+1, joinedSize(rows, parts, suffix))
	if err != nil {
		return cells{}, err
	}
	joinRows(bytes, offsets, parts, suffix)
	return packedCells(offsets, s.shrink(bytes, int(offsets[rows]))), nil
}

// joinWords is joinRows without assembly. It writes one row fewer than there are
// offsets to dst, which has the joined size and slack.
func joinWords(dst []byte, offsets []uint32, parts []part, suffix literal) {
	dst = dst[:cap(dst)]
	at := 0
	offsets[0] = 0
	for row := range offsets[1:] {
		for i := range parts {
			p := &parts[i]
			at += copyShort(dst[at:], p.prefix)
			at += copyShort(dst[at:], p.bytes[p.starts[row]:p.ends[row]])
		}
		at += copyShort(dst[at:], suffix)
		offsets[row+1] = uint32(at)
	}
}

// copyShort is copy for slices with slack, of which it may overwrite dst's.
func copyShort(dst, src []byte) int {
	if len(src) > 16 {
		return copy(dst, src)
	}
	*(*[16]byte)(dst[:16]) = [16]byte(src[:16])
	return len(src)
}
