package jsonvalue

import (
	"bytes"
	"fmt"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

var errNotUTF8 = core.Advise("the text is not UTF-8; name its encoding with %s", core.Flag("encoding"))

// stops sets the top bit of the first byte of w that is a quote, a backslash or
// a control character, provided that the bytes before it are ASCII.
func stops(w uint64) uint64 {
	// Flipping one bit puts the quote next to the control characters.
	return ((w ^ 0x02*ones) - 0x21*ones) | ((w ^ '\\'*ones) - ones)
}

// plainEnd passes the printable ASCII that needs no escape.
func plainEnd(text []byte, p int) int {
	for ; ; p += 8 {
		w := load(text, p)
		if found := (stops(w) | w) & tops; found != 0 {
			return p + bits.TrailingZeros64(found)>>3
		}
	}
}

// unescapedEnd is like plainEnd, but passes the bytes beyond ASCII too.
func unescapedEnd(text []byte, p int) int {
	for ; ; p += 8 {
		w := load(text, p)
		if found := stops(w) &^ w & tops; found != 0 {
			return p + bits.TrailingZeros64(found)>>3
		}
	}
}

// quoted scans the string whose opening quote is at p. Its content is valid
// until the next call, and has capacity to spare.
func (s *scanner) quoted(p int) (content []byte, next int) {
	end := plainEnd(s.text, p+1)
	if s.text[end] == '"' {
		return s.text[p+1 : end], end + 1
	}
	s.scratch.Reset()
	next = s.unescape(&s.scratch, p+1, end)
	s.scratch.Reserve(0)
	return s.scratch.Values, next
}

// skipString checks the string whose opening quote is at p.
func (s *scanner) skipString(p int) int {
	end := plainEnd(s.text, p+1)
	if s.text[end] == '"' {
		return end + 1
	}
	return s.unescape(nil, p+1, end)
}

// unescape finishes a string that is plain from start to p. It adds the whole
// content to dst, unless that is nil.
func (s *scanner) unescape(dst *column.Vec[byte], start, p int) int {
	text := s.text
	for {
		if text[p] >= utf8.RuneSelf {
			end := unescapedEnd(text, p)
			if end < s.end && !utf8.Valid(text[p:end]) {
				return s.fail(p, errNotUTF8)
			}
			p = end
		}
		if dst != nil && p > start {
			dst.Append(text[start:p]...)
		}
		switch text[p] {
		case '"':
			return p + 1
		case '\\':
			var r rune
			if r, start = s.escape(p); start == failed {
				return failed
			}
			if dst != nil {
				dst.Reserve(utf8.UTFMax)
				dst.Values = utf8.AppendRune(dst.Values, r)
			}
			if p = start; text[p] != '\\' {
				p = plainEnd(text, p)
			}
		case '\n', '\r':
			return s.malformed(p, 1, "the line ends inside a string")
		default:
			return s.malformed(p, 1, "a string holds the control character %q, which must be escaped", text[p])
		}
	}
}

// escape reads the escape whose backslash is at p.
func (s *scanner) escape(p int) (r rune, next int) {
	switch c := s.text[p+1]; c {
	case '"', '\\', '/':
		return rune(c), p + 2
	case 'n':
		return '\n', p + 2
	case 't':
		return '\t', p + 2
	case 'r':
		return '\r', p + 2
	case 'b':
		return '\b', p + 2
	case 'f':
		return '\f', p + 2
	case 'u':
		return s.unicodeEscape(p)
	}
	return 0, s.malformed(p, 2, "%q is not an escape", s.text[p:p+2])
}

func (s *scanner) unicodeEscape(p int) (r rune, next int) {
	const size = len(`\u0000`)
	if r = hex4(s.text[p+2:]); r < 0 {
		return 0, s.malformed(p, size, `\u needs four hexadecimal digits`)
	}
	if !utf16.IsSurrogate(r) {
		return r, p + size
	}
	if s.text[p+size] == '\\' && s.text[p+size+1] == 'u' {
		if r = utf16.DecodeRune(r, hex4(s.text[p+size+2:])); r != utf8.RuneError {
			return r, p + 2*size
		}
	}
	if p+2*size > s.end && bytes.IndexByte(s.text[p:s.end], '"') < 0 {
		return 0, s.expected(s.end, "a surrogate")
	}
	return 0, s.fail(p, fmt.Errorf("%s is half of a surrogate pair, which UTF-8 cannot hold", s.text[p:p+size]))
}

// hexDigits holds one more than the value of each digit.
var hexDigits = [256]int8{
	'0': 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	'A': 11, 12, 13, 14, 15, 16,
	'a': 11, 12, 13, 14, 15, 16,
}

// hex4 reads four hexadecimal digits, or returns a negative number.
func hex4(digits []byte) rune {
	digit := func(i int) rune { return rune(hexDigits[digits[i]] - 1) }
	return digit(3) | digit(2)<<4 | digit(1)<<8 | digit(0)<<12
}
