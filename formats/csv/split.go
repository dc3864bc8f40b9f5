package csv

import (
	"bytes"

	"github.com/rugo/rugo/core"
)

// verdict is the outcome of splitting a row or a field.
type verdict uint8

const (
	whole verdict = iota
	// verbatim is whole, but a quoted field has lone quotes, and is kept as it stands.
	verbatim
	// cutShort and cutInQuotes need more text.
	cutShort
	cutInQuotes
	// The rest are faults.
	brokenQuote
	backslashedQuote
)

// splitRow is the careful way to split the row at text[at], for all that the
// index leaves. It appends the place of each field's separator, but counts no
// further than just past the limit on columns. It returns the place of the line
// end, or else of the field that stopped it.
func (d *dialect) splitRow(separators []uint32, text []byte, at int) ([]uint32, int, verdict) {
	row := whole
	for fields := 0; ; fields++ {
		end, field := d.endOfField(text, at)
		if field > verbatim {
			return separators, at, field
		}
		if fields <= core.MaxColumns {
			separators = append(separators, 0)
		}
		separators[len(separators)-1], row = uint32(end), max(row, field)
		if text[end] != d.delimiter {
			return separators, end, row
		}
		at = end + 1
	}
}

func (d *dialect) endOfField(text []byte, at int) (int, verdict) {
	if open := d.openingQuote(text, at); open >= 0 {
		return d.endOfQuoted(text, open)
	}
	for ; at < len(text); at++ {
		if c := text[at]; d.isSeparator(c) {
			return at, whole
		} else if c == d.escape && d.escapes(text, at) {
			at = afterLineEnd(text, at+1) - 1
		}
	}
	return at, cutShort
}

// openingQuote returns the place of the quote that starts a field, or -1.
func (d *dialect) openingQuote(text []byte, at int) int {
	if d.paddedQuotes {
		at = d.afterSpaces(text, at)
	}
	if at < len(text) && text[at] == d.quote && d.quote != none {
		return at
	}
	return -1
}

func (d *dialect) afterSpaces(text []byte, at int) int {
	for at < len(text) && text[at] == ' ' && d.delimiter != ' ' {
		at++
	}
	return at
}

// escapes reports whether the escape at text[at] has something to escape. Before
// any other byte it is data, as in C:\new and \N.
func (d *dialect) escapes(text []byte, at int) bool {
	return d.escape != none && at+1 < len(text) && (text[at+1] == d.quote || text[at+1] == d.escape || d.isSeparator(text[at+1]))
}

// closingQuote finds the next quote that is neither doubled nor escaped. If the
// text does not show one, it returns where to go on once there is more.
func (d *dialect) closingQuote(text []byte, at int) (place int, found bool) {
	for ; at < len(text); at += 2 {
		skipped := bytes.IndexByte(text[at:], d.quote)
		if skipped < 0 {
			skipped = len(text) - at
		}
		for end := at + skipped; d.escape != none && at < end; {
			escape := bytes.IndexByte(text[at:end], d.escape)
			if escape < 0 {
				skipped = end - at
				break
			}
			if at+escape+1 >= end {
				skipped = escape
				break
			}
			at += escape + 2
			skipped = end - at
		}
		if at += skipped; at+1 >= len(text) {
			break
		}
		if text[at] == d.quote && text[at+1] != d.quote {
			return at, true
		}
	}
	return min(at, len(text)), false
}

func (d *dialect) endOfQuoted(text []byte, open int) (int, verdict) {
	closing, found := d.closingQuote(text, open+1)
	if !found {
		return open, cutInQuotes
	}
	switch end := d.afterSpaces(text, closing+1); {
	case end == len(text):
		return open, cutShort
	case d.isSeparator(text[end]):
		return end, whole
	case indexLineEnd(text[open:closing]) >= 0:
		// Reading on could swallow the rows after a quote that was never closed.
		return open, brokenQuote
	case text[closing-1] == '\\' && d.escape == none:
		return open, backslashedQuote
	}
	return d.endOfVerbatim(text, closing+1)
}

// endOfVerbatim finds, on this line, the end of a field such as "Big" box or
// "the "big" box": the first separator at which its quotes pair up, or else the
// first that follows a quote.
func (d *dialect) endOfVerbatim(text []byte, at int) (int, verdict) {
	paired, afterQuote := true, -1
	for ; at < len(text); at++ {
		c := text[at]
		if paired = paired != (c == d.quote); !d.isSeparator(c) {
			continue
		}
		if afterQuote < 0 && text[at-1] == d.quote {
			afterQuote = at
		}
		switch {
		case paired, text[at-1] == d.quote && at+1 < len(text) && c == d.delimiter && text[at+1] == d.quote:
			return at, verbatim
		case c != d.delimiter && afterQuote >= 0:
			return afterQuote, verbatim
		case c != d.delimiter:
			return at, brokenQuote
		}
	}
	return at, cutShort
}

// content returns where the value of the field text[start:end] lies, without its
// quotes. The field's separator is part of text.
func (d *dialect) content(text []byte, start, end int) (from, to int, quoted bool) {
	text = text[:end+1]
	open := d.openingQuote(text, start)
	if open < 0 {
		return start, end, false
	}
	closing, found := d.closingQuote(text, open+1)
	if !found || d.afterSpaces(text, closing+1) != end {
		return start, end, false
	}
	return open + 1, closing, true
}

// needsUnescaping reports whether a field's content differs from its value.
func (d *dialect) needsUnescaping(content []byte, quoted bool) bool {
	return quoted && bytes.IndexByte(content, d.quote) >= 0 || d.escape != none && bytes.IndexByte(content, d.escape) >= 0
}

// unescape appends the value of a field's content.
func (d *dialect) unescape(dst, content []byte, quoted bool) []byte {
	if d.coded {
		return appendDecoded(dst, content)
	}
	if d.escape == none {
		for quote := bytes.IndexByte(content, d.quote); quoted && quote >= 0; quote = bytes.IndexByte(content, d.quote) {
			dst, content = append(dst, content[:quote+1]...), content[quote+2:]
		}
		return append(dst, content...)
	}
	for at := 0; at < len(content); at++ {
		if c := content[at]; c == d.quote && quoted || c == d.escape && d.escapes(content, at) {
			at++
		}
		dst = append(dst, content[at])
	}
	return dst
}
