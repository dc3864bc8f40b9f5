package text

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable makes text safe for a terminal. Control characters, marks that
// reorder text and bytes that are not UTF-8 become escapes such as \n and \x1b.
func Printable(s string) string { return escapeFor(s, isControl) }

// PrintableLines is [Printable] for text that is laid out by tabs and line feeds.
func PrintableLines(s string) string {
	return escapeFor(s, func(r rune) bool { return r != '\t' && r != '\n' && isControl(r) })
}

func escapeFor(s string, unsafe func(rune) bool) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case unsafe(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// IsObeyed reports whether a terminal acts on a character that JSON lets stand in a string.
func IsObeyed(r rune) bool { return r >= 0x7f && isControl(r) }

// PrintableJSON escapes each character that [IsObeyed], and leaves the JSON's meaning.
func PrintableJSON(encoded []byte) (escaped []byte) {
	for {
		at := bytes.IndexFunc(encoded, IsObeyed)
		if at < 0 {
			return append(escaped, encoded...)
		}
		r, size := utf8.DecodeRune(encoded[at:])
		escaped = fmt.Appendf(append(escaped, encoded[:at]...), `\u%04x`, r)
		encoded = encoded[at+size:]
	}
}
