// Command textmark generates the kernel that finds the bytes that need quoting.
// Its twin is markWords in internal/text.
package main

//go:generate go run . -out ../../../internal/text/mark_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/rugo/rugo/tools/asmgen/emit"
)

func main() {
	ConstraintExpr("!purego")
	TEXT("markAVX2", NOSPLIT, "func(words []uint64, text []byte, special byte) int")
	words, left := Load(Param("words").Base(), GP64()), Load(Param("words").Len(), GP64())
	text := Load(Param("text").Base(), GP64())
	special := emit.Broadcast(Load(Param("special"), GP32()))
	quote, lastControl := emit.EveryByte('"'), emit.EveryByte(' '-1)
	count := GP64()
	XORQ(count, count)

	Label("block")
	marks := emit.BlockMask(func(half int) reg.VecVirtual {
		block, found, other := YMM(), YMM(), YMM()
		VMOVDQU(Mem{Base: text, Disp: 32 * half}, block)
		VPMINUB(block, lastControl, found)
		VPCMPEQB(block, found, found)
		for _, sought := range []reg.VecVirtual{quote, special} {
			VPCMPEQB(block, sought, other)
			VPOR(other, found, found)
		}
		return found
	})
	MOVQ(marks, Mem{Base: words})
	POPCNTQ(marks, marks)
	ADDQ(marks, count)
	ADDQ(Imm(64), text)
	ADDQ(Imm(8), words)
	DECQ(left)
	JNZ(LabelRef("block"))

	VZEROUPPER()
	Store(count, ReturnIndex(0))
	RET()
	Generate()
}
