package xlsx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rugo/rugo/core"
)

const (
	scanBytes = 128 << 10
	// longestToken is far above the 32,767 characters of Excel's longest cell.
	longestToken = 64 << 20
)

// scanner splits the two large parts of a workbook into tags and text, some
// twenty times as fast as encoding/xml. After a fault it yields no more tags.
type scanner struct {
	source io.Reader
	buffer []byte
	at     int
	ended  bool
	err    error

	// The last tag, valid until the next. Its name has no namespace prefix.
	name, attributes []byte
	// An empty-element tag both opens and closes.
	opens, closes bool
}

// next moves to the next tag. If text is set, what lies before the tag is added to it.
func (s *scanner) next(text *[]byte) bool {
	for s.err == nil {
		rest := s.buffer[s.at:]
		start := 0
		for start < len(rest) && rest[start] != '<' {
			start++
		}
		length := markupLength(rest[start:])
		if length == 0 {
			if !s.refill() {
				return false
			}
			continue
		}
		s.at += start + length
		if text != nil && start > 0 {
			*text, s.err = appendUnescaped(*text, rest[:start])
		}
		markup := rest[start+1 : start+length-1]
		switch rest[start+1] {
		case '!':
			if data, ok := bytes.CutPrefix(markup, []byte("![CDATA[")); ok && text != nil {
				*text = append(*text, data[:len(data)-len("]]")]...)
			}
		case '?':
		default:
			s.split(markup)
			return s.err == nil
		}
	}
	return false
}

// markupLength measures the tag, comment or CDATA section at the start of rest.
// It is zero if the end is not there yet.
func markupLength(rest []byte) int {
	if len(rest) > 1 && rest[1] == '!' {
		switch {
		case bytes.HasPrefix(rest, []byte("<!--")):
			return lengthThrough(rest, "-->")
		case bytes.HasPrefix(rest, []byte("<![CDATA[")):
			return lengthThrough(rest, "]]>")
		}
	}
	for i := 1; i < len(rest); i++ {
		switch c := rest[i]; c {
		case '>':
			return i + 1
		case '"', '\'':
			for i++; i < len(rest) && rest[i] != c; {
				i++
			}
		}
	}
	return 0
}

func lengthThrough(rest []byte, end string) int {
	if i := bytes.Index(rest, []byte(end)); i >= 0 {
		return i + len(end)
	}
	return 0
}

func (s *scanner) split(tag []byte) {
	s.opens, s.closes = true, false
	if len(tag) > 0 && tag[0] == '/' {
		tag, s.opens, s.closes = tag[1:], false, true
	} else if len(tag) > 0 && tag[len(tag)-1] == '/' {
		tag, s.closes = tag[:len(tag)-1], true
	}
	start, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			start = end + 1
		}
	}
	s.name, s.attributes = tag[start:end], tag[end:]
}

func (s *scanner) is(name string) bool { return string(s.name) == name }

// attribute takes the next attribute of the last tag. The name is empty when
// there are no more.
func (s *scanner) attribute() (name, value []byte) {
	rest := s.attributes
	i := 0
	for i < len(rest) && rest[i] <= ' ' {
		i++
	}
	start := i
	for i < len(rest) && rest[i] != '=' && rest[i] > ' ' {
		i++
	}
	name = rest[start:i]
	for i < len(rest) && rest[i] != '"' && rest[i] != '\'' {
		i++
	}
	for end := i + 1; end < len(rest); end++ {
		if rest[end] == rest[i] {
			s.attributes = rest[end+1:]
			return name, rest[i+1 : end]
		}
	}
	return nil, nil
}

// inside moves to the next tag within the named element, and reports false at
// its end.
func (s *scanner) inside(element string) bool {
	if !s.next(nil) {
		s.fail(fmt.Errorf("the XML ends inside <%s>: %w", element, io.ErrUnexpectedEOF))
		return false
	}
	return s.opens || !s.is(element)
}

// appendText adds the content of the element that was just opened.
func (s *scanner) appendText(dst []byte) []byte {
	if !s.closes && (!s.next(&dst) || s.opens) {
		s.fail(errors.New("the XML of a value is damaged"))
	}
	return dst
}

// appendRichText adds the runs of a string that was just opened, but not the
// phonetic guides among them.
func (s *scanner) appendRichText(dst []byte, element string) []byte {
	if s.closes {
		return dst
	}
	for isGuide := false; s.inside(element); {
		switch {
		case s.is("rPh"):
			isGuide = !s.closes
		case s.is("t") && s.opens && !isGuide:
			start := len(dst)
			dst = s.appendText(dst)
			dst = dst[:start+len(decodeUnits(dst[start:]))]
		}
		if len(dst) > maxStringBytes {
			s.fail(errTooMuchText)
		}
	}
	return dst
}

const maxStringBytes = 1 << 30

var errTooMuchText = fmt.Errorf("the text of a cell or row is %w", core.ErrLimit)

// drain reads to the end, where the zip reader checks the checksum.
func (s *scanner) drain() error {
	if s.err == nil && !s.ended {
		_, s.err = io.Copy(io.Discard, s.source)
	}
	return s.err
}

func (s *scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *scanner) refill() bool {
	kept := len(s.buffer) - s.at
	if kept > longestToken {
		s.fail(errTooMuchText)
	}
	if s.ended || s.err != nil {
		return false
	}
	// Doubling keeps the time for a long token linear.
	s.buffer = slices.Grow(append(s.buffer[:0], s.buffer[s.at:]...), max(kept, scanBytes))
	for s.at = 0; len(s.buffer) < cap(s.buffer) && !s.ended; {
		n, err := s.source.Read(s.buffer[len(s.buffer):cap(s.buffer)])
		s.buffer = s.buffer[:len(s.buffer)+n]
		if s.ended = err != nil; s.ended && err != io.EOF {
			s.fail(err)
		}
	}
	return true
}
