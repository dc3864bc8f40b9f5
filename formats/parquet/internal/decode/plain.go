package decode

import (
	"encoding/binary"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

// A decoder yields the next n values of a page, as their physical type. Booleans
// take a byte each.
type decoder interface {
	decode(v *values, n int) error
}

// newDecoder reads any encoding but a dictionary's indexes.
func (c *Column) newDecoder(encoding meta.Encoding, data []byte) (decoder, error) {
	physical, width := c.Element.Type.V, c.storedWidth
	switch {
	case encoding == meta.Plain && physical == meta.Boolean:
		return &booleans{hybrid{width: 1, left: 8 * len(data), packed: data}}, nil
	case encoding == meta.Plain && physical == meta.ByteArray:
		return &plainStrings{data}, nil
	case encoding == meta.Plain:
		return &plainFixed{data, width}, nil
	case encoding == meta.RLE && physical == meta.Boolean:
		runs, _, err := sizedHybrid(data, 1)
		return &booleans{runs}, err
	case encoding == meta.DeltaBinaryPacked && (physical == meta.Int32 || physical == meta.Int64):
		deltas, err := newDeltas(data)
		return &deltaIntegers{deltas, width}, err
	case encoding == meta.DeltaLengthByteArray && physical == meta.ByteArray:
		return newDeltaLengths(data)
	case encoding == meta.DeltaByteArray && (physical == meta.ByteArray || physical == meta.FixedLenByteArray):
		return newDeltaStrings(data, width)
	case encoding == meta.ByteStreamSplit && physical != meta.ByteArray && physical != meta.Boolean:
		if len(data)%width != 0 {
			return nil, errShort
		}
		return &splitStreams{data: data, width: width}, nil
	}
	return nil, core.Unsupported("encoding %s of %s values is unknown", encoding, physical)
}

type booleans struct{ hybrid }

func (d *booleans) decode(v *values, n int) error { return d.readBytes(v.allocate(n)) }

type plainFixed struct {
	data  []byte
	width int
}

func (d *plainFixed) decode(v *values, n int) error {
	size := n * d.width
	if size > len(d.data) {
		return errShort
	}
	v.bytes, d.data = d.data[:size], d.data[size:]
	return nil
}

// lengthSize is the size of the length in front of each plain string.
const lengthSize = 4

type plainStrings struct{ data []byte }

// decode leaves the strings where they are, and zeroes the lengths between them.
// All the strings are then valid UTF-8 if the whole stretch is.
func (d *plainStrings) decode(v *values, n int) error {
	data, at := d.data, 0
	if n*lengthSize > len(data) {
		return errShort
	}
	offsets := v.allocateOffsets(n)[1:]
	for i := range offsets {
		if at+lengthSize > len(data) {
			return errShort
		}
		length := data[at : at+lengthSize]
		at += lengthSize + int(binary.LittleEndian.Uint32(length))
		binary.LittleEndian.PutUint32(length, 0)
		offsets[i] = int32(at)
	}
	if at > len(data) {
		return errShort
	}
	v.bytes, v.gap, d.data = data[:at:at], lengthSize, data[at:]
	return nil
}

// splitStreams reads BYTE_STREAM_SPLIT: the first byte of every value, then the
// second, and so on.
type splitStreams struct {
	data         []byte
	width, taken int
}

func (d *splitStreams) decode(v *values, n int) error {
	count := len(d.data) / d.width
	if n > count-d.taken {
		return errShort
	}
	out := v.allocate(n * d.width)
	stream := func(i int) []byte { return d.data[i*count+d.taken:][:n] }
	first := 0
	for ; first+4 <= d.width; first += 4 {
		interleave(out[min(first, len(out)):], d.width, stream(first), stream(first+1), stream(first+2), stream(first+3))
	}
	for ; first < d.width; first++ {
		for i, b := range stream(first) {
			out[i*d.width+first] = b
		}
	}
	d.taken += n
	return nil
}

// interleave writes one byte of each of four streams at every stride of dst.
func interleave(dst []byte, stride int, a, b, c, d []byte) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	for i := range a {
		word := uint32(a[i]) | uint32(b[i])<<8 | uint32(c[i])<<16 | uint32(d[i])<<24
		binary.LittleEndian.PutUint32(dst[i*stride:i*stride+4], word)
	}
}
