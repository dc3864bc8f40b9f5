//go:build !purego

package codec

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

// snappyElementsAVX2 decodes from src[s] to dst[d], and stops near the end of
// either, and before an element that is rare or invalid. s is within src.
//
//go:noescape
func snappyElementsAVX2(dst, src []byte, d, s int) (dEnd, sEnd int)

// unsnappyFast decodes the elements of a block with no branch on their kind, which
// is what costs most in text. When it reports false, the library decides.
func unsnappyFast(dst, src []byte) bool {
	if !cpu.X86.HasAVX2 {
		return false
	}
	d, s, ok := 0, 0, true
	for ok && s < len(src) {
		d, s = snappyElementsAVX2(dst, src, d, s)
		d, s, ok = snappyElement(dst, src, d, s)
	}
	return ok && d == len(dst)
}

// snappyElement decodes one element of any kind.
func snappyElement(dst, src []byte, d, s int) (dEnd, sEnd int, ok bool) {
	tag := int(src[s])
	kind, length := tag&3, tag>>2+1
	extra := [4]int{max(0, length-60), 1, 2, 4}[kind]
	if s++; extra > len(src)-s {
		return 0, 0, false
	}
	var word [4]byte
	s += copy(word[:extra], src[s:])
	number := int(binary.LittleEndian.Uint32(word[:]))
	switch kind {
	case 0:
		if extra > 0 {
			length = number + 1
		}
		if length > len(src)-s || length > len(dst)-d {
			return 0, 0, false
		}
		return d + copy(dst[d:], src[s:s+length]), s + length, true
	case 1:
		length, number = tag>>2&7+4, tag>>5<<8|number
	}
	if number == 0 || number > d || length > len(dst)-d {
		return 0, 0, false
	}
	for from, end := d-number, d+length; d < end; {
		d += copy(dst[d:end], dst[from:d])
	}
	return d, s, true
}
