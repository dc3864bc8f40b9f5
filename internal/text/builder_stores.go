package text

import (
	"encoding/base64"
	"encoding/json"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

type nullStore struct{}

func (nullStore) add([]byte) bool { return false }
func (nullStore) addNull(int)     {}
func (nullStore) release()        {}

func (nullStore) finish(t arrow.DataType, rows int) arrow.ArrayData {
	return column.NewData(t, rows, rows, []*memory.Buffer{nil})
}

type fixedStore[T any] struct {
	nulls  column.Nulls
	values column.Vec[T]
	parse  func([]byte) (T, bool)
}

func newFixed[T any](b *Builder, parse func([]byte) (T, bool)) *fixedStore[T] {
	return &fixedStore[T]{nulls: column.NewNulls(b.allocator), values: column.NewVec[T](b.allocator), parse: parse}
}

func (s *fixedStore[T]) add(text []byte) bool {
	value, ok := s.parse(text)
	if ok {
		s.values.Reserve(1)
		s.values.Values = append(s.values.Values, value)
	}
	return ok
}

func (s *fixedStore[T]) put(slot, text []byte) (ok bool) {
	column.Cast[T](slot)[0], ok = s.parse(text)
	return ok
}

func (s *fixedStore[T]) addNull(row int) {
	s.nulls.Set(row)
	clear(s.values.Extend(1))
}

func (s *fixedStore[T]) finish(t arrow.DataType, rows int) arrow.ArrayData {
	validity, nulls := s.nulls.Finish(rows)
	return column.NewData(t, rows, nulls, []*memory.Buffer{validity, s.values.Finish()})
}

func (s *fixedStore[T]) release() {
	s.nulls.Release()
	s.values.Release()
}

// boolStore keeps a byte for each value, and packs them in place at the end.
type boolStore struct{ *fixedStore[bool] }

func (s boolStore) finish(t arrow.DataType, rows int) arrow.ArrayData {
	bytes := column.Cast[byte](s.values.Values)
	for row, bit := range bytes {
		bytes[row] = 0
		bytes[row>>3] |= bit << (row & 7)
	}
	s.values.Values = s.values.Values[:(rows+7)>>3]
	return s.fixedStore.finish(t, rows)
}

// A decoder appends the bytes that a text stands for, which are no longer than it.
type decoder func(dst, text []byte) ([]byte, bool)

func copyText(dst, text []byte) ([]byte, bool) { return append(dst, text...), true }
func copyJSON(dst, text []byte) ([]byte, bool) { return append(dst, text...), json.Valid(text) }

func decodeBase64(dst, text []byte) ([]byte, bool) {
	start := len(dst)
	dst, err := base64.StdEncoding.Strict().AppendDecode(dst, text)
	// The decoder passes over line breaks, which would be lost.
	return dst, err == nil && base64.StdEncoding.EncodedLen(len(dst)-start) == len(text)
}

// bytesStore holds strings and binaries of every layout.
type bytesStore struct {
	allocator memory.Allocator
	layout    arrow.DataType
	decode    decoder
	nulls     column.Nulls
	ends      column.Vec[int32]
	bytes     column.Vec[byte]
	// width is that of every value, or negative.
	width int
}

func newBytesStore(allocator memory.Allocator, layout arrow.DataType, decode decoder) *bytesStore {
	s := &bytesStore{
		allocator: allocator, layout: layout, decode: decode, width: -1,
		nulls: column.NewNulls(allocator), ends: column.NewVec[int32](allocator), bytes: column.NewVec[byte](allocator),
	}
	if fixed, ok := layout.(*arrow.FixedSizeBinaryType); ok {
		s.width = fixed.ByteWidth
	}
	return s
}

func (s *bytesStore) add(text []byte) bool {
	s.bytes.Reserve(len(text))
	bytes, ok := s.decode(s.bytes.Values, text)
	if !ok || len(bytes) > math.MaxInt32 || s.width >= 0 && len(bytes)-len(s.bytes.Values) != s.width {
		return false
	}
	s.bytes.Values = bytes
	s.ends.Append(int32(len(bytes)))
	return true
}

func (s *bytesStore) addNull(row int) {
	s.nulls.Set(row)
	clear(s.bytes.Extend(max(s.width, 0)))
	s.ends.Append(int32(len(s.bytes.Values)))
}

func (s *bytesStore) finish(t arrow.DataType, rows int) arrow.ArrayData {
	validity, nulls := s.nulls.Finish(rows)
	buffers := []*memory.Buffer{validity}
	switch s.layout.ID() {
	case arrow.STRING, arrow.BINARY:
		buffers = append(buffers, offsetsOf[int32](s))
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		buffers = append(buffers, offsetsOf[int64](s))
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		buffers = append(buffers, s.views())
	}
	s.ends.Release()
	return column.NewData(t, rows, nulls, append(buffers, s.bytes.Finish()))
}

func offsetsOf[T int32 | int64](s *bytesStore) *memory.Buffer {
	offsets := column.NewVec[T](s.allocator)
	values := offsets.Extend(len(s.ends.Values) + 1)
	values[0] = 0
	for row, end := range s.ends.Values {
		values[row+1] = T(end)
	}
	return offsets.Finish()
}

func (s *bytesStore) views() *memory.Buffer {
	views := column.NewVec[arrow.ViewHeader](s.allocator)
	clear(views.Extend(len(s.ends.Values)))
	var start int32
	for row, end := range s.ends.Values {
		view := &views.Values[row]
		if view.SetBytes(s.bytes.Values[start:end]); !view.IsInline() {
			view.SetIndexOffset(0, start)
		}
		start = end
	}
	return views.Finish()
}

func (s *bytesStore) release() {
	s.nulls.Release()
	s.ends.Release()
	s.bytes.Release()
}
