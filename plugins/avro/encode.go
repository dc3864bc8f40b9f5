package avro

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/google/uuid"

	"github.com/rugo/rugo/core/column"
)

// An appender adds the encoding of one row of an array to dst.
type appender func(dst []byte, row int) []byte

// fault is set by an appender that meets a value which it cannot store.
type fault struct{ err error }

func (f *fault) appenderOf(s *shape, data arrow.ArrayData) appender {
	if s.stored == "null" || data.Len() == 0 {
		return func(dst []byte, _ int) []byte { return dst }
	}
	value, validity := f.valueAppender(s, data), column.ValidityOf(data)
	if !s.wrapped && validity.Bits == nil {
		return value
	}
	return func(dst []byte, row int) []byte {
		switch {
		case validity.IsNull(row):
			if !s.wrapped {
				f.err = errors.New("a field that must not be null has a null")
			}
			return append(dst, 0)
		case s.wrapped:
			dst = append(dst, 2) // branch 1, in zigzag
		}
		return value(dst, row)
	}
}

func (f *fault) valueAppender(s *shape, data arrow.ArrayData) appender {
	switch s.stored {
	case "boolean":
		bits, offset := data.Buffers()[1].Bytes(), data.Offset()
		return func(dst []byte, row int) []byte {
			if bitutil.BitIsSet(bits, offset+row) {
				return append(dst, 1)
			}
			return append(dst, 0)
		}
	case "int":
		values := column.Values[int32](data)
		return func(dst []byte, row int) []byte { return binary.AppendVarint(dst, int64(values[row])) }
	case "long":
		values := column.Values[int64](data)
		return func(dst []byte, row int) []byte { return binary.AppendVarint(dst, values[row]) }
	case "float":
		values := column.Values[uint32](data)
		return func(dst []byte, row int) []byte { return binary.LittleEndian.AppendUint32(dst, values[row]) }
	case "double":
		values := column.Values[uint64](data)
		return func(dst []byte, row int) []byte { return binary.LittleEndian.AppendUint64(dst, values[row]) }
	case "record":
		return f.recordAppender(s, data)
	case "array", "map":
		return collectionAppender(column.Offsets(data), f.appenderOf(s.children[0], data.Children()[0]))
	}
	return bytesAppender(s, data)
}

func (f *fault) recordAppender(s *shape, data arrow.ArrayData) appender {
	fields := make([]appender, len(s.children))
	for i, child := range s.children {
		fields[i] = f.appenderOf(child, data.Children()[i])
	}
	offset := data.Offset()
	return func(dst []byte, row int) []byte {
		for _, field := range fields {
			dst = field(dst, offset+row)
		}
		return dst
	}
}

func collectionAppender(offsets []int32, item appender) appender {
	return func(dst []byte, row int) []byte {
		from, to := int(offsets[row]), int(offsets[row+1])
		if from < to {
			dst = binary.AppendVarint(dst, int64(to-from))
		}
		for ; from < to; from++ {
			dst = item(dst, from)
		}
		return append(dst, 0)
	}
}

func bytesAppender(s *shape, data arrow.ArrayData) appender {
	if s.logical == "" && s.stored != "fixed" {
		offsets, bytes := column.Strings(data)
		return func(dst []byte, row int) []byte { return appendBytes(dst, bytes[offsets[row]:offsets[row+1]]) }
	}
	held := column.Bytes(data)
	switch s.logical {
	case "decimal":
		return func(dst []byte, row int) []byte { return appendDecimal(dst, held(row)) }
	case "uuid":
		return func(dst []byte, row int) []byte { return appendBytes(dst, []byte(uuid.UUID(held(row)).String())) }
	}
	return func(dst []byte, row int) []byte { return append(dst, held(row)...) }
}

func appendBytes(dst, value []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(value))), value...)
}

// appendDecimal adds the fewest big-endian bytes that keep the value's sign.
func appendDecimal(dst, held []byte) []byte {
	size := len(held)
	for size > 1 && held[size-1] == byte(int8(held[size-2])>>7) {
		size--
	}
	dst = binary.AppendVarint(dst, int64(size))
	for i := size - 1; i >= 0; i-- {
		dst = append(dst, held[i])
	}
	return dst
}
