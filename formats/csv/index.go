package csv

import (
	"encoding/binary"
	"math/bits"
)

// indexState carries the search for separators from one 64-byte block to the
// next. The assembly kernel knows the order of its fields.
type indexState struct {
	delimiter, quote, escape uint64

	inside  uint64 // all ones within quotes
	mayOpen uint64 // the last byte was a separator or a quote
	closed  uint64 // the last byte was a closing quote

	// separators and breaks count the entries stored so far.
	separators, breaks uint64

	// These are not zero once such a thing has been seen.
	doubled, quotedBreaks, nonASCII uint64
	// irregular ends the search: an escape, or a quote in the middle of a field.
	irregular uint64
}

// indexSlack is how many entries beyond one for each byte an index may store.
const indexSlack = 128

// Words with one byte in all eight places.
const (
	ones     = 0x0101010101010101
	lowBits  = 0x7f * ones
	highBits = 0x80 * ones
)

// indexWords stores the place of each delimiter, CR and LF that is not quoted,
// and for each CR and LF its index among them. It reads whole blocks of 64 bytes.
//
// A block becomes masks with a bit for each byte. A running XOR of the quotes
// marks the quoted bytes, which is right as long as every quote is at the edge of
// a field or doubled; the search stops at the first that is not.
func indexWords(s *indexState, text []byte, from, to int, separators, breaks []uint32) {
	for at := from; at < to && s.irregular == 0; at += 64 {
		block := (*[64]byte)(text[at : at+64])
		ends, found, special := s.classify(block)
		if special || s.inside|s.closed != 0 {
			found = s.maskQuoted(found, ends, match(block, s.quote), match(block, s.escape))
			ends &= found
		} else {
			s.mayOpen = found >> 63
		}
		for ; ends != 0; ends &= ends - 1 {
			breaks[s.breaks] = uint32(s.separators) + uint32(bits.OnesCount64(found&(ends-1)&^ends))
			s.breaks++
		}
		out := separators[s.separators:][:bits.OnesCount64(found)]
		for i := range out {
			out[i] = uint32(at + bits.TrailingZeros64(found))
			found &= found - 1
		}
		s.separators += uint64(len(out))
	}
}

// differs sets the high bit of each byte of word that is not the one in pattern.
func differs(word, pattern uint64) uint64 {
	word ^= pattern
	return word&lowBits + lowBits | word
}

// equalBits gathers a bit for each byte whose high bit differs left clear.
func equalBits(differing uint64) uint64 { return (^differing & highBits) * 0x0002040810204081 >> 56 }

func (s *indexState) classify(block *[64]byte) (ends, separators uint64, special bool) {
	delimiter, quote, escape := s.delimiter*ones, s.quote*ones, s.escape*ones
	ordinary, all := uint64(highBits), uint64(0)
	for i := 56; i >= 0; i -= 8 {
		word := binary.LittleEndian.Uint64(block[i:])
		notEnd := differs(word, '\n'*ones) & differs(word, '\r'*ones)
		ends = ends<<8 | equalBits(notEnd)
		separators = separators<<8 | equalBits(differs(word, delimiter))
		ordinary &= differs(word, quote) & differs(word, escape)
		all |= word
	}
	s.nonASCII |= all & highBits
	return ends, separators | ends, ordinary != highBits
}

func match(block *[64]byte, wanted uint64) (mask uint64) {
	for i := 56; i >= 0; i -= 8 {
		mask = mask<<8 | equalBits(differs(binary.LittleEndian.Uint64(block[i:]), wanted*ones))
	}
	return mask
}

// maskQuoted returns the separators that are outside quotes, and before anything irregular.
func (s *indexState) maskQuoted(separators, ends, quotes, escapes uint64) uint64 {
	inside := quotes
	for shift := 1; shift < 64; shift *= 2 {
		inside ^= inside << shift
	}
	inside ^= s.inside
	edges, closing := separators|quotes, quotes&^inside
	afterClosing := closing<<1 | s.closed
	s.irregular = afterClosing&^edges | quotes&inside&^(edges<<1|s.mayOpen) | escapes
	s.doubled |= afterClosing & quotes
	s.quotedBreaks |= ends & inside
	s.inside, s.closed, s.mayOpen = uint64(int64(inside)>>63), closing>>63, edges>>63
	return separators &^ inside & (s.irregular - 1) &^ s.irregular
}
