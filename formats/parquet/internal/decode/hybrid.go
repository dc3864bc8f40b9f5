package decode

import (
	"encoding/binary"
	"math"

	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/encoding/bitpack"
)

// hybrid reads the encoding that mixes repeated values with bit-packed runs.
type hybrid struct {
	data  []byte
	width int

	left   int    // values in the current run
	value  uint32 // of a repeated run
	packed []byte // from the start of a packed run to the end of data, or nil
	taken  int    // values already read from packed
}

func (h *hybrid) nextRun() error {
	header, size := binary.Uvarint(h.data)
	if size <= 0 || header > math.MaxUint32 {
		return errShort
	}
	data, count := h.data[size:], int(header>>1)
	if header&1 == 1 {
		// Some writers do not pad the last run.
		size = min(count*h.width, len(data))
		h.left, h.packed, h.taken, h.data = 8*count, data, 0, data[size:]
		if size < count*h.width {
			h.left = 8 * size / h.width
		}
		return nil
	}
	if size = (h.width + 7) / 8; size > len(data) {
		return errShort
	}
	h.left, h.packed, h.value, h.data = count, nil, 0, data[size:]
	for i, b := range data[:size] {
		h.value |= uint32(b) << (8 * i)
	}
	if uint64(h.value)>>h.width != 0 {
		return damaged("a run's value is wider than %d bits", h.width)
	}
	return nil
}

// skipRun passes n values if all of them repeat the given one.
func (h *hybrid) skipRun(value uint32, n int) bool {
	if h.left == 0 && h.nextRun() != nil { // Reading will meet the error again.
		h.left, h.data = 0, nil
		return false
	}
	if h.packed != nil || h.value != value || h.left < n {
		return false
	}
	h.left -= n
	return true
}

func readHybrid[T byte | uint32](h *hybrid, dst []T, unpack func([]T, []byte, int)) error {
	for len(dst) > 0 {
		if h.left == 0 {
			if err := h.nextRun(); err != nil {
				return err
			}
			continue
		}
		run := dst[:min(len(dst), h.left)]
		if h.packed == nil {
			arrays.Fill(run, T(h.value))
		} else {
			unpackFrom(run, h.packed, h.taken, h.width, unpack)
			h.taken += len(run)
		}
		dst, h.left = dst[len(run):], h.left-len(run)
	}
	return nil
}

func (h *hybrid) readBytes(dst []byte) error     { return readHybrid(h, dst, unpackBytes) }
func (h *hybrid) readIndexes(dst []uint32) error { return readHybrid(h, dst, bitpack.Unpack[uint32]) }

// unpackFrom unpacks the values after the first skip. Only each eighth value is
// sure to start on a byte.
func unpackFrom[T byte | uint32](dst []T, src []byte, skip, width int, unpack func([]T, []byte, int)) {
	src = src[skip/8*width:]
	if odd := skip % 8; odd != 0 {
		group := make([]T, min(8, odd+len(dst)))
		unpack(group, src, width)
		if dst = dst[copy(dst, group[odd:]):]; len(dst) == 0 {
			return
		}
		src = src[width:]
	}
	unpack(dst, src, width)
}

// unpackBytes is [bitpack.Unpack] for values of at most eight bits.
func unpackBytes(dst, src []byte, width int) {
	w := uint(width) & 15
	fours := uint64(1)<<(4*w) - 1
	twos := (uint64(1)<<(2*w) - 1) * (1<<32 + 1)
	ones := (uint64(1)<<w - 1) * (1<<48 + 1<<32 + 1<<16 + 1)
	spread := func(x uint64) uint64 {
		x = x&fours | x>>(4*w)&fours<<32
		x = x&twos | x>>(2*w)&twos<<16
		return x&ones | x>>w&ones<<8
	}
	for len(dst) >= 8 && len(src) >= 8 {
		binary.LittleEndian.PutUint64(dst, spread(binary.LittleEndian.Uint64(src)))
		dst, src = dst[8:], src[width:]
	}
	for len(dst) > 0 {
		var word [8]byte
		src = src[copy(word[:width], src):]
		binary.LittleEndian.PutUint64(word[:], spread(binary.LittleEndian.Uint64(word[:])))
		dst = dst[copy(dst, word[:]):]
	}
}

// sizedHybrid takes hybrid data that has its length in front off data.
func sizedHybrid(data []byte, width int) (_ hybrid, rest []byte, _ error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return hybrid{}, nil, errShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return hybrid{data: data[4:end], width: width}, data[end:], nil
}

// legacyLevels takes levels in the deprecated BIT_PACKED encoding, which puts the
// highest bit first, off data.
func legacyLevels(data []byte, count, width int) (_ hybrid, rest []byte, _ error) {
	size := bitpack.Size(count, width)
	if size > len(data) {
		return hybrid{}, nil, errShort
	}
	packed := make([]byte, size)
	for from := range count * width {
		to := from - from%width + width - 1 - from%width
		packed[to/8] |= data[from/8] >> (7 - from%8) & 1 << (to % 8)
	}
	return hybrid{width: width, left: count, packed: packed}, data[size:], nil
}
