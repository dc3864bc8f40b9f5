package decode

import (
	"encoding/binary"
	"math"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/encoding/bitpack"
)

// deltas reads DELTA_BINARY_PACKED. It works in 64 bits for either width of
// integer, since some writers let the deltas of 32-bit values take 33.
type deltas struct {
	data          []byte // after the current miniblock
	miniblocks    int
	miniblockSize int
	left          int // values, the first included
	started       bool
	last          int64

	minDelta int64
	widths   []byte // of the block's remaining miniblocks
	packed   []byte
	width    int
	taken    int // from the current miniblock
	scratch  []int64
}

func newDeltas(data []byte) (deltas, error) {
	var header [3]int
	for i := range header {
		value, size := binary.Uvarint(data)
		if size <= 0 || value > math.MaxInt32 {
			return deltas{}, errShort
		}
		header[i], data = int(value), data[size:]
	}
	blockSize, miniblocks := header[0], header[1]
	first, size := binary.Varint(data)
	if size <= 0 || blockSize == 0 || miniblocks == 0 || blockSize%(8*miniblocks) != 0 {
		return deltas{}, damaged("delta blocks of %d values in %d parts", blockSize, miniblocks)
	}
	each := blockSize / miniblocks
	return deltas{
		data: data[size:], miniblocks: miniblocks, miniblockSize: each, left: header[2], last: first,
		taken: each, scratch: make([]int64, min(each, 256)),
	}, nil
}

func (d *deltas) nextMiniblock() error {
	if len(d.widths) == 0 {
		var size int
		if d.minDelta, size = binary.Varint(d.data); size <= 0 || d.miniblocks > len(d.data)-size {
			return errShort
		}
		d.widths, d.data = d.data[size:size+d.miniblocks], d.data[size+d.miniblocks:]
	}
	d.width, d.widths, d.taken = int(d.widths[0]), d.widths[1:], 0
	if d.width > 64 || bitpack.Size(min(d.left, d.miniblockSize), d.width) > len(d.data) {
		return errShort
	}
	d.packed, d.data = d.data, d.data[min(len(d.data), bitpack.Size(d.miniblockSize, d.width)):]
	return nil
}

// rest returns what follows the values of a reader that has not started.
func (d deltas) rest() ([]byte, error) {
	for d.left--; d.left > 0; d.left -= d.miniblockSize {
		if err := d.nextMiniblock(); err != nil {
			return nil, err
		}
	}
	return d.data, nil
}

func readDeltas[T int32 | int64](d *deltas, dst []T) error {
	if len(dst) > d.left {
		return errShort
	}
	if !d.started && len(dst) > 0 {
		dst[0], d.started = T(d.last), true
		dst, d.left = dst[1:], d.left-1
	}
	for len(dst) > 0 {
		if d.taken == d.miniblockSize {
			if err := d.nextMiniblock(); err != nil {
				return err
			}
		}
		odd := d.taken % 8 // Unpacking starts on a byte.
		run := d.scratch[odd:][:min(len(dst), len(d.scratch)-odd, d.miniblockSize-d.taken)]
		bitpack.Unpack(d.scratch[:odd+len(run)], d.packed[d.taken/8*d.width:], d.width)
		last, minDelta, out := d.last, d.minDelta, dst[:len(run)]
		for i, delta := range run {
			last += minDelta + delta
			out[i] = T(last)
		}
		d.last, d.taken, d.left, dst = last, d.taken+len(run), d.left-len(run), dst[len(run):]
	}
	return nil
}

type deltaIntegers struct {
	deltas
	width int
}

func (d *deltaIntegers) decode(v *values, n int) error {
	if d.width == 4 {
		return readDeltas(&d.deltas, column.Cast[int32](v.allocate(4*n)))
	}
	return readDeltas(&d.deltas, column.Cast[int64](v.allocate(8*n)))
}

// deltaLengths reads DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes.
type deltaLengths struct {
	lengths deltas
	bytes   []byte
}

func newDeltaLengths(data []byte) (*deltaLengths, error) {
	lengths, err := newDeltas(data)
	if err != nil {
		return nil, err
	}
	bytes, err := lengths.rest()
	return &deltaLengths{lengths, bytes}, err
}

func (d *deltaLengths) decode(v *values, n int) error {
	offsets := v.allocateOffsets(n)
	if err := readDeltas(&d.lengths, offsets[1:]); err != nil {
		return err
	}
	end := 0
	for i, length := range offsets[1:] {
		if end += int(uint32(length)); end > len(d.bytes) {
			return errShort
		}
		offsets[i+1] = int32(end)
	}
	v.bytes, d.bytes = d.bytes[:end:end], d.bytes[end:]
	return nil
}

// deltaStrings reads DELTA_BYTE_ARRAY, in which a value is the start of the one
// before it and a suffix.
type deltaStrings struct {
	prefixes deltas
	suffixes *deltaLengths
	previous []byte
	// fixed is the length that every value must have, or 0.
	fixed int
}

func newDeltaStrings(data []byte, fixed int) (*deltaStrings, error) {
	prefixes, err := newDeltas(data)
	if err == nil {
		data, err = prefixes.rest()
	}
	if err != nil {
		return nil, err
	}
	suffixes, err := newDeltaLengths(data)
	return &deltaStrings{prefixes: prefixes, suffixes: suffixes, fixed: fixed}, err
}

// fit returns how many of the next n values take at most so many bytes, and at
// least one. Shared prefixes let a small page hold any amount of text.
func (d *deltaStrings) fit(n, bytes int) int {
	prefixes, suffixes := d.prefixes, d.suffixes.lengths
	var prefix, suffix [512]int32
	for done, total := 0, min(n, prefixes.left); done < total; done += len(prefix) {
		count := min(total-done, len(prefix))
		if readDeltas(&prefixes, prefix[:count]) != nil || readDeltas(&suffixes, suffix[:count]) != nil {
			return n // Decoding reports it.
		}
		for i := range count {
			if bytes -= int(uint32(prefix[i])) + int(uint32(suffix[i])); bytes < 0 {
				return max(1, done+i)
			}
		}
	}
	return n
}

func (d *deltaStrings) decode(v *values, n int) error {
	suffixes := v.sibling()
	defer suffixes.release()
	offsets := v.allocateOffsets(n)
	if err := readDeltas(&d.prefixes, offsets[1:]); err != nil {
		return err
	}
	if err := d.suffixes.decode(&suffixes, n); err != nil {
		return err
	}
	total, length := 0, len(d.previous)
	for i, prefix := range offsets[1:] {
		if prefix < 0 || int(prefix) > length {
			return damaged("a value shares more than all of the one before it")
		}
		length = int(prefix + suffixes.offsets[i+1] - suffixes.offsets[i])
		if total += length; d.fixed != 0 && length != d.fixed {
			return damaged("a value has %d bytes, not %d", length, d.fixed)
		}
	}
	out, previous, at := v.allocate(total)[:total+column.Slack], d.previous, 0
	for i, prefix := range offsets[1:] {
		start := at
		at += copyString(out, at, previous, 0, int(prefix))
		at += copyString(out, at, suffixes.bytes, int(suffixes.offsets[i]), int(suffixes.offsets[i+1]))
		previous, offsets[i+1] = out[start:], int32(at)
	}
	d.previous = append(d.previous[:0], previous[:length]...)
	if d.fixed != 0 {
		v.offsets = nil
	}
	return nil
}
