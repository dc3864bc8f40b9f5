package main

import (
	"encoding/binary"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Words with a one in each byte, and in each quarter.
const (
	ones     = 0x0101010101010101
	quarters = 0x0001000100010001
	zeros    = '0' * ones
)

// apply puts the result of an instruction on left and right in a new register.
// The operands are in the assembler's order.
func apply[F func(...Op) | func(Op, Op, Op)](instruction F, right Op, left reg.VecVirtual) reg.VecVirtual {
	result := YMM()
	switch emit := any(instruction).(type) {
	case func(...Op):
		emit(right, left, result)
	case func(Op, Op, Op):
		emit(right, left, result)
	}
	return result
}

func load(address Mem) reg.VecVirtual {
	vector := YMM()
	VMOVDQU(address, vector)
	return vector
}

func spread8(values reg.VecVirtual) reg.VecVirtual {
	high := apply(VPSRLQ, Imm(40), apply(VPMULUDQ, each(109951163), values))
	low := apply(VPSUBQ, apply(VPMULUDQ, each(10000), high), values)
	return spreadQuads(apply(VPOR, high, apply(VPSLLQ, Imm(32), low)))
}

func spreadQuads(quads reg.VecVirtual) reg.VecVirtual {
	high := apply(VPSRLW, Imm(3), apply(VPMULHUW, each(5243*quarters), quads))
	low := apply(VPSUBW, apply(VPMULLW, each(100*quarters), high), quads)
	pairs := apply(VPOR, high, apply(VPSLLD, Imm(16), low))
	high = apply(VPMULHUW, each(6554*quarters), pairs)
	return apply(VPSUBW, apply(VPMULLW, each((10<<8-1)*quarters), high), apply(VPSLLW, Imm(8), pairs))
}

// padding has a one in each zero byte before the first digit or the last byte.
func padding(digits reg.VecVirtual) reg.VecVirtual {
	below := apply(VPANDN, apply(VPSUBQ, each(1), digits), digits)
	return apply(VPAND, each(ones>>8), apply(VPSRLQ, Imm(7), below))
}

func count(bytes reg.VecVirtual) reg.VecVirtual { return apply(VPSADBW, each(0), bytes) }

// reversed is the shuffle that reverses the bytes of each lane.
func reversed() Mem {
	const low, high = 0x0001020304050607, 0x08090a0b0c0d0e0f
	return constant([4]uint64{low, high, low, high})
}

func text(eight string) Mem { return each(binary.LittleEndian.Uint64([]byte(eight))) }
func each(word uint64) Mem  { return constant([4]uint64{word, word, word, word}) }

var constants [][4]uint64

func constant(lanes [4]uint64) Mem {
	if !slices.Contains(constants, lanes) {
		constants = append(constants, lanes)
	}
	return NewDataAddr(NewStaticSymbol("constants"), 32*slices.Index(constants, lanes))
}

func emitConstants() {
	GLOBL("constants", RODATA|NOPTR)
	for i, lanes := range constants {
		for lane, word := range lanes {
			DATA(32*i+8*lane, U64(word))
		}
	}
}
