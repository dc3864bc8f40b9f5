package lz

import (
	"encoding/binary"
	"math/bits"
)

// bitWriter writes bits, lowest first, to a buffer with eight bytes to spare.
type bitWriter struct {
	pending uint64
	count   uint
	at      int
}

// add takes a value that has no bits above count. At most 56 fit between flushes.
func (w bitWriter) add(value uint64, count uint) bitWriter {
	return bitWriter{w.pending | value<<(w.count&63), w.count + count, w.at}
}

func (w bitWriter) flush(out []byte) bitWriter {
	binary.LittleEndian.PutUint64(out[w.at:w.at+8], w.pending)
	return bitWriter{w.pending >> (w.count & 56), w.count & 7, w.at + int(w.count>>3)}
}

// end pads the last byte, and returns all of out that is written.
func (w bitWriter) end(out []byte) []byte { return out[:w.add(0, 7).flush(out).at] }

// The ways that a block may describe the table of one kind of code.
const (
	modeSingle    = 1
	modeDescribed = 2
)

const (
	smallestTableLog = 5
	largestTableLog  = 9
	symbolCount      = 64
)

// fse is the finite state entropy coder of one kind of code, as RFC 8878 section
// 4.1 defines it. A state is a place in the table, plus the table's size.
type fse struct {
	steps [symbolCount]fseStep
	// states has each symbol's places together, in order.
	states [1 << largestTableLog]uint16

	counts [symbolCount]uint32
	// A symbol's shares of the table, of which any symbol that occurs has one or more.
	shares [symbolCount]int32
	log    uint
}

type fseStep struct {
	// Adding bias to a state leaves, above 16 bits, how many of its bits to write.
	bias uint32
	// Adding offset to the rest of the state gives its successor's index in states.
	offset uint32
}

// next returns the state after a symbol, and the bits that lead back from it.
func (f *fse) next(state uint32, symbol uint8) (after uint32, value uint64, count uint) {
	step := f.steps[symbol%symbolCount]
	count = uint(state+step.bias) >> 16 & 15
	kept := state >> count
	return uint32(f.states[(kept+step.offset)%(1<<largestTableLog)]), uint64(state - kept<<count), count
}

// first returns a state that decodes as the symbol.
func (f *fse) first(symbol uint8) uint32 {
	state, _, _ := f.next(1<<f.log, symbol)
	return state
}

// build makes the table for the counts, which add up to total, and appends its
// description. It returns the mode of that.
func (f *fse) build(dst []byte, total int, largestLog uint) ([]byte, byte) {
	used, last := 0, 0
	for symbol, count := range f.counts {
		if count > 0 {
			used, last = used+1, symbol
		}
	}
	if used == 1 {
		f.log, f.steps[last], f.states[1] = 0, fseStep{}, 1
		return append(dst, byte(last)), modeSingle
	}
	f.log = min(largestLog, uint(max(smallestTableLog, bits.Len(uint(total))-2, bits.Len(uint(used))+1)))
	f.share(total)
	f.spread(last)
	return f.describe(dst, last), modeDescribed
}

// share divides the table among the symbols in proportion to their counts.
func (f *fse) share(total int) {
	left := int32(1) << f.log
	for symbol, count := range f.counts {
		f.shares[symbol] = 0
		if count > 0 {
			f.shares[symbol] = max(1, int32((int(count)<<f.log+total/2)/total))
			left -= f.shares[symbol]
		}
	}
	// The largest share changes least, in proportion, by taking up the rounding.
	for left != 0 {
		largest := &f.shares[0]
		for i := range f.shares {
			if f.shares[i] > *largest {
				largest = &f.shares[i]
			}
		}
		change := max(left, -max(1, *largest/8))
		*largest, left = *largest+change, left-change
	}
}

func (f *fse) spread(last int) {
	size := uint32(1) << f.log
	var (
		symbols [1 << largestTableLog]uint8
		starts  [symbolCount]uint32
	)
	start, place := uint32(0), uint32(0)
	for symbol, signed := range f.shares[:last+1] {
		share := uint32(signed)
		if share == 0 {
			continue
		}
		most := uint32(f.log) + 1 - uint32(bits.Len32(share))
		f.steps[symbol] = fseStep{bias: most<<16 - share<<most, offset: start - share}
		starts[symbol], start = start, start+share
		for range share {
			symbols[place] = uint8(symbol)
			place = (place + size/2 + size/8 + 3) & (size - 1)
		}
	}
	for place, symbol := range symbols[:size] {
		f.states[starts[symbol]] = uint16(size) + uint16(place)
		starts[symbol]++
	}
}

func (f *fse) describe(dst []byte, last int) []byte {
	out := dst[:cap(dst)]
	w := bitWriter{at: len(dst)}.add(uint64(f.log-smallestTableLog), 4)
	left := int32(1) << f.log
	for symbol := 0; symbol <= last; symbol++ {
		// Values run from 0 to left+1, and the smallest of them take a bit less.
		value, count := f.shares[symbol]+1, uint(bits.Len32(uint32(left+1)))
		switch short := int32(1)<<count - 1 - (left + 1); {
		case value < short:
			count--
		case value >= 1<<(count-1):
			value += short
		}
		w = w.add(uint64(value), count).flush(out)
		left -= f.shares[symbol]
		if f.shares[symbol] == 0 {
			absent := uint64(0)
			for ; f.shares[symbol+1] == 0; symbol++ {
				if absent++; absent == 3 {
					w, absent = w.add(3, 2).flush(out), 0
				}
			}
			w = w.add(absent, 2)
		}
	}
	return w.end(out)
}
