package csv

import (
	"bytes"

	"github.com/rugo/rugo/core"
)

// place is the start of a line.
type place struct{ offset, line int64 }

// endOfFile is Ctrl-Z, with which DOS programs and copy end a text.
const endOfFile = 0x1a

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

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

// skipLines moves on by lines, whatever quotes they hold.
func skipLines(src core.Source, from place, lines int) (place, error) {
	if lines <= 0 {
		return from, nil
	}
	var err error
	from.line += int64(lines)
	from.offset, _, err = search(src, from.offset, anyOffset, func(piece []byte) (int, bool) {
		at := 0
		for ; lines > 0; lines-- {
			length := indexLineEnd(piece[at:])
			if length < 0 {
				return len(piece), false
			}
			if end := at + length; end == len(piece)-1 && piece[end] == '\r' {
				return end, false
			}
			at = afterLineEnd(piece, at+length)
		}
		return at, true
	})
	return from, err
}

func findLineEnd(piece []byte) (int, bool) {
	if at := indexLineEnd(piece); at >= 0 {
		return at, true
	}
	return len(piece), false
}

// endLastLine makes the last text of a file end in a line end, in place.
func endLastLine(text []byte) []byte {
	switch last := len(text) - 1; {
	case last < 0 || isLineEnd(text[last]):
		return text
	case text[last] == endOfFile:
		text = text[:last]
	}
	return append(text, '\n')
}
