package text

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// nestedEncoder writes JSON, whatever the style around it.
func (st style) nestedEncoder(t arrow.NestedType) (encoder, error) {
	inner := style{json: true, quoter: st.quoter, depth: st.depth + 1}
	if !st.json {
		inner.quoter = newJSONQuoter()
	}
	if inner.depth > core.MaxDepth {
		return nil, fmt.Errorf("nesting over %d deep is %w", core.MaxDepth, core.ErrLimit)
	}
	switch t := t.(type) {
	case *arrow.MapType:
		return inner.mapEncoder(t)
	case arrow.ListLikeType:
		item, err := inner.encoder(t.Elem())
		return listEncoder("[", item, "]"), err
	case arrow.UnionType:
		return inner.unionEncoder(t)
	}
	keys, err := objectKeys(inner.quoter, t.Fields())
	if err != nil {
		return nil, err
	}
	return inner.structEncoder(keys, t.Fields(), "}")
}

func (st style) encoders(fields []arrow.Field) ([]encoder, error) {
	encoders := make([]encoder, len(fields))
	for i, field := range fields {
		var err error
		if encoders[i], err = st.encoder(field.Type); err != nil {
			return nil, err
		}
	}
	return encoders, nil
}

// structEncoder writes each field after its prefix.
func (st style) structEncoder(prefixes []string, fields []arrow.Field, closing string) (encoder, error) {
	encoders, err := st.encoders(fields)
	if len(fields) == 0 {
		closing = "{}"
	}
	literals, suffix := make([]literal, len(prefixes)), newLiteral(closing)
	for i, prefix := range prefixes {
		literals[i] = newLiteral(prefix)
	}
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		var room [8]part
		parts := room[:0]
		for i, child := range data.Children() {
			c, err := encoders[i](s, child, data.Offset()+from, data.Offset()+to)
			if err != nil {
				return cells{}, err
			}
			parts = append(parts, part{prefix: literals[i], cells: c})
		}
		return s.join(to-from, suffix, parts...)
	}, err
}

// mapEncoder writes an object where the keys are strings, and else a list of pairs.
func (st style) mapEncoder(t *arrow.MapType) (encoder, error) {
	fields := []arrow.Field{t.KeyField(), t.ItemField()}
	if key, ok := t.KeyType().(arrow.BinaryDataType); ok && key.IsUtf8() {
		entry, err := st.structEncoder([]string{"", ":"}, fields, "")
		return listEncoder("{", withKeysChecked(entry), "}"), err
	}
	entry, err := st.structEncoder([]string{`{"key":`, `,"value":`}, fields, "}")
	return listEncoder("[", entry, "]"), err
}

func withKeysChecked(entry encoder) encoder {
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		keys := column.ValidityOf(data.Children()[0])
		for row := from; row < to && keys.Bits != nil; row++ {
			if keys.IsNull(data.Offset() + row) {
				return cells{}, core.Unsupported("JSON cannot hold a map with a null key")
			}
		}
		return entry(s, data, from, to)
	}
}

// listEncoder puts a comma before every item, and then takes each list's items,
// less the first comma, as one span.
func listEncoder(opening string, item encoder, closing string) encoder {
	prefix, comma, suffix, nothing := newLiteral(opening), newLiteral(","), newLiteral(closing), newLiteral("")
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		rows := to - from
		lists, err := s.newCells(rows, 0)
		if id := column.StorageType(data.DataType()).ID(); err == nil && (id == arrow.LIST_VIEW || id == arrow.LARGE_LIST_VIEW) {
			// Views may overlap or lie in any order, but those of a copy do not.
			data, err = s.take(data, consecutive(from, to))
			from, to = 0, rows
		}
		if err != nil {
			return cells{}, err
		}
		span := column.Spans(data)
		first, _ := span(from)
		_, last := span(to - 1)
		if first == last {
			clear(lists.starts)
			clear(lists.ends)
			return s.join(rows, suffix, part{prefix: prefix, cells: lists})
		}
		items, err := item(s, data.Children()[0], first, last)
		if err == nil {
			items, err = s.join(last-first, nothing, part{prefix: comma, cells: items})
		}
		if err != nil {
			return cells{}, err
		}
		offsets := items.starts[:last-first+1]
		lists.bytes = items.bytes
		for i := range rows {
			low, high := span(from + i)
			end := offsets[high-first]
			start := min(offsets[low-first]+1, end)
			lists.starts[i], lists.ends[i] = start, end
			lists.size += int(end - start)
		}
		return s.join(rows, suffix, part{prefix: prefix, cells: lists})
	}
}

func consecutive(from, to int) []int32 {
	indexes := make([]int32, to-from)
	for i := range indexes {
		indexes[i] = int32(from + i)
	}
	return indexes
}

// unionEncoder joins the variants, each being empty but in its own rows.
func (st style) unionEncoder(t arrow.UnionType) (encoder, error) {
	encoders, err := st.encoders(t.Fields())
	nothing := newLiteral("")
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		variant, parts := arrays.Variants(data), make([]part, len(encoders))
		for child, encode := range encoders {
			indexes := make([]int32, to-from)
			for i := range indexes {
				holder, index := variant(from + i)
				if indexes[i] = -1; holder == child {
					indexes[i] = int32(index)
				}
			}
			c, err := gather(s, encode, data.Children()[child], indexes, "")
			if err != nil {
				return cells{}, err
			}
			parts[child] = part{prefix: nothing, cells: c}
		}
		return s.join(to-from, nothing, parts...)
	}, err
}

// entriesEncoder writes dictionary and run-end encoded arrays.
func (st style) entriesEncoder(values arrow.DataType) (encoder, error) {
	encode, err := st.encoder(values)
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		rows := arrays.Slice(data, from, to)
		defer rows.Release()
		entries, indexes := arrays.Entries(rows)
		return gather(s, encode, entries, indexes, st.null())
	}, err
}

// gather writes the rows at the indexes, and missing for a negative one.
func gather(s *scratch, encode encoder, data arrow.ArrayData, indexes []int32, missing string) (cells, error) {
	// Each distinct row is written once if that takes no more than a copy of the rows would.
	if data.Len() == 0 || data.Len() > len(indexes) || column.Size(data, 0, data.Len()) > 1<<20 {
		taken, err := s.take(data, indexes)
		if err != nil {
			return cells{}, err
		}
		data = taken
		for i, index := range indexes {
			if index >= 0 {
				indexes[i] = int32(i)
			}
		}
	}
	entries, err := encode(s, data, 0, data.Len())
	if err != nil {
		return cells{}, err
	}
	c, err := s.newCells(len(indexes), 0)
	if err != nil {
		return cells{}, err
	}
	var missingStart uint32
	c.bytes, missingStart = withTail(entries.bytes, missing)
	for i, index := range indexes {
		start, end := missingStart, missingStart+uint32(len(missing))
		if index >= 0 {
			start, end = entries.starts[index], entries.ends[index]
		}
		c.starts[i], c.ends[i] = start, end
		c.size += int(end - start)
	}
	return c, nil
}
