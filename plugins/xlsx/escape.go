package xlsx

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// appendUnescaped adds XML character data, with references and line ends resolved.
func appendUnescaped(dst, data []byte) ([]byte, error) {
	for {
		i := 0
		for i < len(data) && data[i] != '&' && data[i] != '\r' {
			i++
		}
		if dst = append(dst, data[:i]...); i == len(data) {
			return dst, nil
		}
		if data[i] == '\r' {
			dst, data = append(dst, '\n'), bytes.TrimPrefix(data[i+1:], []byte("\n"))
			continue
		}
		name, rest, ended := bytes.Cut(data[i+1:], []byte(";"))
		r, known := reference(name)
		if !ended || !known {
			return dst, fmt.Errorf("the XML has the unknown reference &%.12s", name)
		}
		dst, data = utf8.AppendRune(dst, r), rest
	}
}

func reference(name []byte) (rune, bool) {
	switch string(name) {
	case "lt":
		return '<', true
	case "gt":
		return '>', true
	case "amp":
		return '&', true
	case "quot":
		return '"', true
	case "apos":
		return '\'', true
	}
	digits, isNumber := strings.CutPrefix(string(name), "#")
	base := 10
	if hex, ok := strings.CutPrefix(digits, "x"); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 21)
	return rune(code), isNumber && err == nil && utf8.ValidRune(rune(code))
}

// unitLength is that of _x000D_, Excel's way to write what XML cannot hold.
const unitLength = 7

// unitAt reads an escaped UTF-16 unit at the start of text.
func unitAt(text []byte) (rune, bool) {
	if len(text) < unitLength || text[0] != '_' || text[1] != 'x' || text[6] != '_' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(unit), err == nil
}

// decodeUnits resolves escaped units in place. Half a surrogate pair stays as it is.
func decodeUnits(text []byte) []byte {
	if bytes.IndexByte(text, '_') < 0 {
		return text
	}
	decoded := text[:0]
	for len(text) > 0 {
		r, ok := unitAt(text)
		length := unitLength
		if ok && utf16.IsSurrogate(r) {
			low, _ := unitAt(text[unitLength:])
			r, length = utf16.DecodeRune(r, low), 2*unitLength
			ok = r != utf8.RuneError
		}
		if ok {
			decoded, text = utf8.AppendRune(decoded, r), text[length:]
		} else {
			decoded, text = append(decoded, text[0]), text[1:]
		}
	}
	return decoded
}

// appendEscaped adds text in a form that every reader of workbooks takes literally.
func appendEscaped(dst, text []byte) []byte {
	plain := 0
	for i, c := range text {
		if c > '>' && c != '_' && c != 0xef || c >= ' ' && c < '<' && c != '&' {
			continue
		}
		if escaped, length := escape(text[i:]); length > 0 {
			dst = append(append(dst, text[plain:i]...), escaped...)
			plain = i + length
		}
	}
	return append(dst, text[plain:]...)
}

// escape returns what replaces the first length bytes of text, if anything must.
func escape(text []byte) (escaped string, length int) {
	switch r, size := utf8.DecodeRune(text); {
	case r == '<':
		return "&lt;", 1
	case r == '>':
		return "&gt;", 1
	case r == '&':
		return "&amp;", 1
	case r == '\r':
		return "&#13;", 1
	case r < ' ' && r != '\t' && r != '\n', r == 0xfffe, r == 0xffff, r == '_' && beginsUnit(text):
		return fmt.Sprintf("_x%04X_", r), size
	}
	return "", 0
}

// beginsUnit does not look for the closing underscore, which the escape of the
// next character may supply.
func beginsUnit(text []byte) bool {
	if len(text) < unitLength {
		return false
	}
	_, ok := unitAt(append(text[:unitLength-1:unitLength-1], '_'))
	return ok
}
