package lz

import (
	"encoding/binary"
	"math/bits"
)

// Snappy writes Snappy blocks. The zero value is ready to use.
type Snappy struct{ finder finder }

// Append adds src, of under 2 GB, to dst, which has [Bound] spare capacity.
func (s *Snappy) Append(dst, src []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(src)))
	if !s.finder.hasRepeats(src) {
		return appendSnappyLiteral(dst, src)
	}
	s.finder.reset(len(src))
	out, done := dst, 0
	for from := 0; from < len(src); from += span {
		out, done = appendSnappyMatches(out, src, done, s.finder.find(src, from, from+span))
		if len(out)-len(dst) > done+span { // It would outgrow the bound.
			return appendSnappyLiteral(dst, src)
		}
	}
	return appendSnappyLiteral(out, src[done:])
}

const (
	// The low two bits of an element's first byte.
	tagCopy1 = 1
	tagCopy2 = 2
	tagCopy4 = 3

	longestInTag = 60
	longestCopy  = 64
)

// appendSnappyMatches adds the matches and what lies before each, from done on,
// and returns where the last one ends.
func appendSnappyMatches(dst, src []byte, done int, matches []match) ([]byte, int) {
	for len(matches) > 0 {
		spelled, size := spell(dst[len(dst):cap(dst)], src, done, matches)
		if spelled == 0 {
			dst = appendSnappyCopy(appendSnappyLiteral(dst, src[done:matches[0].start]), matches[0])
			spelled = 1
		}
		last := matches[spelled-1]
		dst, done, matches = dst[:len(dst)+size], int(last.start+last.length), matches[spelled:]
	}
	return dst, done
}

// spellWords writes matches for as long as each takes one literal element and one
// copy. It returns how many it wrote, and in how many bytes.
func spellWords(out, src []byte, done int, matches []match) (spelled, size int) {
	for i, m := range matches {
		run, length, distance := int(m.start)-done, m.length, m.distance
		if run > longestInTag || length > longestCopy {
			return i, size
		}
		// Both elements are written whole, and then counted by their true size.
		room := (*[1 + margin + 8]byte)(out[size:])
		room[0] = byte(run-1) << 2
		copyMargin((*[margin]byte)(room[1:]), (*[margin]byte)(src[done:]))
		run += int(oneIf(run > 0))
		far := uint32(oneIf(distance >= 1<<16))
		element, elementSize := distance<<8|(length-1)<<2|tagCopy2|far, 3+2*far
		if short := distance<<8 | distance>>8<<5 | (length-4)<<2 | tagCopy1; (length-4)|distance>>8 < 8 {
			element, elementSize = short, 2
		}
		binary.LittleEndian.PutUint64(room[run:], uint64(element))
		size, done = size+run+int(elementSize), int(m.start+length)
	}
	return len(matches), size
}

// copyMargin goes in pieces that compile to single moves.
func copyMargin(to, from *[margin]byte) {
	*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(from[:]), [16]byte(from[16:])
	*(*[16]byte)(to[32:]), *(*[16]byte)(to[48:]) = [16]byte(from[32:]), [16]byte(from[48:])
}

func appendSnappyLiteral(dst, literal []byte) []byte {
	switch count := uint32(len(literal) - 1); {
	case len(literal) == 0:
	case count < longestInTag:
		dst = append(dst, byte(count<<2))
	default:
		size := (bits.Len32(count) + 7) / 8
		dst = binary.LittleEndian.AppendUint32(append(dst, byte(longestInTag-1+size)<<2), count)[:len(dst)+1+size]
	}
	return append(dst, literal...)
}

func appendSnappyCopy(dst []byte, m match) []byte {
	for left := m.length; left > 0; left -= min(left, longestCopy) {
		tag := byte(min(left, longestCopy)-1) << 2
		if m.distance < 1<<16 {
			dst = binary.LittleEndian.AppendUint16(append(dst, tag|tagCopy2), uint16(m.distance))
		} else {
			dst = binary.LittleEndian.AppendUint32(append(dst, tag|tagCopy4), m.distance)
		}
	}
	return dst
}
