package csv

import "strconv"

// dialect is how a file parts its fields.
type dialect struct {
	delimiter byte
	// quote and escape may be none.
	quote, escape byte
	// spaced says that a space follows every delimiter, and is not data.
	spaced bool
	// paddedQuotes lets spaces come before an opening quote.
	paddedQuotes bool
	// coded says that the escape begins codes such as \n, as it does in PostgreSQL's text.
	coded bool
}

// none stands for a quote or escape that a file does not use. It is not UTF-8,
// so the index may look for it and find it in no row that is kept.
const none = 0xff

func (d *dialect) isSeparator(c byte) bool { return c == d.delimiter || isLineEnd(c) }

// isBare reports whether text holds nothing but separators and spaces.
func (d *dialect) isBare(text []byte) bool {
	for _, c := range text {
		if !d.isSeparator(c) && c != ' ' && c != '\t' && c != endOfFile {
			return false
		}
	}
	return true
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
