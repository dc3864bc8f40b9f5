// Package lz writes Snappy blocks and zstd frames at their fastest setting.
//
// The usual compressor decides at each position whether it has a match, and on
// tables, whose matches are many and short, spends most of its time recovering
// from branches that the processor guessed wrong. This one has no such branch. It
// first links every position to the last one that began alike, and then follows
// the links through several stretches at once, so that their loads overlap.
package lz

import (
	"encoding/binary"
	"math/bits"
)

const (
	// A span is what is linked and followed at a time, so that it stays in cache.
	span = 16 << 10
	// stretches is how many parts of a span are followed at once.
	stretches = 8
	// window is the farthest that a match lies.
	window = 1 << 20
	// margin is the end of the input that is left as it is, so that loads may run on.
	margin = 64

	shortestMatch = 4
	tableBits     = 16
)

// hash returns two mixtures of the bytes in a word: of the first four, and of the
// first six, which is how many two positions must share to be linked.
func hash(word uint64) (head, whole uint32) {
	head = uint32(word) * 0x9e3779b1
	return head, head + uint32(word>>16)*0x85ebca77
}

// Bound is the spare capacity that compressing size bytes needs. The result is at
// most a little over size, but a block is tried before it is given up.
func Bound(size int) int { return size + size>>14 + 2*min(size, blockSize) + 1024 }

// A match says that length bytes from start on repeat those distance before them.
type match struct{ start, length, distance uint32 }

// A stretch is the part of a span that one cursor goes through.
type stretch struct {
	// at and end are offsets in the span.
	at, end uint32
	// count is where in the finder's list the next match goes.
	count uint32
	_     uint32
}

const matchesPerStretch = span/stretches/shortestMatch + 1

type finder struct {
	// A slot has the last position with some hash, plus a hash of its head. So
	// two slots differ by their distance if they began alike, and else by far more.
	table [1 << tableBits]uint32
	// shift makes a hash an index into as much of the table as is in use.
	shift uint32

	// For each offset in the span, its distance, and a bit that says it has one.
	distances [span + 64]uint32
	linked    [span/8 + 16]byte

	stretches [stretches]stretch
	matches   [stretches * matchesPerStretch]match
}

// reset forgets earlier input, so that it has no effect on the output.
func (f *finder) reset(size int) {
	used := min(tableBits, bits.Len(uint(size)))
	clear(f.table[:1<<used])
	f.shift = uint32(32 - used)
}

// hasRepeats tells cheaply whether finding matches would pay, which it does not in
// packed indexes or random numbers. Of each 1024 positions it tries the first 32
// and every 32nd, among which some two lie any given distance apart.
func (f *finder) hasRepeats(src []byte) bool {
	const side = 32
	if len(src) < 4*side*side {
		return len(src) > 2*margin
	}
	f.reset(len(src) / 16)
	wanted := len(src) / (2 * side * side)
	for base := 0; base+side*side+8 <= len(src) && wanted > 0; base += side * side {
		for i := range 2*side - 1 {
			at := base + max(i, (i-side+1)*side)
			head, whole := hash(binary.LittleEndian.Uint64(src[at:]))
			slot := &f.table[whole>>(f.shift&31)%(1<<tableBits)]
			if *slot == head+1 {
				wanted--
			}
			*slot = head + 1
		}
	}
	return wanted <= 0
}

// find returns the matches within src[from:to], which is at most a span and
// follows what it was last given. They are valid until it is called again.
func (f *finder) find(src []byte, from, to int) []match {
	size := min(to-from, len(src)-margin-from) &^ 7
	if size <= 0 {
		return nil
	}
	f.link(src, from, size)
	f.divide(size)
	f.follow(src, from)
	return f.join()
}

func (f *finder) divide(size int) {
	clear(f.linked[size/8:][:16])
	for i := range f.stretches {
		f.stretches[i] = stretch{
			at: uint32(i * size / stretches), end: uint32((i + 1) * size / stretches), count: uint32(i * matchesPerStretch),
		}
	}
}

func (f *finder) join() []match {
	matches := f.matches[:0]
	for i, s := range f.stretches {
		matches = append(matches, f.matches[i*matchesPerStretch:s.count]...)
	}
	return matches
}

// linkWords fills in the distances of size positions, a multiple of eight.
func (f *finder) linkWords(src []byte, from, size int) {
	for offset := 0; offset < size; offset += 8 {
		at := from + offset
		f.linked[offset/8] = f.linkEight((*[16]byte)(src[at:]), (*[8]uint32)(f.distances[offset:]), uint32(at))
	}
}

func (f *finder) linkEight(text *[16]byte, distances *[8]uint32, at uint32) byte {
	var indexes [8]uint32
	for i := range indexes {
		head, whole := hash(binary.LittleEndian.Uint64(text[i:]))
		indexes[i], distances[i] = whole>>(f.shift&31), head+at+uint32(i)
	}
	reach, linked := min(at, window), uint32(0)
	for i := range indexes {
		slot := &f.table[indexes[i]%(1<<tableBits)]
		distance := distances[i] - *slot
		*slot, distances[i] = distances[i], distance
		linked = linked>>1 | uint32(oneIf(distance-1 < reach))<<7
	}
	return byte(linked)
}

func oneIf(condition bool) byte {
	if condition {
		return 1
	}
	return 0
}

// followWords takes each stretch in turn one match further, until all have ended.
func (f *finder) followWords(src []byte, from int) {
	for going := true; going; {
		going = false
		for i := range f.stretches {
			s := &f.stretches[i]
			if s.at >= s.end {
				continue
			}
			going = true
			ahead := binary.LittleEndian.Uint64(f.linked[s.at/8:]) >> (s.at % 8)
			if ahead == 0 {
				s.at += 56
				continue
			}
			at := s.at + uint32(bits.TrailingZeros64(ahead))
			if at >= s.end {
				s.at = at
				continue
			}
			start, distance := from+int(at), f.distances[at]
			length := min(s.end-at, matchLength(src, start, int(distance), int(s.end-at)))
			f.matches[s.count] = match{uint32(start), length, distance}
			if s.at = at + 1; length >= shortestMatch {
				s.at, s.count = at+length, s.count+1
			}
		}
	}
}

// matchLength may count a little beyond most.
func matchLength(src []byte, start, distance, most int) uint32 {
	for length := 0; ; length += 16 {
		here, there := (*[16]byte)(src[start+length:]), (*[16]byte)(src[start+length-distance:])
		low := bits.TrailingZeros64(binary.LittleEndian.Uint64(here[:8]) ^ binary.LittleEndian.Uint64(there[:8]))
		high := bits.TrailingZeros64(binary.LittleEndian.Uint64(here[8:]) ^ binary.LittleEndian.Uint64(there[8:]))
		if same := (low + high&-(low>>6)) >> 3; same < 16 || length+16 >= most {
			return uint32(length + same)
		}
	}
}
