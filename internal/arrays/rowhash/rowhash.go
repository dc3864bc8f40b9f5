// Package rowhash gives each value a 64-bit hash that does not depend on how its
// array is laid out. Values of one type hash alike if they are the same: every
// NaN is the same, a null is itself, and 0.0 is not -0.0.
package rowhash

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/zeebo/xxh3"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Seed picks one of many independent hash functions.
type Seed uint64

// Mix spreads every bit of x over the result. No two words give the same one.
func Mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return x ^ x>>32
}

// join hashes a value onto those before it.
func join(before, next uint64) uint64 {
	return Mix(bits.RotateLeft64(before, 23) + next)
}

// Rows hashes each row of the columns together.
func (s Seed) Rows(columns []arrow.Array, rows int) []uint64 {
	hashes := make([]uint64, rows)
	s.RowsInto(hashes, make([]uint64, rows), columns)
	return hashes
}

// RowsInto is [Seed.Rows] in the caller's memory. Both slices have a word for each row.
func (s Seed) RowsInto(hashes, scratch []uint64, columns []arrow.Array) {
	clear(hashes)
	for _, values := range columns {
		s.onto(hashes, scratch, values.Data())
	}
}

func (s Seed) onto(hashes, scratch []uint64, data arrow.ArrayData) {
	s.Values(scratch, data)
	for i, hash := range scratch {
		hashes[i] = join(hashes[i], hash)
	}
}

func (s Seed) null() uint64 { return Mix(uint64(s) ^ 0x6e756c6c8f1b3a59) }

// Values sets dst, which is as long as the array, to the hash of each value.
// A number is its own hash, so [Mix] one before using only some of its bits.
func (s Seed) Values(dst []uint64, data arrow.ArrayData) {
	s.valid(dst, data)
	arrays.FillNulls(dst, data, s.null())
}

// valid may leave anything in the places of nulls.
func (s Seed) valid(dst []uint64, data arrow.ArrayData) {
	if t, ok := data.DataType().(arrow.ExtensionType); ok && t.ExtensionName() == core.JSONKey {
		s.json(dst, data)
		return
	}
	switch column.StorageType(data.DataType()).ID() {
	case arrow.FLOAT16:
		widened := make([]float32, len(dst))
		for i, value := range column.Values[float16.Num](data) {
			widened[i] = value.Float32()
		}
		floats(dst, widened, s)
	case arrow.FLOAT32:
		floats(dst, column.Values[float32](data), s)
	case arrow.FLOAT64:
		floats(dst, column.Values[float64](data), s)
	case arrow.INT32, arrow.UINT32, arrow.DATE32, arrow.TIME32:
		words(dst, column.Values[uint32](data), s)
	case arrow.INT64, arrow.UINT64, arrow.TIMESTAMP, arrow.TIME64, arrow.DURATION:
		words(dst, column.Values[uint64](data), s)
	case arrow.STRING, arrow.BINARY:
		byteStrings[int32](dst, data, s)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		byteStrings[int64](dst, data, s)
	case arrow.LIST, arrow.MAP, arrow.LARGE_LIST, arrow.FIXED_SIZE_LIST:
		s.lists(dst, data)
	case arrow.STRUCT:
		s.structs(dst, data)
	case arrow.DICTIONARY, arrow.RUN_END_ENCODED:
		s.entries(dst, data)
	default:
		s.others(dst, data)
	}
}

func words[T uint32 | uint64](dst []uint64, values []T, s Seed) {
	for i, value := range values {
		dst[i] = uint64(value) + uint64(s)
	}
}

func floats[T float32 | float64](dst []uint64, values []T, s Seed) {
	for i, value := range values {
		wide := float64(value)
		if math.IsNaN(wide) {
			wide = math.NaN() // text keeps no payload
		}
		dst[i] = math.Float64bits(wide) + uint64(s)
	}
}

func byteStrings[O int32 | int64](dst []uint64, data arrow.ArrayData, s Seed) {
	offsets, content := column.Buffer[O](data, 1, len(dst)+1), column.RawBuffer(data, 2)
	for row := range dst {
		from, to := int(offsets[row]), int(offsets[row+1])
		if size := to - from; size < 16 && from+16 <= len(content) {
			dst[row] = s.short((*[16]byte)(content[from:]), size)
		} else {
			dst[row] = s.bytes(content[from:to])
		}
	}
}

func (s Seed) bytes(value []byte) uint64 {
	if len(value) >= 16 {
		return xxh3.HashSeed(value, uint64(s))
	}
	var padded [16]byte
	return s.short(&padded, copy(padded[:], value))
}

// short hashes the first bytes, fewer than 16, with no branch on how many they are.
func (s Seed) short(value *[16]byte, size int) uint64 {
	low := binary.LittleEndian.Uint64(value[:]) & (1<<(8*uint(size)) - 1)
	high := binary.LittleEndian.Uint64(value[8:]) & (1<<(8*uint(max(size-8, 0))) - 1)
	return Mix(low+uint64(s)+1) + high + uint64(size)<<56
}

// json leaves out the white space between tokens, which is no part of a value.
func (s Seed) json(dst []uint64, data arrow.ArrayData) {
	valueAt := column.Bytes(data)
	var compact bytes.Buffer
	for row := range dst {
		value := valueAt(row)
		if compact.Reset(); bytes.ContainsAny(value, " \t\r\n") && json.Compact(&compact, value) == nil {
			value = compact.Bytes()
		}
		dst[row] = s.bytes(value)
	}
}

func (s Seed) lists(dst []uint64, data arrow.ArrayData) {
	if len(dst) == 0 {
		return
	}
	span := column.Spans(data)
	first, _ := span(0)
	_, last := span(len(dst) - 1)
	items := arrays.Slice(data.Children()[0], first, last)
	defer items.Release()
	hashes := make([]uint64, last-first)
	s.Values(hashes, items)
	for row := range dst {
		from, to := span(row)
		dst[row] = Mix(uint64(to-from) + uint64(s) + 1)
		for _, hash := range hashes[from-first : to-first] {
			dst[row] = join(dst[row], hash)
		}
	}
}

func (s Seed) structs(dst []uint64, data arrow.ArrayData) {
	clear(dst)
	scratch := make([]uint64, len(dst))
	for i := range data.Children() {
		field := arrays.Field(data, i)
		s.onto(dst, scratch, field)
		field.Release()
	}
}

func (s Seed) entries(dst []uint64, data arrow.ArrayData) {
	entries, indexes := arrays.Entries(data)
	hashes := make([]uint64, entries.Len())
	s.Values(hashes, entries)
	for row, index := range indexes {
		if dst[row] = s.null(); index >= 0 {
			dst[row] = hashes[index]
		}
	}
}

func (s Seed) others(dst []uint64, data arrow.ArrayData) {
	identify := arrays.Identity(data)
	var identity []byte
	for row := range dst {
		identity = identify(identity[:0], row)
		dst[row] = s.bytes(identity)
	}
}
