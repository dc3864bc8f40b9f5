package jsonvalue

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// End is the token at the end of a text, and after an error.
const End = -1

const (
	firstPiece, largestPiece = 1 << 10, 256 << 10
	// nearby is how much text on either side of a token can bear on what is made of it.
	nearby = 64
)

// ErrPastLimit ends a [Stream] that has come to its Limit.
var ErrPastLimit = errors.New("the JSON goes on past the limit that was set")

var errTokenTooLong = fmt.Errorf("a value is longer than %d MB: %w", core.MaxValueBytes/1_000_000, core.ErrLimit)

// StreamFault is what a [Stream] found wrong, and at which offset of its source.
type StreamFault struct {
	Offset int64
	Err    error
}

func (f *StreamFault) Error() string { return f.Err.Error() }
func (f *StreamFault) Unwrap() error { return f.Err }

// Stream checks JSON of any size, and holds little more than its longest string. It lets
// keys repeat, as it could not hold them all. After an error its methods do nothing.
type Stream struct {
	// Limit is the offset after which no token is read.
	Limit int64

	scanner
	src io.ReaderAt
	// start is the offset of the text, and p the position in it.
	start int64
	p     int
	atEnd bool
	// passed is the offset after the last token.
	passed int64
	err    error
}

// NewStream reads nothing until it is asked for a token.
func NewStream(src io.ReaderAt) *Stream {
	s := &Stream{Limit: math.MaxInt64, src: src}
	s.scratch = column.NewVec[byte](memory.NewGoAllocator())
	s.reset(make([]byte, 0, Padding))
	return s
}

// MoveTo goes to an offset, and forgets any error.
func (s *Stream) MoveTo(offset int64) {
	if offset < s.start || offset > s.start+int64(s.end) {
		s.start, s.atEnd = offset, false
		s.reset(s.text[:0])
	}
	s.p = int(offset - s.start)
	s.passed = offset
	s.err = nil
}

// Offset is that of the first byte that has not been passed.
func (s *Stream) Offset() int64 { return s.start + int64(s.p) }

// Err returns a [*StreamFault], [ErrPastLimit], the source's error, or nil.
func (s *Stream) Err() error { return s.err }

// Fail makes err the fault at the current offset, unless there is an error already.
func (s *Stream) Fail(err error) { s.failAt(s.Offset(), err) }

func (s *Stream) failAt(offset int64, err error) {
	if errors.Is(err, ErrCutOff) {
		// The white space at the end may hold lines of its own.
		offset = s.passed
	}
	if s.err == nil {
		s.err = &StreamFault{Offset: offset, Err: err}
	}
}

// refill drops the text that has been passed, and reads more.
func (s *Stream) refill() {
	switch {
	case s.start+int64(s.end)-nearby > s.Limit:
		s.err = ErrPastLimit
		return
	case s.end-s.p > core.MaxValueBytes:
		s.Fail(errTokenTooLong)
		return
	}
	dropped := max(0, s.p-nearby)
	kept := s.text[dropped:s.end]
	size := len(kept) + max(firstPiece, len(kept), min(2*s.end, largestPiece))
	buffer := s.text[:cap(s.text)]
	if len(buffer) < size+Padding {
		buffer = make([]byte, size+Padding)
	}
	copy(buffer, kept)
	s.start += int64(dropped)
	s.p -= dropped
	n, err := s.src.ReadAt(buffer[len(kept):size], s.start+int64(len(kept)))
	s.reset(buffer[:len(kept)+n])
	if s.atEnd = errors.Is(err, io.EOF); !s.atEnd {
		s.err = err
	}
}

// Peek passes white space, and returns the first byte of the next token, or [End].
func (s *Stream) Peek() int {
	for s.err == nil {
		s.p = skipSpace(s.text, s.p)
		switch {
		case s.Offset() > s.Limit:
			s.err = ErrPastLimit
		case s.p < s.end:
			return int(s.text[s.p])
		case s.atEnd:
			return End
		default:
			s.refill()
		}
	}
	return End
}

func (s *Stream) passTo(p int) {
	s.p = p
	s.passed = s.Offset()
}

// token passes what scan accepts, and trusts no outcome that is near the end of the text in hand.
func (s *Stream) token(scan func(p int) int) {
	for s.Peek(); s.err == nil; s.refill() {
		end := scan(s.p)
		reached := end
		if end == failed {
			reached = s.fault.At
		}
		if !s.atEnd && reached+nearby > s.end {
			continue
		}
		if end == failed {
			s.failAt(s.start+int64(reached), s.fault.Err)
		} else {
			s.passTo(end)
		}
		return
	}
}

// take passes the next token if it is the given mark.
func (s *Stream) take(mark byte) bool {
	if s.Peek() != int(mark) {
		return false
	}
	s.passTo(s.p + 1)
	return true
}

// Expected fails at the next token, which should have been something else.
func (s *Stream) Expected(what string) {
	s.token(func(p int) int { return s.expected(p, what) })
}

// Enter passes the opening bracket that [Stream.Peek] has found. It reports whether a
// member follows; if none does, it passes the closing bracket too.
func (s *Stream) Enter(closing byte) bool {
	if s.Peek() == End {
		return false
	}
	s.passTo(s.p + 1)
	return !s.take(closing) && s.err == nil
}

// Proceed passes the comma or closing bracket after a member, and reports whether another follows.
func (s *Stream) Proceed(closing byte) bool {
	if s.take(',') {
		return true
	}
	if !s.take(closing) {
		s.Expected(fmt.Sprintf("',' or '%c'", closing))
	}
	return false
}

// Key reads a key and its colon.
func (s *Stream) Key() string {
	if s.Peek() != '"' {
		s.Expected("a key in double quotes")
	}
	name := s.Scalar()
	if !s.take(':') {
		s.Expected("':'")
	}
	return name
}

// Scalar reads a value that is no list or object: a string's content, or another's text.
func (s *Stream) Scalar() string {
	var content []byte
	s.token(func(p int) (end int) {
		if s.text[p] == '"' {
			content, end = s.quoted(p)
		} else if end = s.skip(p, 0); end != failed {
			content = s.text[p:end]
		}
		return end
	})
	return string(content)
}

// Skip checks a value, which depth lists and objects enclose.
func (s *Stream) Skip(depth int) {
	first := s.Peek()
	if first != '{' && first != '[' {
		s.token(func(p int) int { return s.skip(p, depth) })
		return
	}
	// Most values are sound and lie within the text in hand. The others are taken apart.
	if end := s.skip(s.p, depth); end != failed {
		s.passTo(end)
		return
	}
	if depth >= core.MaxDepth {
		s.Fail(errTooDeep)
	}
	closing := byte(']')
	if first == '{' {
		closing = '}'
	}
	for more := s.Enter(closing); more; more = s.Proceed(closing) {
		if first == '{' {
			s.Key()
		}
		s.Skip(depth + 1)
	}
}
