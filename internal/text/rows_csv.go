package text

import (
	"bytes"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// CSV is a dialect to write.
type CSV struct {
	// Delimiter has no quote and no line break.
	Delimiter string
	// Null stands for a null, and needs no quotes.
	Null string
}

// NewCSVRows writes the lines of RFC 4180, ended by LF.
func NewCSVRows(schema *arrow.Schema, dialect CSV) (*Rows, error) {
	// Quoting each cell that has the delimiter's first byte keeps a longer one apart too.
	special := dialect.Delimiter[0]
	st := style{quoter: newTextQuoter(special), quotesAll: !strings.ContainsRune(",;|\t", rune(special))}
	if schema.NumFields() == 1 {
		st.quoter = newGuardedQuoter(special)
	}
	return newDelimitedRows(schema, dialect.Delimiter, func(field arrow.Field) (encode encoder, err error) {
		if isSpelled(field) {
			encode = withNulls(style{quoter: newCSVQuoter(special)}.quoted(encodeStrings), "")
		} else if encode, err = st.encoder(field.Type); err != nil {
			return nil, err
		}
		if dialect.Null != "" {
			encode = withNullText(encode, field, dialect.Null)
		}
		return encode, nil
	})
}

func newDelimitedRows(schema *arrow.Schema, delimiter string, encoderOf func(arrow.Field) (encoder, error)) (*Rows, error) {
	r := &Rows{suffix: newLiteral("\n")}
	if schema.NumFields() == 0 {
		r.amend = func(*scratch, cells) (cells, error) {
			return cells{}, core.Unsupported("delimited text cannot hold rows that have no columns")
		}
	}
	separator := newLiteral(delimiter)
	for i, field := range schema.Fields() {
		encode, err := encoderOf(field)
		if err != nil {
			return nil, &core.DataError{Column: field.Name, Err: err}
		}
		r.columns = append(r.columns, rowColumn{name: field.Name, prefix: separator[:min(i, 1)*len(separator)], encode: encode})
	}
	return r, nil
}

func isSpelled(field arrow.Field) bool {
	return field.Type.ID() == arrow.STRING && core.IsSpelled(field)
}

// mayBeEmpty reports whether "" could be read as a value of the type.
func mayBeEmpty(t arrow.DataType) bool {
	switch t := arrays.ResolvedType(t).(type) {
	case arrow.ExtensionType:
		return mayBeEmpty(t.StorageType())
	case *arrow.FixedSizeBinaryType:
		return t.ByteWidth == 0
	case arrow.BinaryDataType:
		return true
	}
	return false
}

// withNullText writes null in place of each empty cell. Text that is spelled the same
// is quoted; any other such value is an error, as quotes would not set it apart.
func withNullText(encode encoder, field arrow.Field, null string) encoder {
	spelled := isSpelled(field)
	isText := !spelled && mayBeEmpty(field.Type)
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		c, err := encode(s, data, from, to)
		if err != nil || !spelled && !mayBeNull(c, null) {
			return c, err
		}
		offsets, text, err := s.room(to-from+1, c.size+(to-from)*(len(null)+len(`""`)))
		if err != nil {
			return cells{}, err
		}
		text, offsets[0] = text[:0], 0
		for i := range c.starts {
			cell := c.row(i)
			switch bare := bytes.Trim(cell, " \t"); {
			case len(cell) == 0, spelled && (len(bare) == 0 || IsNullWord(bare)):
				text = append(text, null...)
			case string(bare) != null:
				text = append(text, cell...)
			case isText:
				text = append(append(append(text, '"'), cell...), '"')
			default:
				return cells{}, core.Advise("the value %s is spelled like the text for null; give %s another", cell, core.Flag("out-null"))
			}
			offsets[i+1] = uint32(len(text))
		}
		return packedCells(offsets, text), nil
	}
}

// mayBeNull reports whether a cell is empty, or begins like the text for null.
func mayBeNull(c cells, null string) bool {
	for i, start := range c.starts {
		if start == c.ends[i] || c.bytes[start] == null[0] && bytes.HasPrefix(c.row(i), []byte(null)) {
			return true
		}
	}
	return false
}

// NullRow is the line of a row of nulls, which looks like a blank line or a spreadsheet's
// padding. Marked is that line with "" in a column that is not text, or nil if all are.
func (c CSV) NullRow(schema *arrow.Schema) (plain, marked []byte) {
	row := make([]string, schema.NumFields())
	plain = []byte(strings.Join(row, c.Delimiter) + "\n")
	at := slices.IndexFunc(schema.Fields(), func(field arrow.Field) bool { return isSpelled(field) || !mayBeEmpty(field.Type) })
	if at < 0 {
		return plain, nil
	}
	row[at] = `""`
	return plain, []byte(strings.Join(row, c.Delimiter) + "\n")
}

// Header is the line of a schema's names, or nothing if it has none.
func (c CSV) Header(schema *arrow.Schema) ([]byte, error) {
	names, err := quoteNames(newGuardedQuoter(c.Delimiter[0]), schema.Fields())
	if len(names) == 0 {
		return nil, err
	}
	return []byte(strings.Join(names, c.Delimiter) + "\n"), nil
}

func quoteNames(q *quoter, fields []arrow.Field) ([]string, error) {
	if len(fields) == 0 {
		return nil, nil
	}
	offsets, text := make([]uint32, 1, len(fields)+1), []byte{}
	for _, field := range fields {
		if !ValidUTF8([]byte(field.Name)) {
			return nil, &core.DataError{Column: field.Name, Err: errNotUTF8}
		}
		text = append(text, field.Name...)
		offsets = append(offsets, uint32(len(text)))
	}
	s := &scratch{allocator: memory.NewGoAllocator(), limit: rowLimit}
	quoted, err := q.apply(s, packedCells(offsets, newLiteral(string(text))), column.Validity{})
	names := make([]string, len(quoted.starts))
	for i := range names {
		names[i] = string(quoted.row(i))
	}
	return names, err
}
