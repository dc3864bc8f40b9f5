package jsonvalue

import (
	"bytes"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// ErrCutOff is JSON text that ends inside a value.
var ErrCutOff = errors.New("the JSON is cut off")

// Fault is what is wrong with a JSON text, and where.
type Fault struct {
	// At counts bytes from the start of the text.
	At int
	// Column is the key of the row's field that holds the fault, if one does.
	Column string
	// Malformed says that the text breaks JSON's grammar, so that its brackets
	// cannot be trusted to show where the value ends.
	Malformed bool
	Err       error
}

func (f *Fault) Error() string { return f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// failed is the position that a scanning function returns once it has set a fault.
const failed = -1

func (s *scanner) fail(at int, err error) int {
	s.fault = &Fault{At: at, Err: err}
	return failed
}

// malformed records a breach of the grammar that shows within the next reach bytes.
// If the text ends sooner, more of it might have put things right.
func (s *scanner) malformed(at, reach int, format string, args ...any) int {
	err := ErrCutOff
	if at+reach <= s.end {
		err = core.Advise("invalid JSON: "+format, args...)
	}
	s.fault = &Fault{At: min(at, s.end), Malformed: true, Err: err}
	return failed
}

func (s *scanner) expected(at int, what string) int {
	found, _ := utf8.DecodeRune(s.text[at:])
	hint := ""
	switch {
	case found == 0:
		return s.malformed(at, 1, "expected %s, found %q; if the file is UTF-16, say so with %s", what, found, core.Flag("encoding"))
	case found == '/' || found == '#':
		hint = "; JSON has no comments"
	case (found == '}' || found == ']') && bytes.HasSuffix(bytes.TrimSpace(s.text[:at]), []byte(",")):
		hint = "; JSON allows no comma after the last item"
	}
	return s.malformed(at, 1, "expected %s, found %q%s", what, found, hint)
}

// excerpt shortens a value for a message, and puts it on one line.
func excerpt(value []byte) string {
	head, clipped := text.Clip(value)
	if clipped {
		head += "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, head)
}
