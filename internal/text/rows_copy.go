package text

import (
	"encoding/hex"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// NewCopyRows writes the text format of PostgreSQL's COPY.
func NewCopyRows(schema *arrow.Schema) (*Rows, error) {
	return newDelimitedRows(schema, "\t", func(field arrow.Field) (encoder, error) { return style{copy: true}.encoder(field.Type) })
}

// CopyHeader is the line of a schema's names, or nothing if it has none.
func CopyHeader(schema *arrow.Schema) (line []byte, err error) {
	for _, name := range core.ColumnNames(schema) {
		if !ValidUTF8([]byte(name)) {
			return nil, &core.DataError{Column: name, Err: errNotUTF8}
		}
		line = append(appendCopyEscaped(line, []byte(name)), '\t')
	}
	if len(line) > 0 {
		line[len(line)-1] = '\n'
	}
	return line, nil
}

const longestCopyEscape = len(`\000`)

// appendCopyEscaped escapes no more than it must, since MySQL knows fewer escapes.
func appendCopyEscaped(dst, value []byte) []byte {
	for _, c := range value {
		switch c {
		case '\\':
			dst = append(dst, `\\`...)
		case '\t':
			dst = append(dst, `\t`...)
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		case 0:
			dst = append(dst, `\000`...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

func copyEscaped(encode encoder) encoder {
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		c, err := encode(s, data, from, to)
		if err != nil {
			return c, err
		}
		return escapeForCopy(s, c)
	}
}

// escapeForCopy always copies the packed cells that it is given, so that a null may be added.
func escapeForCopy(s *scratch, c cells) (cells, error) {
	_, room, err := s.room(0, (len(c.bytes)+63)/64*8)
	if err != nil {
		return cells{}, err
	}
	found := marks(column.Cast[uint64](room))
	count := markBytes(found, c.bytes, '\\')
	offsets, text, err := s.room(len(c.starts)+1, c.size+count*(longestCopyEscape-1))
	if err != nil {
		return cells{}, err
	}
	if count == 0 {
		c.bytes = append(text[:0], c.bytes...)
		return c, nil
	}
	text, offsets[0] = text[:0], 0
	for i, mark := 0, found.next(0); i < len(c.starts); i++ {
		if end := int(c.ends[i]); mark < end {
			text, mark = appendCopyEscaped(text, c.row(i)), found.next(end)
		} else {
			text = append(text, c.row(i)...)
		}
		offsets[i+1] = uint32(len(text))
	}
	return packedCells(offsets, text), nil
}

func encodeBytea(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	const prefix = `\\x`
	bound := func(length int) int { return len(prefix) + hex.EncodedLen(length) }
	return copyValues(s, data, from, to, bound, func(dst, value []byte) []byte { return hex.AppendEncode(append(dst, prefix...), value) })
}
