package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The fields of internal/text/infer's numberShape.
const (
	digitsField = iota
	placesField
	markField
)

// numbers takes cells of up to 16 bytes. It moves the digits to the end of the
// 16, closes the gap of the decimal mark, and multiplies them together in pairs.
func numbers(name string, floats bool) {
	l := begin(name)
	l.refuse(apply(VPSRLQ, apply(VPADDQ, l.lengths, quads(15)), Imm(5)))
	cells := l.load(0).each(func(_ int, v reg.VecVirtual) reg.VecVirtual { return apply(VPXOR, v, each('0')) })

	first := cells.low()
	negative := apply(VPCMPEQQ, apply(VPAND, first, quads(0xff)), quads('-'^'0'))
	negative = apply(VPAND, negative, apply(VPCMPGTQ, l.lengths, quads(1)))
	first = apply(VPSRLVQ, first, apply(VPAND, negative, quads(8)))
	zeroFirst := apply(VPCMPEQQ, apply(VPAND, first, quads(0xff)), quads(0))

	signs, lengths := apply(VPAND, negative, quads(0xff)), spread(l.lengths)
	sign := pair{apply(VPUNPCKLQDQ, signs, quads(0)), apply(VPUNPCKHQDQ, signs, quads(0))}
	cells = cells.each(func(i int, v reg.VecVirtual) reg.VecVirtual {
		return apply(VPSHUFB, apply(VPANDN, sign[i], v), apply(VPADDB, lengths[i], table(func(i int) int { return i - 16 })))
	})

	whole := apply(VPADDQ, l.lengths, negative)
	var places reg.VecVirtual
	if floats {
		cells, places = removeMark(l, cells)
		whole = apply(VPSUBQ, whole, places)
	}
	l.refuse(apply(VPSUBUSB, apply(VPMAXUB, cells[0], cells[1]), each(9)))
	l.refuse(apply(VPAND, zeroFirst, apply(VPCMPGTQ, whole, quads(1))))
	l.refuse(apply(VPCMPGTQ, apply(VPADDQ, whole, zeroFirst), l.scalar(digitsField)))

	l.end(8, func() reg.Register {
		value := joinDigits(cells)
		if !floats {
			return apply(VPSUBQ, apply(VPXOR, value, negative), negative)
		}
		quotient := apply(VDIVPD, toFloat(value), toFloat(powerOfTen(apply(VPSUBUSB, places, quads(1)))))
		return apply(VPOR, quotient, apply(VPSLLQ, negative, Imm(63)))
	})
}

// removeMark also returns how many bytes the mark and the fraction took. Of
// several marks some remain, and fail as digits.
func removeMark(l *loop, cells pair) (pair, reg.VecVirtual) {
	indexes := YMM()
	VMOVDQU(table(func(i int) int { return i }), indexes)
	sums := cells.each(func(_ int, v reg.VecVirtual) reg.VecVirtual {
		marks := apply(VPAND, apply(VPCMPEQB, v, l.scalar(markField)), table(func(i int) int { return i + 1 }))
		return apply(VPSADBW, marks, quads(0))
	})
	afterMark := apply(VPADDQ, sums.low(), sums.high())
	ends := spread(afterMark)
	cells = cells.each(func(i int, v reg.VecVirtual) reg.VecVirtual {
		return apply(VPSHUFB, v, apply(VPADDB, apply(VPCMPGTB, ends[i], indexes), indexes))
	})
	negated := apply(VPADDQ, apply(VPXOR, afterMark, quads(-1)), quads(18))
	places := apply(VPAND, negated, apply(VPCMPGTQ, afterMark, quads(0)))
	l.refuse(apply(VPCMPEQQ, places, quads(1)))
	l.refuse(apply(VPCMPGTQ, places, l.scalar(placesField)))
	return cells, places
}

func joinDigits(cells pair) reg.VecVirtual {
	fours := cells.each(func(_ int, v reg.VecVirtual) reg.VecVirtual {
		return apply(VPMADDWD, digitPairs(v), quads(int64(words(100, 1, 100, 1))))
	})
	eights := apply(VPMADDWD, apply(VPACKUSDW, fours[0], fours[1]), quads(int64(words(10000, 1, 10000, 1))))
	return apply(VPADDQ, apply(VPMULUDQ, eights, quads(1e8)), apply(VPSRLQ, eights, Imm(32)))
}

var smallPowers Mem

// powerOfTen takes exponents below 16.
func powerOfTen(exponents reg.VecVirtual) reg.VecVirtual {
	if smallPowers.Symbol.Name == "" {
		smallPowers = GLOBL("smallPowers", RODATA|NOPTR)
		for i, power := 0, 1; i < 8; i, power = i+1, power*10 {
			DATA(4*i, U32(power))
		}
	}
	large := apply(VPAND, apply(VPCMPGTQ, exponents, quads(7)), quads(1e8-1))
	return apply(VPMULUDQ, apply(VPERMD, exponents, smallPowers), apply(VPADDQ, large, quads(1)))
}

// toFloat takes integers below 2^52, which are the fraction bits of 2^52 plus themselves.
func toFloat(integers reg.VecVirtual) reg.VecVirtual {
	twoTo52 := quads(0x433 << 52)
	return apply(VSUBPD, apply(VPOR, integers, twoTo52), twoTo52)
}
