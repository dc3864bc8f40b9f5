package csv

import (
	"bytes"
	"strconv"

	"github.com/rugo/rugo/core"
)

// dialect is how a file parts its fields.
type dialect struct {
	delimiter byte
	// quote and escape may be none.
	quote, escape byte
	// spaced says that a space follows every delimiter, and is not data.
	spaced bool
	// paddedQuotes lets spaces come before an opening quote.
	paddedQuotes bool
}

// none stands for a quote or escape that a file does not use. It is not UTF-8,
// so the index may look for it and find it in no row that is kept.
const none = 0xff

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (d *dialect) isSeparator(c byte) bool { return c == d.delimiter || isLineEnd(c) }

// isBare reports whether text holds nothing but separators and spaces.
func (d *dialect) isBare(text []byte) bool {
	for _, c := range text {
		if !d.isSeparator(c) && c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}

// afterLineEnd passes the line end at text[at], which may be CRLF.
func afterLineEnd(text []byte, at int) int {
	if text[at] == '\r' && at+1 < len(text) && text[at+1] == '\n' {
		return at + 2
	}
	return at + 1
}

// indexLineEnd looks at short stretches, so that a file with only one kind of
// line end is not searched through for the other.
func indexLineEnd(text []byte) int {
	const stretch = 512
	for from := 0; from < len(text); from += stretch {
		part := text[from:min(from+stretch, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return from + cr
		} else if lf >= 0 {
			return from + lf
		}
	}
	return -1
}

// countLines counts line ends as an editor does.
func countLines(text []byte) int64 {
	lines := bytes.Count(text, []byte{'\n'})
	for {
		cr := bytes.IndexByte(text, '\r')
		if cr < 0 {
			return int64(lines)
		}
		if text = text[cr+1:]; len(text) == 0 || text[0] != '\n' {
			lines++
		}
	}
}

func (d *dialect) findings() []core.Finding {
	findings := []core.Finding{{Name: "delimiter", Value: showByte(d.delimiter)}, {Name: "quote", Value: showByte(d.quote)}}
	if d.escape != none {
		findings = append(findings, core.Finding{Name: "escape", Value: showByte(d.escape)})
	}
	if d.spaced {
		findings = append(findings, core.Finding{Name: "space after delimiter", Value: "yes"})
	}
	return findings
}

func showByte(c byte) string {
	switch {
	case c == none:
		return "none"
	case c == '\t':
		return "tab"
	case c <= ' ':
		return strconv.QuoteRune(rune(c))
	}
	return string(rune(c))
}
