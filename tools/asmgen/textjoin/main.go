// Command textjoin generates the kernel that joins columns of text into rows.
// Its twin is joinWords in internal/text.
package main

//go:generate go run . -out ../../../internal/text/join_amd64.s

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of internal/text's part.
const (
	prefixField       = 0
	prefixLengthField = 8
	startsField       = 24
	endsField         = 48
	bytesField        = 72
	partSize          = 104
)

func main() {
	ConstraintExpr("!purego")
	TEXT("joinAVX2", NOSPLIT, "func(dst []byte, offsets []uint32, parts []byte, suffix []byte)")
	at := Load(Param("dst").Base(), GP64())
	offsets := Load(Param("offsets").Base(), GP64())
	lastPart := Load(Param("parts").Len(), GP64())
	IMUL3Q(U32(partSize), lastPart, lastPart)
	ADDQ(Load(Param("parts").Base(), GP64()), lastPart)
	row := GP64()
	XORQ(row, row)
	MOVL(U32(0), Mem{Base: offsets})

	Label("row")
	part := Load(Param("parts").Base(), GP64())
	Label("part")
	source, length, start := GP64(), GP64(), GP64()
	MOVQ(Mem{Base: part, Disp: prefixField}, source)
	MOVQ(Mem{Base: part, Disp: prefixLengthField}, length)
	longPrefix := copyOver("prefix", XMM(), at, source, length)

	MOVQ(Mem{Base: part, Disp: startsField}, start)
	MOVQ(Mem{Base: part, Disp: endsField}, length)
	MOVL(Mem{Base: start, Index: row, Scale: 4}, source.As32())
	MOVL(Mem{Base: length, Index: row, Scale: 4}, length.As32())
	SUBQ(source, length)
	ADDQ(Mem{Base: part, Disp: bytesField}, source)
	longCell := copyOver("cell", YMM(), at, source, length)
	ADDQ(Imm(partSize), part)
	CMPQ(part, lastPart)
	JB(LabelRef("part"))

	Load(Param("suffix").Base(), source)
	Load(Param("suffix").Len(), length)
	longSuffix := copyOver("suffix", XMM(), at, source, length)

	end := GP64()
	MOVQ(at, end)
	SUBQ(Load(Param("dst").Base(), GP64()), end)
	INCQ(row)
	MOVL(end.As32(), Mem{Base: offsets, Index: row, Scale: 4})
	rows := Load(Param("offsets").Len(), GP64())
	DECQ(rows)
	CMPQ(row, rows)
	JB(LabelRef("row"))
	VZEROUPPER()
	RET()

	longPrefix()
	longCell()
	longSuffix()
	Generate()
}

// copyOver copies a whole vector whatever the length, and advances at. It returns the
// code for what is longer, to be placed out of the way.
func copyOver(name string, first reg.VecVirtual, at, source, length reg.Register) func() {
	VMOVDQU(Mem{Base: source}, first)
	VMOVDQU(first, Mem{Base: at})
	CMPQ(length, Imm(uint64(first.Size())))
	JA(LabelRef(name + "_long"))
	Label(name + "_done")
	ADDQ(length, at)
	return func() {
		Label(name + "_long")
		done := GP64()
		MOVQ(U32(first.Size()), done)
		Label(name + "_more")
		for _, half := range []int{0, 32} {
			block := YMM()
			VMOVDQU(Mem{Base: source, Index: done, Scale: 1, Disp: half}, block)
			VMOVDQU(block, Mem{Base: at, Index: done, Scale: 1, Disp: half})
		}
		ADDQ(Imm(64), done)
		CMPQ(done, length)
		JB(LabelRef(name + "_more"))
		JMP(LabelRef(name + "_done"))
	}
}
