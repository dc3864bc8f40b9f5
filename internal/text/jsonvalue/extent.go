package jsonvalue

import (
	"math/bits"

	"github.com/rugo/rugo/internal/arrays"
)

// Extent finds where an object or array ends, from its brackets and quotes alone and in
// text that may come in pieces. The zero value expects the opening bracket.
type Extent struct {
	// Broken says that the object ended early, at something that JSON rules out.
	Broken bool

	depth             int
	inString, escaped bool
	last              byte
}

// Feed reads on, and returns how much of the piece belongs to the object and
// whether that is the last of it.
func (e *Extent) Feed(piece []byte) (int, bool) {
	for p := 0; p < len(piece); p++ {
		if e.inString && !e.escaped {
			p = passContent(piece, p)
		}
		switch c := piece[p]; {
		case e.inString && c >= ' ':
			e.inString = e.escaped || c != '"'
			e.escaped = !e.escaped && c == '\\'
		case e.inString, (c == '{' || c == '[') && e.depth > 0 && e.last != ':' && e.last != ',' && e.last != '[':
			e.Broken = true
			return p, true
		case c == '}' || c == ']':
			if e.depth, e.last = e.depth-1, c; e.depth <= 0 {
				return p + 1, true
			}
		case c > ' ':
			e.depth += arrays.OneIf(c == '{' || c == '[')
			e.inString, e.last = c == '"', c
		}
	}
	return len(piece), false
}

// passContent skips whole words of a string, and stops before the piece ends.
func passContent(piece []byte, p int) int {
	for ; p+8 < len(piece); p += 8 {
		w := load(piece, p)
		if found := stops(w) &^ w & tops; found != 0 {
			return p + bits.TrailingZeros64(found)>>3
		}
	}
	return p
}
