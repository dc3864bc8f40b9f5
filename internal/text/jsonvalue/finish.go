package jsonvalue

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// blanks are the arrays of nothing but nulls that the columns of a batch share.
// In a file of many rare keys, these are most of them.
type blanks map[blank]arrow.ArrayData

type blank struct {
	dataType arrow.DataType
	rows     int
}

func (b blanks) release() {
	for _, data := range b {
		data.Release()
	}
}

// finish hands over an array of so many rows, and leaves the store empty.
func (s *store) finish(rows int, shared blanks) arrow.ArrayData {
	if s.length != untouched {
		return s.assemble(rows, shared)
	}
	key := blank{s.dataType, rows}
	if shared[key] == nil {
		shared[key] = s.assemble(rows, shared)
	}
	s.lastLength = 0
	shared[key].Retain()
	return shared[key]
}

func (s *store) assemble(rows int, shared blanks) arrow.ArrayData {
	s.pad(rows)
	s.length, s.lastLength, s.lastBytes = untouched, rows, len(s.bytes.Values)
	if s.form == asScalar {
		return s.scalars.Finish()
	}
	validity, nulls := s.nulls.Finish(rows)
	buffers := append(make([]*memory.Buffer, 0, 3), validity)
	childRows := rows
	switch s.form {
	case asInt, asFloat:
		buffers = append(buffers, finishWithSlack(&s.words))
	case asBool:
		s.coverBits(rows)
		s.bytes.Values = s.bytes.Values[:(rows+7)>>3]
		buffers = append(buffers, finishWithSlack(&s.bytes))
	case asString, asJSON, asSpelled:
		buffers = append(buffers, finishWithSlack(&s.ends), finishWithSlack(&s.bytes))
	case asList, asMap:
		childRows = s.lastOffset()
		buffers = append(buffers, finishWithSlack(&s.ends))
	}
	children := make([]arrow.ArrayData, len(s.children))
	for i, child := range s.children {
		children[i] = child.finish(childRows, shared)
	}
	return column.NewData(s.dataType, rows, nulls, buffers, children...)
}

// finishWithSlack restores the slack that a store fills before it grows.
func finishWithSlack[T any](values *column.Vec[T]) *memory.Buffer {
	values.Reserve(0)
	return values.Finish()
}
