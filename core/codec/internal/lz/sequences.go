package lz

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// A sequence is a run of literals and then a match, each figure as a code and some
// extra bits.
type sequence struct {
	// extra has the bits of the literal length, the match length and the offset.
	extra uint64
	// codes has a byte for the count of those bits, and then one for each kind of code.
	codes uint32
}

func (s sequence) extraCount() uint    { return uint(uint8(s.codes)) }
func (s sequence) code(kind int) uint8 { return uint8(s.codes>>(8+8*kind)) % symbolCount }

// How many extra bits each code of a length has, from the first that has any.
var (
	literalExtras = [...]uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
	matchExtras   = [...]uint8{1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
)

// Lengths below these are their own codes. A match's is counted from three.
const (
	plainLiterals = 16
	plainMatches  = 32
)

// A lengthCode is the part of a sequence that one length decides. Its low half adds
// to the sequence's four bytes, and its high half has the extra bits.
type lengthCode uint64

// Sequences whose two lengths are below this are coded from a table.
const shortLength = margin

// The three kinds of code.
const (
	literalKind = iota
	matchKind
	offsetKind
)

func newLengthCode(kind int, length uint32) lengthCode {
	plain, extras := uint32(plainLiterals), literalExtras[:]
	if kind == matchKind {
		length, plain, extras = max(3, length)-3, plainMatches, matchExtras[:]
	}
	if length < plain {
		return lengthCode(length) << (8 + 8*kind)
	}
	code := uint32(0)
	for length -= plain; length >= 1<<extras[code]; code++ {
		length -= 1 << extras[code]
	}
	return lengthCode(length)<<32 | lengthCode(plain+code)<<(8+8*kind) | lengthCode(extras[code])
}

func newSequence(run, length lengthCode, offset uint32) sequence {
	code := uint32(bits.Len32(offset|1)-1) & 31
	extra := (uint64(offset^1<<code)<<(length&63)|uint64(length>>32))<<(run&63) | uint64(run>>32)
	return sequence{extra, code<<24 + code + uint32(run) + uint32(length)}
}

// A block gathers the literals and the sequences of at most blockSize bytes.
type block struct {
	literals  []byte
	sequences []sequence
	// done is where in the input the last match ended, and distance was its distance.
	done, distance uint32

	shortCodes [2][shortLength]lengthCode
	coders     [3]fse
}

func (b *block) tabulate() {
	for kind := range b.shortCodes {
		for length := range uint32(shortLength) {
			b.shortCodes[kind][length] = newLengthCode(kind, length)
		}
	}
}

func (b *block) reset(from int) {
	b.literals, b.sequences, b.done, b.distance = b.literals[:0], b.sequences[:0], uint32(from), 0
}

func (b *block) add(src []byte, matches []match) {
	b.sequences = slices.Grow(b.sequences, len(matches))
	for len(matches) > 0 {
		added, used := b.gather(src, matches)
		b.sequences, b.literals = b.sequences[:len(b.sequences)+added], b.literals[:len(b.literals)+used]
		if matches = matches[added:]; len(matches) > 0 {
			b.addLong(src, matches[0])
			matches = matches[1:]
		}
	}
}

// offsetOf is 1 for the distance of the match before. Without literals between
// the two, that would mean another distance.
func offsetOf(distance, previous, literals uint32) uint32 {
	offset := distance + 3
	if (distance^previous)|uint32(oneIf(literals == 0)) == 0 {
		offset = 1
	}
	return offset
}

// gatherWords codes matches for as long as their lengths are short. It returns how
// many sequences and literals it has put after the block's own.
func (b *block) gatherWords(src []byte, matches []match) (added, used int) {
	literals, sequences := b.literals[len(b.literals):cap(b.literals)], b.sequences[len(b.sequences):][:len(matches)]
	for i, m := range matches {
		run := m.start - b.done
		if run|m.length >= shortLength {
			return i, used
		}
		copyMargin((*[margin]byte)(literals[used:]), (*[margin]byte)(src[b.done:]))
		sequences[i] = newSequence(b.shortCodes[literalKind][run], b.shortCodes[matchKind][m.length], offsetOf(m.distance, b.distance, run))
		used, b.done, b.distance = used+int(run), m.start+m.length, m.distance
	}
	return len(matches), used
}

func (b *block) addLong(src []byte, m match) {
	run := m.start - b.done
	b.sequences = append(b.sequences, newSequence(newLengthCode(literalKind, run), newLengthCode(matchKind, m.length), offsetOf(m.distance, b.distance, run)))
	b.literals = append(b.literals, src[b.done:m.start]...)
	b.done, b.distance = m.start+m.length, m.distance
}

func (b *block) countCodes() {
	// Two sets of counters halve the wait for the one that most sequences add to.
	var even, odd [3][symbolCount]uint32
	sequences := b.sequences
	for ; len(sequences) >= 2; sequences = sequences[2:] {
		first, second := sequences[0], sequences[1]
		first.count(&even)
		second.count(&odd)
	}
	for _, s := range sequences {
		s.count(&even)
	}
	for kind := range b.coders {
		for symbol := range symbolCount {
			b.coders[kind].counts[symbol] = even[kind][symbol] + odd[kind][symbol]
		}
	}
}

func (s sequence) count(counts *[3][symbolCount]uint32) {
	counts[literalKind][s.code(literalKind)]++
	counts[matchKind][s.code(matchKind)]++
	counts[offsetKind][s.code(offsetKind)]++
}

// appendSequences writes the sequences section of RFC 8878, 3.1.1.3.2.
func (b *block) appendSequences(dst []byte) []byte {
	const longCount = 0x7f00
	count := len(b.sequences)
	switch {
	case count == 0:
		return append(dst, 0)
	case count < 0x80:
		dst = append(dst, byte(count))
	case count < longCount:
		dst = binary.BigEndian.AppendUint16(dst, uint16(count)|0x8000)
	default:
		dst = binary.LittleEndian.AppendUint16(append(dst, 0xff), uint16(count-longCount))
	}
	b.countCodes()
	modes := len(dst)
	dst, literalMode := b.coders[literalKind].build(append(dst, 0), count, largestTableLog)
	dst, offsetMode := b.coders[offsetKind].build(dst, count, largestTableLog-1)
	dst, matchMode := b.coders[matchKind].build(dst, count, largestTableLog)
	dst[modes] = literalMode<<6 | offsetMode<<4 | matchMode<<2
	return b.appendBits(dst)
}

// A coding is the bit stream of the sequences, and the state for each kind of code.
type coding struct {
	bitWriter
	states [3]uint64
}

// appendBits writes the sequences last first, since they are read backwards.
func (b *block) appendBits(dst []byte) []byte {
	out, last := dst[:cap(dst)], b.sequences[len(b.sequences)-1]
	c := coding{bitWriter: bitWriter{at: len(dst)}.add(last.extra, last.extraCount()).flush(out)}
	for kind := range c.states {
		c.states[kind] = uint64(b.coders[kind].first(last.code(kind)))
	}
	if len(b.sequences) > 1 {
		b.code(&c, out, b.sequences[:len(b.sequences)-1])
	}
	for _, kind := range [...]int{matchKind, offsetKind, literalKind} {
		c.bitWriter = c.add(c.states[kind]^1<<b.coders[kind].log, b.coders[kind].log)
	}
	return c.add(1, 1).end(out)
}

func (b *block) codeWords(c *coding, out []byte, sequences []sequence) {
	w, literal, match, offset := c.bitWriter, uint32(c.states[literalKind]), uint32(c.states[matchKind]), uint32(c.states[offsetKind])
	for i := len(sequences) - 1; i >= 0; i-- {
		var (
			s     = sequences[i]
			value uint64
			count uint
		)
		offset, value, count = b.coders[offsetKind].next(offset, s.code(offsetKind))
		w = w.add(value, count)
		match, value, count = b.coders[matchKind].next(match, s.code(matchKind))
		w = w.add(value, count)
		literal, value, count = b.coders[literalKind].next(literal, s.code(literalKind))
		if w = w.add(value, count); s.extraCount() > 56-3*largestTableLog {
			w = w.flush(out)
		}
		w = w.add(s.extra, s.extraCount()).flush(out)
	}
	*c = coding{w, [3]uint64{uint64(literal), uint64(match), uint64(offset)}}
}
