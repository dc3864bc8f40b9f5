package text

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// NewCSVRows writes the lines of RFC 4180, ended by LF. The delimiter is ASCII,
// and is not a quote or a line break.
func NewCSVRows(schema *arrow.Schema, delimiter byte) (*Rows, error) {
	st := style{quoter: newTextQuoter(delimiter), quotesAll: !strings.ContainsRune(",;|\t", rune(delimiter))}
	if schema.NumFields() == 1 {
		st.quoter = newGuardedQuoter(delimiter)
	}
	spelled := withNulls(style{quoter: newCSVQuoter(delimiter)}.quoted(encodeStrings), "")
	r := &Rows{suffix: newLiteral("\n")}
	if schema.NumFields() == 0 {
		r.amend = func(*scratch, cells) (cells, error) {
			return cells{}, core.Unsupported("CSV cannot hold rows that have no columns")
		}
	}
	separator := newLiteral(string(delimiter))
	for i, field := range schema.Fields() {
		col := rowColumn{name: field.Name, prefix: separator[:min(i, 1)], encode: spelled}
		if !isSpelled(field) {
			var err error
			if col.encode, err = st.encoder(field.Type); err != nil {
				return nil, &core.DataError{Column: field.Name, Err: err}
			}
		}
		if r.amend == nil && (isSpelled(field) || !mayBeEmpty(field.Type)) {
			r.amend = nullRowMarker(i, schema.NumFields())
		}
		r.columns = append(r.columns, col)
	}
	return r, nil
}

func isSpelled(field arrow.Field) bool {
	return field.Type.ID() == arrow.STRING && core.IsSpelled(field)
}

// mayBeEmpty reports whether "" could be read as a value of the type.
func mayBeEmpty(t arrow.DataType) bool {
	switch t := column.StorageType(t).(type) {
	case *arrow.DictionaryType:
		return mayBeEmpty(t.ValueType)
	case *arrow.RunEndEncodedType:
		return mayBeEmpty(t.Encoded())
	case *arrow.FixedSizeBinaryType:
		return t.ByteWidth == 0
	case arrow.BinaryDataType:
		return true
	}
	return false
}

// nullRowMarker puts "" in one column of each row of nulls, which would otherwise
// look like a blank line or a spreadsheet's padding. Such a row has one byte for
// each column.
func nullRowMarker(marked, columns int) func(*scratch, cells) (cells, error) {
	return func(s *scratch, lines cells) (cells, error) {
		count := 0
		for i, start := range lines.starts {
			if lines.ends[i]-start == uint32(columns) {
				count++
			}
		}
		if count == 0 {
			return lines, nil
		}
		offsets, text, err := s.room(len(lines.starts)+1, lines.size+2*count)
		if err != nil {
			return cells{}, err
		}
		text, offsets[0] = text[:0], 0
		for i := range lines.starts {
			line := lines.row(i)
			if len(line) == columns {
				text, line = append(append(text, line[:marked]...), `""`...), line[marked:]
			}
			text = append(text, line...)
			offsets[i+1] = uint32(len(text))
		}
		return packedCells(offsets, text), nil
	}
}

// CSVHeader is the line of a schema's names, or nothing if it has none.
func CSVHeader(schema *arrow.Schema, delimiter byte) ([]byte, error) {
	names, err := quoteNames(newGuardedQuoter(delimiter), schema.Fields())
	if len(names) == 0 {
		return nil, err
	}
	return []byte(strings.Join(names, string(delimiter)) + "\n"), nil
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
