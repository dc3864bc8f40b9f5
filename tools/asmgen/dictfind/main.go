// Command dictfind generates the kernel that looks short strings up in a dictionary. Its twin,
// findShortWords in internal/encoding/dict, needs more registers than the compiler finds.
package main

//go:generate go run . -out ../../../internal/encoding/dict/find_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These are as in internal/encoding/dict.
const (
	longestShort = 15
	keyShift     = 4
	multiplier   = 0x9e3779b97f4a7c15
)

func main() {
	ConstraintExpr("!purego")
	TEXT("findShortAMD64", NOSPLIT,
		"func(indexes *uint32, offsets *int32, count int, data *byte, lastStart int, slots *uint32, mask, seed uint64, keys, keyMasks *uint64) int")
	indexes, offsets, data := Load(Param("indexes"), GP64()), Load(Param("offsets"), GP64()), Load(Param("data"), GP64())
	slots, keys, keyMasks := Load(Param("slots"), GP64()), Load(Param("keys"), GP64()), Load(Param("keyMasks"), GP64())
	row, start, length := GP64(), GP64(), GP64()
	XORQ(row, row)

	Label("value")
	MOVLQSX(Mem{Base: offsets, Index: row, Scale: 4}, start)
	MOVLQSX(Mem{Base: offsets, Index: row, Scale: 4, Disp: 4}, length)
	SUBQ(start, length)
	CMPQ(length, Imm(longestShort))
	JA(LabelRef("done"))
	CMPQ(start, argument("lastStart"))
	JA(LabelRef("done"))

	low, high := GP64(), GP64()
	SHLQ(Imm(keyShift), length)
	MOVQ(Mem{Base: data, Index: start, Scale: 1}, low)
	MOVQ(Mem{Base: data, Index: start, Scale: 1, Disp: 8}, high)
	ANDQ(Mem{Base: keyMasks, Index: length, Scale: 1}, low)
	ANDQ(Mem{Base: keyMasks, Index: length, Scale: 1, Disp: 8}, high)
	SHLQ(Imm(56-keyShift), length)
	ORQ(length, high)

	at := reg.RAX
	MOVQ(argument("seed"), at)
	MOVQ(U64(multiplier), reg.RDX)
	XORQ(low, at)
	XORQ(high, reg.RDX)
	MULQ(reg.RDX)
	XORQ(reg.RDX, at)

	Label("slot")
	index, place := GP64(), GP64()
	ANDQ(argument("mask"), at)
	MOVL(Mem{Base: slots, Index: at, Scale: 4}, index.As32())
	SUBQ(Imm(1), index)
	JB(LabelRef("done"))
	LEAQ(Mem{Base: index, Index: index, Scale: 1}, place)
	CMPQ(low, Mem{Base: keys, Index: place, Scale: 8})
	JNE(LabelRef("taken"))
	CMPQ(high, Mem{Base: keys, Index: place, Scale: 8, Disp: 8})
	JNE(LabelRef("taken"))
	MOVL(index.As32(), Mem{Base: indexes, Index: row, Scale: 4})
	INCQ(row)
	CMPQ(row, argument("count"))
	JB(LabelRef("value"))

	Label("done")
	Store(row, ReturnIndex(0))
	RET()

	Label("taken")
	INCQ(at)
	JMP(LabelRef("slot"))
	Generate()
}

// argument is used where it lies, which spares a register.
func argument(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}
