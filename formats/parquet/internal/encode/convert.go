package encode

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/encoding/dict"
)

var errPrecision = errors.New("a decimal has more digits than its type allows")

// offsetsOf returns where each cell's bytes or items start, and where the last end,
// counted from base.
func offsetsOf(s *Scratch, c cells) (offsets []int32, base int, err error) {
	switch id := column.StorageType(c.data.DataType()).ID(); {
	case c.len() == 0:
		return []int32{0}, 0, nil
	case id != arrow.LARGE_STRING && id != arrow.LARGE_BINARY && id != arrow.LARGE_LIST:
		return column.Offsets(c.data)[c.from : c.to+1], 0, nil
	}
	large := column.Cast[int64](c.data.Buffers()[1].Bytes())[c.data.Offset()+c.from:][:c.len()+1]
	first := large[0]
	if large[c.len()]-first > largestPage {
		return nil, 0, tooLarge()
	}
	offsets = s.narrowed.Reuse(len(large))
	for i, offset := range large {
		offsets[i] = int32(offset - first)
	}
	return offsets, int(first), nil
}

// denseFixed returns the bytes of the live cells, which are width bytes each.
func denseFixed(s *Scratch, c cells, width int) []byte {
	values := c.data.Buffers()[1].Bytes()[(c.data.Offset()+c.from)*width:][:c.len()*width]
	if c.live.Bits == nil {
		return values
	}
	switch width {
	case 4:
		return column.Cast[byte](arrays.Dense(&s.dense32, column.Cast[uint32](values), c.live))
	case 8:
		return column.Cast[byte](arrays.Dense(&s.dense64, column.Cast[uint64](values), c.live))
	}
	dense := s.dense.Reuse(len(values))[:0]
	for row := 0; row < c.len(); row += 64 {
		for live := c.live.Word(row, min(64, c.len()-row)); live != 0; live &= live - 1 {
			dense = append(dense, values[(row+bits.TrailingZeros64(live))*width:][:width]...)
		}
	}
	return dense
}

func widen[B dict.Number, Small int8 | uint8 | int16 | uint16](s *Scratch, values []Small) []B {
	wide := column.Cast[B](s.converted.Reuse(8 * len(values)))[:len(values)]
	for i, value := range values {
		wide[i] = B(value)
	}
	return wide
}

// narrowDecimals keeps the low word of each decimal. The words above it must only
// repeat its sign.
func narrowDecimals[B dict.Number](s *Scratch, decimals []byte, width, wordWidth int) ([]B, error) {
	words, stride := column.Cast[B](decimals), width/wordWidth
	narrow := column.Cast[B](s.converted.Reuse(len(decimals) / stride))
	var lost B
	for i := range narrow {
		narrow[i] = words[i*stride]
		sign := B(int64(narrow[i]) >> 63)
		for _, word := range words[i*stride+1 : (i+1)*stride] {
			lost |= word ^ sign
		}
	}
	if lost != 0 {
		return nil, errPrecision
	}
	return narrow, nil
}

// reverseDecimals spells each decimal big-endian, in length bytes.
func reverseDecimals(s *Scratch, decimals []byte, width, length int) ([]byte, error) {
	reversed, reverse := s.converted.Reuse(len(decimals)/width*length), reverseBytes
	if width == 16 && length > 8 {
		reverse = reverseWords
	}
	if !reverse(reversed, decimals, width, length) {
		return nil, errPrecision
	}
	return reversed, nil
}

// reverseBytes reports whether it has cut off nothing but copies of the sign.
func reverseBytes(reversed, decimals []byte, width, length int) bool {
	var lost byte
	for i := range len(decimals) / width {
		from, to := decimals[i*width:][:width], reversed[i*length:][:length]
		for at := range to {
			to[at] = from[length-1-at]
		}
		sign := byte(int8(to[0]) >> 7)
		for _, b := range from[length:] {
			lost |= b ^ sign
		}
	}
	return lost == 0
}

// reverseWords is reverseBytes for 128 bits, of which more than 64 are kept.
func reverseWords(reversed, decimals []byte, _, length int) bool {
	var lost uint64
	unused := uint(16-length) * 8 & 63
	for i := range len(decimals) / 16 {
		from, to := decimals[i*16:i*16+16], reversed[i*length:][:length]
		high := binary.LittleEndian.Uint64(from[8:])
		lost |= high ^ uint64(int64(high<<unused)>>unused)
		binary.BigEndian.PutUint64(to, high<<unused)
		binary.BigEndian.PutUint64(to[length-8:], binary.LittleEndian.Uint64(from))
	}
	return lost == 0
}
