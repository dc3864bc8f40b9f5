package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// number takes one of up to 15 bytes, which has no exponent. It falls through
// if it has stored the number.
func (r run) number(first reg.Register, zero, nine reg.VecVirtual) {
	negative := GP64()
	XORL(negative.As32(), negative.As32())
	CMPL(first, Imm('-'))
	SETEQ(negative.As8())

	// The next member waits for the end of this one, so finding that does not wait for the sign.
	digits, areDigits, others := XMM(), XMM(), GP64()
	VMOVDQU(Mem{Base: r.at}, digits)
	VPSUBB(zero.AsX(), digits, digits)
	VPMINUB(nine.AsX(), digits, areDigits)
	VPCMPEQB(areDigits, digits, areDigits)
	VPMOVMSKB(areDigits, others.As32())
	VPAND(areDigits, digits, digits)
	ORL(negative.As32(), others.As32())
	NOTL(others.As32())
	whole, end, scale := GP64(), GP64(), GP64()
	TZCNTL(others.As32(), whole.As32())
	r.needWholeCovered(whole, negative)

	// The shuffle moves the digits to the end of the vector, and closes the gap of a point.
	shuffle, tables := XMM(), others
	MOVQ(whole, end)
	XORL(scale.As32(), scale.As32())
	VPXOR(shuffle, shuffle, shuffle)
	CMPB(Mem{Base: r.at, Index: whole, Scale: 1}, Imm('.'))
	JNE(LabelRef("measured"))
	BLSRL(others.As32(), others.As32())
	TZCNTL(others.As32(), end.As32())
	LEAQ(Mem{Base: end, Disp: -1}, scale)
	SUBQ(whole, scale)
	JZ(stop)
	LEAQ(bytesOf("beforePoint", func(i int) int { return min(i/16-1, 0) }), tables)
	VMOVDQU(Mem{Base: tables, Index: scale, Scale: 1}, shuffle)
	Label("measured")
	CMPQ(end, Imm(16))
	JAE(stop)
	CMPB(scale.As8(), Mem{Base: r.field, Disp: nodeScaleBound})
	JAE(stop)
	LEAQ(bytesOf("toEnd", func(i int) int { return i - 16 }), tables)
	VPADDB(Mem{Base: tables, Index: end, Scale: 1}, shuffle, shuffle)
	VPSHUFB(shuffle, digits, digits)
	ADDQ(end, r.at)
	next := GP32()
	MOVBLZX(Mem{Base: r.at}, next)
	ORL(Imm(0x20), next)
	CMPL(next, Imm('e'))
	JEQ(stop)

	value := valueOf(digits)
	CMPQ(value, negative)
	JB(stop) // It is minus zero.
	NEGQ(negative)
	XORQ(negative, value)
	SUBQ(negative, value)
	r.storeNumber(value, scale)
}

// needWholeCovered stops at no digit, a leading zero, or more digits than the node has seen,
// of which a lone zero is none.
func (r run) needWholeCovered(whole, negative reg.GPVirtual) {
	isZero, count := GP64(), GP64()
	MOVQ(whole, count)
	SUBQ(negative, count)
	JZ(stop)
	XORL(isZero.As32(), isZero.As32())
	CMPB(Mem{Base: r.at, Index: negative, Scale: 1}, Imm('0'))
	SETEQ(isZero.As8())
	SUBQ(isZero, count)
	NEGQ(isZero)
	TESTQ(isZero, count)
	JNZ(stop)
	CMPB(count.As8(), Mem{Base: r.field, Disp: nodeWholeBound})
	JAE(stop)
}

// valueOf joins sixteen digits.
func valueOf(digits reg.VecVirtual) reg.GPVirtual {
	VPMADDUBSW(repeated("tens", 10|1<<8|10<<16|1<<24), digits, digits)
	VPMADDWD(repeated("hundreds", 100|1<<16), digits, digits)
	VPACKUSDW(digits, digits, digits)
	VPMADDWD(repeated("myriads", 10000|1<<16), digits, digits)
	low, value := GP64(), GP64()
	VMOVQ(digits, low)
	MOVL(low.As32(), value.As32())
	SHRQ(Imm(32), low)
	IMUL3Q(U32(1e8), value, value)
	ADDQ(low, value)
	return value
}

func (r run) storeNumber(value, scale reg.GPVirtual) {
	r.compareForm(asFloat)
	JEQ(LabelRef("float"))
	r.compareForm(asInt)
	JB(LabelRef("taken"))
	JA(stop)
	TESTQ(scale, scale)
	JNZ(stop)
	JMP(LabelRef("push_number"))

	// Both the digits and the power of ten are exact, so one division rounds right.
	Label("float")
	powers := GLOBL("powers", RODATA|NOPTR)
	for i := range 16 {
		DATA(8*i, U64(math.Float64bits(math.Pow10(i))))
	}
	float, table := XMM(), GP64()
	VPXOR(float, float, float)
	VCVTSI2SDQ(value, float, float)
	LEAQ(powers, table)
	VDIVSD(Mem{Base: table, Index: scale, Scale: 8}, float, float)
	VMOVQ(float, value)

	Label("push_number")
	push(r.storeAtRow(), storeWords, value)
}

// bytesOf is a table of 32 bytes, of which a load takes 16 from some offset.
func bytesOf(name string, at func(i int) int) Mem {
	table := GLOBL(name, RODATA|NOPTR)
	for i := range 32 {
		DATA(i, U8(at(i)))
	}
	return table
}

func repeated(name string, value uint32) Mem {
	vector := GLOBL(name, RODATA|NOPTR)
	for i := range 4 {
		DATA(4*i, U32(value))
	}
	return vector
}
