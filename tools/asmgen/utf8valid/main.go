// Command utf8valid generates the kernel that checks UTF-8, by the method of
// Keiser and Lemire: three nibbles of each pair of neighbouring bytes look up
// the faults that they allow, and a fault that all three allow is present. Its
// twin is validUTF8Words in internal/text.
package main

//go:generate go run . -out ../../../internal/text/utf8_amd64.s

import (
	"encoding/binary"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/rugo/rugo/tools/asmgen/emit"
)

// fault is a pair of bytes, by the ranges of the first's two nibbles and of the
// second's high one. Each fault's index is its bit.
type fault [3]nibbles

type nibbles uint16

func span(first, last int) nibbles { return 1<<(last+1) - 1<<first }

var (
	every, ascii, continuation, lead = span(0, 15), span(0, 7), span(8, 11), span(12, 15)

	faults = [8]fault{
		{lead, every, ascii | lead},                          // cut short
		{ascii, every, continuation},                         // continues nothing
		{span(12, 12), span(0, 1), continuation},             // two bytes, overlong
		{span(14, 14), span(0, 0), span(8, 9)},               // three bytes, overlong
		{span(14, 14), span(13, 13), span(10, 11)},           // surrogate
		{span(15, 15), span(4, 15), span(9, 11)},             // too large
		{span(15, 15), span(0, 0) | span(5, 15), span(8, 8)}, // four bytes, overlong or too large
		{continuation, every, continuation},                  // a fault unless a lead asked for it
	}
)

type kernel struct {
	tables                         [3]reg.VecVirtual
	lowNibble, third, fourth, high reg.VecVirtual
	previous, errors               reg.VecVirtual
}

func main() {
	ConstraintExpr("!purego")
	var tables [3]Mem
	for i, name := range []string{"firstHigh", "firstLow", "secondHigh"} {
		tables[i] = table(name, i)
	}
	TEXT("validUTF8AVX2", NOSPLIT, "func(text []byte) bool")
	text, left := Load(Param("text").Base(), GP64()), Load(Param("text").Len(), GP64())
	k := kernel{
		lowNibble: emit.EveryByte(0x0f), third: emit.EveryByte(0xe0 - 0x80), fourth: emit.EveryByte(0xf0 - 0x80), high: emit.EveryByte(0x80),
		previous: emit.EveryByte(0), errors: emit.EveryByte(0),
	}
	for i := range tables {
		k.tables[i] = YMM()
		VBROADCASTI128(tables[i], k.tables[i])
	}

	Label("block")
	first, second, all, mask := YMM(), YMM(), YMM(), GP32()
	VMOVDQU(Mem{Base: text}, first)
	VMOVDQU(Mem{Base: text, Disp: 32}, second)
	VPOR(first, second, all)
	VPOR(k.previous, all, all)
	VPMOVMSKB(all, mask)
	TESTL(mask, mask)
	JZ(LabelRef("next"))
	k.check(k.previous, first)
	k.check(first, second)
	VMOVDQA(second, k.previous)
	Label("next")
	ADDQ(Imm(64), text)
	SUBQ(Imm(64), left)
	JNZ(LabelRef("block"))

	emit.ReturnWhetherZero(k.errors)
	Generate()
}

func (k *kernel) check(before, block reg.VecVirtual) {
	straddle := YMM()
	VPERM2I128(Imm(0x21), block, before, straddle)
	earlier := func(distance uint64) reg.VecVirtual {
		shifted := YMM()
		VPALIGNR(Imm(16-distance), straddle, block, shifted)
		return shifted
	}
	first, found, other := earlier(1), YMM(), YMM()
	VPSRLW(Imm(4), first, found)
	k.lookUp(0, found)
	k.lookUp(1, first)
	VPAND(first, found, found)
	VPSRLW(Imm(4), block, other)
	k.lookUp(2, other)
	VPAND(other, found, found)

	// A second continuation must stand just where a lead of three or four bytes asks for one.
	asked := earlier(2)
	VPSUBUSB(k.third, asked, asked)
	VPSUBUSB(k.fourth, earlier(3), other)
	VPOR(other, asked, asked)
	VPAND(k.high, asked, asked)
	VPXOR(asked, found, found)
	VPOR(found, k.errors, k.errors)
}

func (k *kernel) lookUp(table int, values reg.VecVirtual) {
	VPAND(k.lowNibble, values, values)
	VPSHUFB(values, k.tables[table], values)
}

func table(name string, place int) Mem {
	var entries [16]byte
	for nibble := range entries {
		for bit, f := range faults {
			entries[nibble] |= byte(f[place]>>nibble&1) << bit
		}
	}
	address := GLOBL(name, RODATA|NOPTR)
	DATA(0, U64(binary.LittleEndian.Uint64(entries[:])))
	DATA(8, U64(binary.LittleEndian.Uint64(entries[8:])))
	return address
}
