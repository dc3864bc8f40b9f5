package text

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// NewJSONRows writes each row as an object, between two texts. A null in a
// spelled column is a key that was absent, and is left out again.
func NewJSONRows(schema *arrow.Schema, before, after string) (*Rows, error) {
	st, fields := jsonStyle(), schema.Fields()
	keys, err := objectKeys(st.quoter, fields)
	if err != nil {
		return nil, err
	}
	r := &Rows{suffix: newLiteral("}" + after)}
	switch {
	case len(fields) == 0:
		r.suffix = newLiteral(before + "{}" + after)
	case slices.ContainsFunc(fields, isSpelled):
		keys[0] = "," + keys[0][1:]
		r.suffix, r.amend = newLiteral(""), bracer(before+"{", "}"+after)
	default:
		keys[0] = before + keys[0]
	}
	for i, field := range fields {
		col := rowColumn{name: field.Name, prefix: newLiteral(keys[i])}
		if isSpelled(field) {
			col.encode, col.prefix = memberEncoder(col.prefix, st.rawJSONEncoder(true)), col.prefix[:0]
		} else if col.encode, err = st.encoder(field.Type); err != nil {
			return nil, &core.DataError{Column: field.Name, Err: err}
		}
		r.columns = append(r.columns, col)
	}
	return r, nil
}

// objectKeys gives what comes before each value of an object: {"a": then ,"b":.
func objectKeys(q *quoter, fields []arrow.Field) ([]string, error) {
	keys, err := quoteNames(q, fields)
	seen := make(map[string]bool, len(keys))
	for i, key := range keys {
		if seen[key] {
			return nil, &core.DataError{Column: fields[i].Name, Err: errors.New("a JSON object cannot have the same key twice")}
		}
		seen[key] = true
		keys[i] = "," + key + ":"
	}
	if len(keys) > 0 {
		keys[0] = "{" + keys[0][1:]
	}
	return keys, err
}

// memberEncoder writes a key with each value, and nothing for a null.
func memberEncoder(key literal, value encoder) encoder {
	return withNulls(func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		values, err := value(s, data, from, to)
		if err != nil {
			return values, err
		}
		validity := column.ValidityOf(data)
		for i, start := range values.starts {
			if start == values.ends[i] && !validity.IsNull(from+i) {
				return cells{}, errors.New("an empty text is not a JSON value")
			}
		}
		return s.join(to-from, key[:0], part{prefix: key, cells: values})
	}, "")
}

// bracer encloses members that each begin with a comma, and drops the first comma.
func bracer(opening, closing string) func(*scratch, cells) (cells, error) {
	prefix, suffix := newLiteral(opening), newLiteral(closing)
	return func(s *scratch, members cells) (cells, error) {
		starts, _, err := s.room(len(members.starts), 0)
		if err != nil {
			return cells{}, err
		}
		for i, start := range members.starts {
			starts[i] = min(start+1, members.ends[i])
		}
		members.starts = starts
		return s.join(len(starts), suffix, part{prefix: prefix, cells: members})
	}
}
