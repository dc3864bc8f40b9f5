package mosaic

import (
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/encoding/bitpack"
	"github.com/rugo/rugo/internal/encoding/dict"
	"github.com/rugo/rugo/internal/text"
)

const (
	// shortValue is the longest string that is copied as a block of fixed size.
	// It is within a Vec's slack.
	shortValue = column.Slack
	// Running totals are kept at every so many cells or values.
	rankStep = 2048
	sumStep  = 256
)

var errIndex = errors.New("an index is past the end of its dictionary")

// cells is a page made ready for decoding any range of it, by any number of
// goroutines at once. That is what lets a row group of any size be cut into
// batches that are decoded in parallel.
type cells struct {
	*physical
	page
	children []*cells

	// validity is the page's bitmap, inverted, and nil if no cell or every cell is null.
	validity    []byte
	validBefore []uint32

	// offsets and bytes hold sized values: the page's own, or else its table's.
	offsets column.Vec[int32]
	bytes   []byte
	// native is the table as Arrow holds it or, for strings, their lengths. It is
	// in spare unless it can take the stored table's place.
	native []byte
	spare  column.Vec[byte]
	// longest is the length of the longest string in the table.
	longest int
	// sums are running totals of lengths, where these cannot be worked out at once.
	sums []int64
}

// newCells takes over the memory that the page points into, and rewrites it.
// The result is to be released, with or without an error.
func newCells(of *physical, p page, work *scratch) (*cells, error) {
	c := &cells{physical: of, page: p, offsets: column.NewVec[int32](work.allocator), spare: column.NewVec[byte](work.allocator)}
	if c.valid == 0 && c.entries == 0 {
		c.encoding = AllNull
		return c, nil
	}
	c.invertNulls()
	if err := c.prepareValues(); err != nil {
		return c, err
	}
	if c.kind == lengthKind || c.kind.isStringOrBytes() && c.longest > shortValue {
		return c, c.sumLengths(work)
	}
	return c, nil
}

func (c *cells) release() {
	c.offsets.Release()
	c.spare.Release()
	for _, child := range c.children {
		child.release()
	}
}

func (c *cells) invertNulls() {
	if c.valid == 0 || c.valid == c.cells {
		return
	}
	c.validity = c.nulls
	for i, b := range c.validity {
		c.validity[i] = ^b
	}
	c.validBefore = make([]uint32, c.cells/rankStep+1)
	for i := 1; i < len(c.validBefore); i++ {
		c.validBefore[i] = c.validBefore[i-1] + uint32(bitutil.CountSetBits(c.validity, (i-1)*rankStep, rankStep))
	}
}

func (c *cells) prepareValues() (err error) {
	stored, n := c.table, c.entries
	if c.encoding == Plain {
		stored, n = c.data, c.valid
	}
	if c.kind.sized() {
		if c.bytes, err = unsize(&c.offsets, stored, n); err != nil {
			return err
		}
	}
	switch {
	case c.kind == stringKind && !text.ValidStrings(c.offsets.Values, c.bytes):
		return errNotUTF8
	case c.encoding == Plain:
		return nil
	}
	if c.native = stored; c.kind.nativeWidth() != c.kind.storedWidth() {
		c.native = c.spare.Extend(n * c.kind.nativeWidth())
	}
	if !c.kind.isStringOrBytes() {
		return c.decodeStored(c.native, stored, 0)
	}
	lengths := column.Cast[int32](c.native)
	for i := range lengths {
		lengths[i] = c.offsets.Values[i+1] - c.offsets.Values[i]
		c.longest = max(c.longest, int(lengths[i]))
	}
	return nil
}

// decodeStored fills dst with the values from first on, which are not strings.
func (c *cells) decodeStored(dst, stored []byte, first int) error {
	if c.kind == longDecimalKind {
		return decodeLongDecimals(column.Cast[int128](dst), c.offsets.Values[first:], c.bytes)
	}
	return decodeFixed(c.kind, dst, stored[first*c.kind.storedWidth():])
}

// rank is the number of values before a cell.
func (c *cells) rank(cell int) int {
	if c.validity == nil {
		return min(cell, c.valid)
	}
	step := cell / rankStep
	if cell%rankStep == 0 {
		return int(c.validBefore[step])
	}
	return int(c.validBefore[step]) + bitutil.CountSetBits(c.validity, step*rankStep, cell%rankStep)
}

// indexes returns so many dictionary indexes, unchecked, from first on.
func (c *cells) indexes(first, n int, work *scratch) []uint32 {
	// Every eighth index starts on a byte.
	skip, width := first%8, bitpack.IndexWidth(c.entries)
	indexes := work.indexes.Reuse(skip + n)
	bitpack.Unpack(indexes, c.data[first/8*width:], width)
	return indexes[skip:]
}

// values fills dst with the values from first on or, for strings that have a
// table, with their lengths.
func values[T any](c *cells, dst []T, first int, work *scratch) error {
	if c.encoding == Plain {
		return c.decodeStored(column.Cast[byte](dst), c.data, first)
	}
	table := column.Cast[T](c.native)
	for len(dst) > 0 {
		indexes := c.indexes(first, min(len(dst), chunkValues), work)
		if !dict.Gather(dst, table, indexes) {
			return errIndex
		}
		dst, first = dst[len(indexes):], first+len(indexes)
	}
	return nil
}

// sumLengths checks every length, and keeps running totals of them.
func (c *cells) sumLengths(work *scratch) error {
	count := c.valid
	if c.entries == 1 {
		count = 1
	}
	c.sums = make([]int64, 1, count/sumStep+2)
	for first := 0; first < count; first += sumStep {
		sum, err := c.sum(first, min(sumStep, count-first), work)
		if err != nil {
			return err
		}
		c.sums = append(c.sums, c.sums[len(c.sums)-1]+sum)
	}
	return nil
}

func (c *cells) sum(first, n int, work *scratch) (int64, error) {
	lengths := room[int32](&work.dense, n)
	if err := values(c, lengths, first, work); err != nil {
		return 0, err
	}
	var sum int64
	for _, length := range lengths {
		if length < 0 {
			return 0, errors.New("an array or map has a negative length")
		}
		sum += int64(length)
	}
	return sum, nil
}

// lengthBefore adds up the lengths of the arrays, maps or strings before a cell.
// For short strings in a table it is only an upper bound.
func (c *cells) lengthBefore(cell int, work *scratch) int64 {
	rank := c.rank(cell)
	switch {
	case rank == 0:
		return 0
	case c.kind.isStringOrBytes() && c.encoding == Plain:
		return int64(c.offsets.Values[rank])
	case c.sums == nil:
		return int64(rank) * int64(c.longest)
	case c.entries == 1:
		return int64(rank) * c.sums[1]
	}
	// These lengths have been decoded once already, so nothing can fail.
	sum, _ := c.sum(rank-rank%sumStep, rank%sumStep, work)
	return c.sums[rank/sumStep] + sum
}

// size is at least the bytes that a range of cells takes once decoded. It stops
// growing well before a sum of sizes could overflow.
func (c *cells) size(from, to int, work *scratch) int64 {
	size := int64(to-from) * int64(c.kind.nativeWidth())
	if c.kind == lengthKind || c.kind.isStringOrBytes() {
		start, end := c.lengthBefore(from, work), c.lengthBefore(to, work)
		if c.kind.isStringOrBytes() {
			size += end - start
		}
		for _, child := range c.children {
			size += child.size(int(start), int(end), work)
		}
	}
	return min(size, math.MaxInt64>>24)
}
