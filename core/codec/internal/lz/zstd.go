package lz

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/huff0"
)

const (
	zstdMagic = 0xfd2fb528
	blockSize = 128 << 10

	// The types of block, and of a block's literals.
	typeRaw        = 0
	typeRepeated   = 1
	typeCompressed = 2
)

// Zstd writes zstd frames, as RFC 8878 defines them. The zero value is ready to use.
type Zstd struct {
	// Checksum adds one to each frame.
	Checksum bool

	finder  finder
	block   block
	huffman huff0.Scratch
}

// Append adds src, of under 2 GB, to dst, which has [Bound] spare capacity.
func (z *Zstd) Append(dst, src []byte) []byte {
	dst = z.appendHeader(dst, len(src))
	hasRepeats := z.finder.hasRepeats(src)
	if hasRepeats {
		z.finder.reset(len(src))
		z.block.tabulate()
	}
	for from := 0; from == 0 || from < len(src); from += blockSize {
		dst = z.appendBlock(dst, src, from, min(from+blockSize, len(src)), hasRepeats)
	}
	if z.Checksum {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(xxhash.Sum64(src)))
	}
	return dst
}

func (z *Zstd) appendHeader(dst []byte, size int) []byte {
	const (
		singleSegment = 1 << 5
		twoByteSize   = 1 << 6
		fourByteSize  = 2 << 6
		windowOf2MB   = (21 - 10) << 3
	)
	dst, flags := binary.LittleEndian.AppendUint32(dst, zstdMagic), oneIf(z.Checksum)<<2
	switch {
	case size < 256:
		return append(dst, flags|singleSegment, byte(size))
	case size < 1<<16:
		return binary.LittleEndian.AppendUint16(append(dst, flags|singleSegment|twoByteSize), uint16(size-256))
	case size <= 2*window:
		dst = append(dst, flags|singleSegment|fourByteSize)
	default:
		dst = append(dst, flags|fourByteSize, windowOf2MB)
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(size))
}

func (z *Zstd) appendBlock(dst, src []byte, from, to int, hasRepeats bool) []byte {
	b, literals := &z.block, src[from:to]
	b.reset(from)
	if hasRepeats {
		b.literals = slices.Grow(b.literals, to-from+shortLength)
		for at := from; at < to; at += span {
			b.add(src, z.finder.find(src, at, at+span))
		}
		literals = append(b.literals, src[b.done:to]...)
	}
	start, kind := len(dst)+3, typeCompressed
	dst = b.appendSequences(z.appendLiterals(dst[:start], literals))
	if len(dst)-start >= to-from {
		dst, kind = append(dst[:start], src[from:to]...), typeRaw
	}
	header := (len(dst)-start)<<3 | kind<<1 | int(oneIf(to == len(src)))
	dst[start-3], dst[start-2], dst[start-1] = byte(header), byte(header>>8), byte(header>>16)
	return dst
}

// appendLiterals writes the literals section of RFC 8878, 3.1.1.3.1.
func (z *Zstd) appendLiterals(dst, literals []byte) []byte {
	const longSizes = 3 << 2
	size := uint64(len(literals))
	kind := uint64(typeRaw)
	if isSkewed(literals) {
		z.huffman.Reuse = huff0.ReusePolicyNone
		// Any other error says only that coding would not pay.
		switch coded, _, err := huff0.Compress4X(literals, &z.huffman); {
		case err == nil:
			header := uint64(len(coded))<<22 | size<<4 | longSizes | typeCompressed
			return append(binary.LittleEndian.AppendUint64(dst, header)[:len(dst)+5], coded...)
		case errors.Is(err, huff0.ErrUseRLE):
			kind, literals = typeRepeated, literals[:1]
		}
	}
	return append(binary.LittleEndian.AppendUint64(dst, size<<4|longSizes|kind)[:len(dst)+3], literals...)
}

// isSkewed judges from a sample whether Huffman coding would save a twentieth.
func isSkewed(literals []byte) bool {
	const (
		sampleSize = 2048
		tableSize  = 48
	)
	if len(literals) < 2*tableSize {
		return false
	}
	var counts [256]uint32
	total := int64(0)
	// Neighbours are taken together, so that no place in a value is favoured.
	for at := 0; at+32 <= len(literals); at += max(32, len(literals)/(sampleSize/32)) {
		for _, literal := range literals[at : at+32] {
			counts[literal]++
		}
		total += 32
	}
	// A small sample looks more skewed than the whole, by 0.72 bits for each symbol.
	const bias = 72 * logUnit / 100
	bits := total * log2(total)
	for _, count := range counts {
		if count > 0 {
			bits -= int64(count)*log2(int64(count)) - bias
		}
	}
	size := int64(len(literals))
	return bits/total*size/(8*logUnit)+tableSize < size-size/20
}

const logUnit = 1 << 23

// log2 counts in logUnit, and is within 0.01. It uses integers, so that it is the
// same on every machine.
func log2(n int64) int64 {
	bits := int64(math.Float32bits(float32(n)))
	fraction := bits % logUnit
	return bits - 127*logUnit + fraction*(logUnit-fraction)/logUnit*355/1024
}
