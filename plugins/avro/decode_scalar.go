package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/google/uuid"
	"github.com/twmb/avro"

	"github.com/rugo/rugo/core/column"
)

func newScalar(s *shape, allocator memory.Allocator) decoder {
	switch t := column.StorageType(s.Type).(type) {
	case *arrow.BooleanType:
		return &booleans{bits: column.NewVec[byte](allocator)}
	case *arrow.StringType, *arrow.BinaryType:
		values := &varying{shape: s, bytes: column.NewVec[byte](allocator), ends: column.NewVec[int32](allocator)}
		values.ends.Append(0)
		return values
	case *arrow.FixedSizeBinaryType, arrow.DecimalType, *arrow.MonthDayNanoIntervalType:
		return &sized{shape: s, width: t.(arrow.FixedWidthDataType).Bytes(), bytes: column.NewVec[byte](allocator)}
	}
	switch s.stored {
	case "int":
		return &ints{words[int32]{column.NewVec[int32](allocator)}}
	case "long":
		return &longs{words[int64]{column.NewVec[int64](allocator)}}
	case "float":
		return &floats{words[int32]{column.NewVec[int32](allocator)}}
	}
	return &doubles{words[int64]{column.NewVec[int64](allocator)}}
}

type words[T int32 | int64] struct{ column.Vec[T] }

func (w *words[T]) push(value T) {
	if len(w.Values) == cap(w.Values) {
		w.Reserve(1024)
	}
	w.Values = append(w.Values, value)
}

func (w *words[T]) blank(c *cursor) {
	c.grow(8)
	w.push(0)
}

func (w *words[T]) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	w.Reserve(0)
	return []*memory.Buffer{w.Finish()}, nil
}

type (
	ints    struct{ words[int32] }
	longs   struct{ words[int64] }
	floats  struct{ words[int32] }
	doubles struct{ words[int64] }
)

func (d *ints) decode(c *cursor) {
	value := c.long()
	if value != int64(int32(value)) {
		c.fail(fmt.Errorf("%d is too large for an int", value))
	}
	d.push(int32(value))
}

func (d *longs) decode(c *cursor) { d.push(c.long()) }

func (d *floats) decode(c *cursor) {
	if stored := c.take(4); stored != nil {
		d.push(int32(binary.LittleEndian.Uint32(stored)))
	}
}

func (d *doubles) decode(c *cursor) {
	if stored := c.take(8); stored != nil {
		d.push(int64(binary.LittleEndian.Uint64(stored)))
	}
}

type booleans struct {
	bits column.Vec[byte]
	rows int
}

func (d *booleans) decode(c *cursor) {
	d.blank(c)
	switch stored := c.take(1); {
	case stored == nil:
	case stored[0] > 1:
		c.fail(fmt.Errorf("%d is not a boolean", stored[0]))
	default:
		d.bits.Values[(d.rows-1)>>3] |= stored[0] << ((d.rows - 1) & 7)
	}
}

func (d *booleans) blank(*cursor) {
	if d.rows&7 == 0 {
		d.bits.Append(0)
	}
	d.rows++
}

func (d *booleans) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{d.bits.Finish()}, nil
}

// varying decodes strings, bytes and enums.
type varying struct {
	*shape
	bytes column.Vec[byte]
	ends  column.Vec[int32]
}

func (d *varying) decode(c *cursor) {
	if d.stored == "enum" {
		if symbol, ok := c.index(len(d.symbols)); ok && c.grow(len(d.symbols[symbol])) {
			copy(d.bytes.Extend(len(d.symbols[symbol])), d.symbols[symbol])
		}
	} else {
		value := c.bytes()
		if d.stored == "string" && !utf8.Valid(value) {
			c.fail(errors.New("a string is not valid UTF-8"))
		}
		d.bytes.Append(value...)
	}
	d.ends.Append(int32(len(d.bytes.Values)))
}

func (d *varying) blank(c *cursor) {
	c.grow(4)
	d.ends.Append(int32(len(d.bytes.Values)))
}

func (d *varying) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{d.ends.Finish(), d.bytes.Finish()}, nil
}

// sized decodes what is stored as bytes and held at a fixed width.
type sized struct {
	*shape
	width int
	bytes column.Vec[byte]
}

func (d *sized) decode(c *cursor) {
	size := int64(d.size)
	if d.stored != "fixed" {
		size = c.long()
	}
	stored := c.take(size)
	if !c.grow(max(0, d.width-len(stored))) {
		return
	}
	var err error
	switch held := d.bytes.Extend(d.width); {
	case arrow.IsDecimal(d.Type.ID()):
		err = decodeDecimal(held, stored, d.Type.(arrow.DecimalType).GetPrecision())
	case d.logical == "duration":
		err = decodeDuration(held, stored)
	case d.stored == "string":
		var id uuid.UUID
		id, err = uuid.ParseBytes(stored)
		copy(held, id[:])
	default:
		copy(held, stored)
	}
	if err != nil {
		c.fail(err)
	}
}

func (d *sized) blank(c *cursor) {
	if c.grow(d.width) {
		clear(d.bytes.Extend(d.width))
	}
}

func (d *sized) finish() ([]*memory.Buffer, []arrow.ArrayData) {
	return []*memory.Buffer{d.bytes.Finish()}, nil
}

// decodeDecimal turns big-endian two's complement of any length into Arrow's.
func decodeDecimal(held, stored []byte, precision int32) error {
	var sign byte
	if len(stored) > 0 {
		sign = byte(int8(stored[0]) >> 7)
	}
	for len(stored) > len(held) && stored[0] == sign {
		stored = stored[1:]
	}
	for i := range held {
		if held[i] = sign; i < len(stored) {
			held[i] = stored[len(stored)-1-i]
		}
	}
	fits := len(stored) <= len(held) && held[len(held)-1]>>7 == sign>>7
	if len(held) == arrow.Decimal128SizeBytes {
		fits = fits && column.Cast[decimal128.Num](held)[0].FitsInPrecision(precision)
	} else {
		fits = fits && column.Cast[decimal256.Num](held)[0].FitsInPrecision(precision)
	}
	if !fits {
		return fmt.Errorf("a decimal has more than its %d digits", precision)
	}
	return nil
}

func decodeDuration(held, stored []byte) error {
	duration := avro.DurationFromBytes(stored)
	if max(duration.Months, duration.Days) > math.MaxInt32 {
		return errors.New("a duration has more months or days than an interval holds")
	}
	column.Cast[arrow.MonthDayNanoInterval](held)[0] = arrow.MonthDayNanoInterval{
		Months: int32(duration.Months), Days: int32(duration.Days), Nanoseconds: int64(duration.Milliseconds) * 1e6,
	}
	return nil
}
