package main

import (
	"encoding/binary"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// Words with a one in each byte, and in each quarter.
const (
	ones     = 0x0101010101010101
	quarters = 0x0001000100010001
	zeros    = '0' * ones
)

// lanes are eight words in two operands. Each step is done on both in turn, so
// that the processor has one to work on while it waits for the other.
type lanes [2]Op

// apply puts the result of an instruction in new registers. Left is in registers.
func apply[F func(...Op) | func(Op, Op, Op)](instruction F, left, right lanes) lanes {
	result := lanes{YMM(), YMM()}
	for i := range result {
		switch emit := any(instruction).(type) {
		case func(...Op):
			emit(right[i], left[i], result[i])
		case func(Op, Op, Op):
			emit(right[i], left[i], result[i])
		}
	}
	return result
}

func (l lanes) and(other lanes) lanes   { return apply(VPAND, l, other) }
func (l lanes) or(other lanes) lanes    { return apply(VPOR, l, other) }
func (l lanes) plus(other lanes) lanes  { return apply(VPADDQ, l, other) }
func (l lanes) minus(other lanes) lanes { return apply(VPSUBQ, l, other) }
func (l lanes) left(bits uint64) lanes  { return apply(VPSLLQ, l, number(bits)) }
func (l lanes) right(bits uint64) lanes { return apply(VPSRLQ, l, number(bits)) }

// times multiplies the low half of each lane.
func (l lanes) times(factor uint64) lanes { return apply(VPMULUDQ, l, each(factor)) }

func spread8(values lanes) lanes {
	high := values.times(109951163).right(40)
	return spreadQuads(high.or(values.minus(high.times(10000)).left(32)))
}

func spreadQuads(quads lanes) lanes {
	high := apply(VPSRLW, apply(VPMULHUW, quads, each(5243*quarters)), number(3))
	pairs := high.or(apply(VPSUBW, quads, apply(VPMULLW, high, each(100*quarters))).left(16))
	high = apply(VPMULHUW, pairs, each(6554*quarters))
	return apply(VPSUBW, pairs.left(8), apply(VPMULLW, high, each((10<<8-1)*quarters)))
}

// padding has a one in each zero byte before the first digit or the last byte.
func padding(digits lanes) lanes {
	return apply(VPANDN, digits, digits.minus(each(1))).right(7).and(each(ones >> 8))
}

func count(bytes lanes) lanes { return apply(VPSADBW, bytes, each(0)) }

// reversed is the shuffle that reverses the bytes of each lane.
func reversed() lanes {
	const low, high = 0x0001020304050607, 0x08090a0b0c0d0e0f
	return twice(constant([4]uint64{low, high, low, high}))
}

func twice(operand Op) lanes    { return lanes{operand, operand} }
func number(value uint64) lanes { return twice(Imm(value)) }
func each(word uint64) lanes    { return twice(constant([4]uint64{word, word, word, word})) }
func text(eight string) lanes   { return each(binary.LittleEndian.Uint64([]byte(eight))) }

var constants [][4]uint64

func constant(words [4]uint64) Mem {
	if !slices.Contains(constants, words) {
		constants = append(constants, words)
	}
	return NewDataAddr(NewStaticSymbol("constants"), 32*slices.Index(constants, words))
}

func emitConstants() {
	GLOBL("constants", RODATA|NOPTR)
	for i, words := range constants {
		for at, word := range words {
			DATA(32*i+8*at, U64(word))
		}
	}
}
