package jsonvalue

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// Padding is how many bytes of spare capacity a text needs. They are set to
// zero, which no token accepts, so that loops need no other test for the end.
const Padding = 64

const (
	ones = 0x0101010101010101
	tops = 0x80 * ones
)

var errTooDeep = fmt.Errorf("values are nested more than %d deep: %w", core.MaxDepth, core.ErrLimit)

// scanner checks JSON's grammar. Its methods take the position of a token and
// return the position after it, or failed.
type scanner struct {
	text  []byte // with its padding
	end   int
	fault *Fault

	scratch column.Vec[byte]
	keys    keyStack
}

func (s *scanner) reset(text []byte) {
	s.text, s.end, s.fault = text[:len(text)+Padding], len(text), nil
	clear(s.text[s.end:])
}

func load(text []byte, p int) uint64 { return binary.LittleEndian.Uint64(text[p : p+8]) }

// IsSpace reports whether JSON takes c for white space.
func IsSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func skipSpace(text []byte, p int) int {
	for IsSpace(text[p]) {
		p++
	}
	return p
}

func digitsEnd(text []byte, p int) int {
	for ; ; p += 8 {
		if found := nonDigits(load(text, p)); found != 0 {
			return p + bits.TrailingZeros64(found)>>3
		}
	}
}

// nonDigits sets the top bit of the first byte of w that is not a digit.
func nonDigits(w uint64) uint64 {
	w ^= '0' * ones
	return (w + (0x80-10)*ones | w) & tops
}

// skipNumber checks a number, or one of the bare words that stand for the
// floats that JSON lacks.
func (s *scanner) skipNumber(start int) int {
	text, p := s.text, start
	if text[p] == '-' {
		p++
	}
	end := digitsEnd(text, p)
	switch {
	case text[p] == 'I':
		return s.word(p, "Infinity")
	case text[start] == 'N':
		return s.word(p, "NaN")
	case end == start:
		return s.expected(p, "a value")
	case end == p:
		return s.expected(p, "a digit")
	case text[p] == '0' && end > p+1:
		return s.malformed(p, 1, "the number %s has a leading zero", excerpt(text[start:end]))
	}
	if text[end] == '.' {
		p = end + 1
		if end = digitsEnd(text, p); end == p {
			return s.expected(p, "a digit")
		}
	}
	if text[end]|0x20 == 'e' {
		if p = end + 1; text[p] == '-' || text[p] == '+' {
			p++
		}
		if end = digitsEnd(text, p); end == p {
			return s.expected(p, "a digit")
		}
	}
	return end
}

func (s *scanner) word(p int, word string) int {
	for i := range len(word) {
		if s.text[p+i] != word[i] {
			return s.expected(p+i, "the word "+word)
		}
	}
	return p + len(word)
}

// skip checks any value, which depth lists and objects enclose.
func (s *scanner) skip(p, depth int) int {
	switch s.text[p] {
	case '"':
		return s.skipString(p)
	case '{':
		return s.skipObject(p, depth)
	case '[':
		return s.skipList(p, depth)
	case 't':
		return s.word(p, "true")
	case 'f':
		return s.word(p, "false")
	case 'n':
		return s.word(p, "null")
	}
	return s.skipNumber(p)
}

// enter passes the opening bracket at p. It reports whether a member follows; if
// none does, it passes the closing bracket too.
func (s *scanner) enter(p, depth int, closing byte) (next int, more bool) {
	if depth >= core.MaxDepth {
		return s.fail(p, errTooDeep), false
	}
	if p = skipSpace(s.text, p+1); s.text[p] == closing {
		return p + 1, false
	}
	return p, true
}

// proceed passes the comma or closing bracket after a member that ended at p,
// or failed.
func (s *scanner) proceed(p int, closing byte) (next int, more bool) {
	if p == failed {
		return failed, false
	}
	switch p = skipSpace(s.text, p); s.text[p] {
	case ',':
		return skipSpace(s.text, p+1), true
	case closing:
		return p + 1, false
	}
	return s.expected(p, fmt.Sprintf("',' or '%c'", closing)), false
}

// key reads a key and its colon, and returns the position of its value.
func (s *scanner) key(p int) (name []byte, next int) {
	if s.text[p] != '"' {
		return nil, s.expected(p, "a key in double quotes")
	}
	if name, p = s.quoted(p); p == failed {
		return nil, failed
	}
	if p = skipSpace(s.text, p); s.text[p] != ':' {
		return nil, s.expected(p, "':'")
	}
	return name, skipSpace(s.text, p+1)
}

func (s *scanner) skipList(p, depth int) int {
	p, more := s.enter(p, depth, ']')
	for more {
		p, more = s.proceed(s.skip(p, depth+1), ']')
	}
	return p
}

func (s *scanner) skipObject(p, depth int) int {
	keys := s.keys.open()
	defer s.keys.close(keys)
	p, more := s.enter(p, depth, '}')
	for more {
		name, value := s.key(p)
		if value == failed {
			return failed
		}
		if !s.keys.add(&keys, name) {
			return s.repeated(p, string(name))
		}
		p, more = s.proceed(s.skip(value, depth+1), '}')
	}
	return p
}

func (s *scanner) repeated(at int, name string) int {
	return s.fail(at, fmt.Errorf("the key %q appears twice in one object", excerpt([]byte(name))))
}

// appendOneLine adds valid JSON text to dst: as it stands, or without its white
// space if it spans lines.
func appendOneLine(dst *column.Vec[byte], value []byte) {
	nested := value[0] == '{' || value[0] == '['
	if !nested || bytes.IndexByte(value, '\n') < 0 && bytes.IndexByte(value, '\r') < 0 {
		dst.Append(value...)
		return
	}
	dst.Reserve(len(value))
	inString, escaped := false, false
	for _, c := range value {
		if inString || !IsSpace(c) {
			dst.Values = append(dst.Values, c)
		}
		inString = inString != (c == '"' && !escaped)
		escaped = c == '\\' && !escaped
	}
}
