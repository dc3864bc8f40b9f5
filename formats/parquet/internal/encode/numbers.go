package encode

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/encoding/dict"
)

type number interface {
	int32 | int64 | uint32 | uint64 | float32 | float64
}

// numbers is the kind of 4- and 8-byte values. They are ordered as V, and copied
// and looked up as B, which keeps every bit of a NaN.
type numbers[V number, B dict.Number] struct {
	leaf    *Leaf
	width   int
	entries dict.Numbers[B]
	current []B

	least, greatest V
	hasBounds       bool
	// nans counts those of the chunk, and indexesNaN says that the dictionary has one.
	nans       int64
	indexesNaN bool
}

func newNumbers[V number, B dict.Number](leaf *Leaf, allocator memory.Allocator) *numbers[V, B] {
	return &numbers[V, B]{leaf: leaf, width: binary.Size(B(0)), entries: dict.NewNumbers[B](allocator)}
}

func (n *numbers[V, B]) load(s *Scratch, c cells) (count, size int, err error) {
	if c.len() == 0 || n.leaf.arrowType.ID() == arrow.NULL {
		return 0, 0, nil
	}
	width := n.leaf.arrowWidth()
	dense := denseFixed(s, c, width)
	switch id := n.leaf.arrowType.ID(); {
	case width == n.width:
		n.current = column.Cast[B](dense)
	case id == arrow.INT8:
		n.current = widen[B](s, column.Cast[int8](dense))
	case id == arrow.UINT8:
		n.current = widen[B](s, dense)
	case id == arrow.INT16:
		n.current = widen[B](s, column.Cast[int16](dense))
	case id == arrow.UINT16:
		n.current = widen[B](s, column.Cast[uint16](dense))
	default:
		n.current, err = narrowDecimals[B](s, dense, width, n.width)
	}
	return len(n.current), len(n.current) * n.width, err
}

func (n *numbers[V, B]) unload() { n.current = nil }

func (n *numbers[V, B]) index(indexes []uint32, from, maxBytes int) int {
	n.entries.Warm(len(indexes))
	known := n.entries.Len()
	done := n.entries.Insert(indexes, n.current[from:][:len(indexes)], maxBytes/n.width)
	if n.leaf.IsFloat() && (n.indexesNaN || n.countNaNs(n.entries.Entries()[known:]) > 0) {
		n.indexesNaN = true
		n.nans += n.countNaNs(n.current[from:][:done])
	}
	return done
}

func (n *numbers[V, B]) countNaNs(bits []B) int64 {
	return arrays.CountNaNs(column.Cast[byte](bits), n.width)
}

func (n *numbers[V, B]) appendPlain(dst *column.Vec[byte], from int) {
	n.nans += n.observe(n.current[from:])
	dst.Append(column.Cast[byte](n.current[from:])...)
}

func (n *numbers[V, B]) dictionary() (entries, size int) {
	return n.entries.Len(), n.entries.Len() * n.width
}

func (n *numbers[V, B]) appendEntries(dst *column.Vec[byte], count int) {
	dst.Append(column.Cast[byte](n.entries.Entries()[:count])...)
}

func (n *numbers[V, B]) appendIndexed(dst *column.Vec[byte], indexes []uint32) {
	values := column.Cast[B](dst.Extend(len(indexes) * n.width))
	dict.Gather(values, n.entries.Entries(), indexes)
}

// observe widens the bounds, and counts the NaNs, after which they mean nothing.
func (n *numbers[V, B]) observe(bits []B) (nans int64) {
	values := column.Cast[V](bits)
	if !n.hasBounds && len(values) > 0 {
		n.least, n.greatest, n.hasBounds = values[0], values[0], true
	}
	least, greatest := n.least, n.greatest
	for _, value := range values {
		if isWithin := value >= least; !isWithin {
			least = value
			nans += int64(arrays.OneIf(math.IsNaN(float64(value))))
		}
		if value > greatest {
			greatest = value
		}
	}
	n.least, n.greatest = least, greatest
	return nans
}

func (n *numbers[V, B]) finish() (bounds meta.Statistics) {
	n.observe(n.entries.Entries())
	if n.hasBounds {
		least, greatest := n.least, n.greatest
		// The two zeros are equal, so a bound of zero must admit both.
		if least == 0 {
			least = V(math.Copysign(0, -1))
		}
		if greatest == 0 {
			greatest = 0
		}
		bounds = exactBounds(spell(least), spell(greatest))
	}
	if n.leaf.IsFloat() {
		bounds.CountNaNs(n.nans)
	}
	n.hasBounds, n.nans, n.indexesNaN = false, 0, false
	n.entries.Reset()
	return bounds
}

func spell[V number](value V) []byte {
	spelled, _ := binary.Append(nil, binary.LittleEndian, value) // Every number has a fixed size.
	return spelled
}

func (n *numbers[V, B]) release() { n.entries.Release() }
