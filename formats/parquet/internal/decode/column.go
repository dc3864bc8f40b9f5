package decode

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/formats/parquet/internal/tree"
)

// Column knows how the stored values of a leaf become values of its Arrow type.
type Column struct {
	*tree.Node
	allocator memory.Allocator
	storage   arrow.DataType
	// A width is 0 for values of any length, and 1 for booleans.
	storedWidth, width int
}

// NewColumn prepares to decode a leaf.
func NewColumn(leaf *tree.Node, allocator memory.Allocator) *Column {
	c := &Column{Node: leaf, allocator: allocator, storage: column.StorageType(leaf.Field.Type)}
	c.storedWidth = [...]int{
		meta.Boolean: 1, meta.Int32: 4, meta.Int64: 8, meta.Int96: 12, meta.Float: 4, meta.Double: 8,
		meta.ByteArray: 0, meta.FixedLenByteArray: int(leaf.Element.TypeLength),
	}[leaf.Element.Type.V]
	switch t := c.storage.(type) {
	case *arrow.NullType:
		c.width = 1
	case arrow.FixedWidthDataType:
		c.width = max(1, t.BitWidth()/8)
	}
	return c
}

// RowBytes is the size of each row once built, or 0 if rows differ.
func (c *Column) RowBytes() int {
	if c.Repeats > 0 {
		return 0
	}
	return c.width
}

// read decodes n values into v, as the column's Arrow type.
func (c *Column) read(d decoder, v *values, n int) error {
	if err := d.decode(v, n); err != nil {
		return err
	}
	return c.convert(v, n)
}

// convert changes n values from their physical type.
func (c *Column) convert(v *values, n int) (err error) {
	_, isDecimal := c.storage.(arrow.DecimalType)
	physical := c.Element.Type.V
	switch {
	case c.width == 0 && physical != meta.Int96:
		return v.check(c.storage.(arrow.BinaryDataType).IsUtf8())
	case c.width == c.storedWidth && !isDecimal:
		return c.rebase(v.bytes)
	}
	stored := *v
	defer stored.release()
	*v = stored.sibling()
	if physical == meta.Int96 {
		return c.fromInt96(v, stored.bytes, n)
	}
	out := v.allocate(n * c.width)
	switch {
	case isDecimal && physical == meta.Int32:
		widen(column.Cast[int64](out), column.Cast[int32](stored.bytes), c.width/8)
	case isDecimal && physical == meta.Int64:
		widen(column.Cast[int64](out), column.Cast[int64](stored.bytes), c.width/8)
	case isDecimal:
		return c.fromBigEndian(column.Cast[uint64](out), &stored, n)
	case c.width == 1:
		return narrow(column.Cast[int8](out), column.Cast[int32](stored.bytes), c.storage)
	default:
		return narrow(column.Cast[int16](out), column.Cast[int32](stored.bytes), c.storage)
	}
	return nil
}

// narrow also takes an unsigned value that was stored sign-extended, as Java
// writers do.
func narrow[T int8 | int16](dst []T, src []int32, t arrow.DataType) error {
	highest := int32(1)<<(t.(arrow.FixedWidthDataType).BitWidth()-1) - 1
	lowest := -highest - 1
	if arrow.IsUnsignedInteger(t.ID()) {
		highest = 2*highest + 1
	}
	for i, value := range src[:len(dst)] {
		if value < lowest || value > highest {
			return damaged("%d does not fit %s", value, t)
		}
		dst[i] = T(value)
	}
	return nil
}

func widen[T int32 | int64](dst []int64, src []T, words int) {
	for i, value := range src {
		out := dst[i*words : (i+1)*words]
		out[0] = int64(value)
		for word := 1; word < len(out); word++ {
			out[word] = int64(value) >> 63
		}
	}
}

func (c *Column) fromBigEndian(dst []uint64, stored *values, n int) error {
	words := c.width / 8
	for i := range n {
		var value []byte
		if c.storedWidth == 0 {
			value = stored.at(i)
		} else {
			value = stored.bytes[i*c.storedWidth : (i+1)*c.storedWidth]
		}
		if !twosComplement(dst[i*words:(i+1)*words], value) {
			return damaged("a value does not fit %s", c.storage)
		}
	}
	return nil
}

// twosComplement stores a big-endian integer of any length, lowest word first.
func twosComplement(dst []uint64, value []byte) (fits bool) {
	if len(value) == 0 {
		return false
	}
	sign := uint64(int64(int8(value[0])) >> 63)
	for i := range dst {
		if len(value) >= 8 {
			dst[i], value = binary.BigEndian.Uint64(value[len(value)-8:]), value[:len(value)-8]
			continue
		}
		word := sign
		for _, b := range value {
			word = word<<8 | uint64(b)
		}
		dst[i], value = word, nil
	}
	for _, b := range value {
		if b != byte(sign) {
			return false
		}
	}
	return dst[len(dst)-1]>>63 == sign>>63
}

// Bounds decodes the two bounds of a chunk's statistics. It returns nil if either
// is not a value of the column.
func (c *Column) Bounds(lowest, highest []byte) arrow.Array {
	if c.storedWidth != 0 && (len(lowest) != c.storedWidth || len(highest) != c.storedWidth) || len(lowest)+len(highest) > math.MaxInt32 {
		return nil
	}
	s := c.newSegment(2)
	defer s.Release()
	copy(s.values.allocate(len(lowest) + len(highest))[len(lowest):], highest)
	copy(s.values.bytes, lowest)
	if c.storedWidth == 0 {
		s.values.offsets = []int32{0, int32(len(lowest)), int32(len(s.values.bytes))}
	}
	if c.convert(&s.values, 2) != nil {
		return nil
	}
	return s.Values()
}
