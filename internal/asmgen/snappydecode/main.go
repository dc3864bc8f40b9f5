// Command snappydecode generates the kernel that decodes the bulk of a Snappy block.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

//go:generate go run . -out ../../../core/codec/snappy_amd64.s

// The kernel runs only while both buffers have this much left, so it checks
// neither end: an element takes at most 64 bytes, and is copied in whole vectors.
const margin = 128

// rare is the length in the table for elements that the kernel leaves alone.
const rare = 255

// table has four bytes for each tag: the length, the high byte of the offset, and
// a mask for the two bytes after the tag.
func table() Mem {
	tags := GLOBL("snappyTags", RODATA|NOPTR)
	for tag := range 256 {
		length, high, mask := tag>>2+1, 0, 0
		switch kind := tag & 3; {
		case kind == 3 || kind == 0 && length > 60:
			length = rare
		case kind == 1:
			length, high, mask = tag>>2&7+4, tag>>5, 0xff
		case kind == 2:
			mask = 0xffff
		}
		DATA(4*tag, U32(length|high<<8|mask<<16))
	}
	return tags
}

func main() {
	ConstraintExpr("!purego")
	tagTable := table()

	TEXT("snappyElementsAVX2", NOSPLIT, "func(dst, src []byte, d, s int) (dEnd, sEnd int)")
	dstBase, srcBase := Load(Param("dst").Base(), GP64()), Load(Param("src").Base(), GP64())
	dstLimit, srcLimit := Load(Param("dst").Len(), GP64()), Load(Param("src").Len(), GP64())
	out, in := Load(Param("d"), GP64()), Load(Param("s"), GP64())
	LEAQ(Mem{Base: dstBase, Index: dstLimit, Scale: 1, Disp: -margin}, dstLimit)
	LEAQ(Mem{Base: srcBase, Index: srcLimit, Scale: 1, Disp: -margin}, srcLimit)
	ADDQ(dstBase, out)
	ADDQ(srcBase, in)
	tags := GP64()
	LEAQ(tagTable, tags)
	tag, length, offset, from, kind, spare := GP64(), GP64(), GP64(), GP64(), GP64(), GP64()
	MOVBLZX(Mem{Base: in}, tag.As32())

	Label("element")
	CMPQ(in, srcLimit)
	JAE(LabelRef("done"))
	CMPQ(out, dstLimit)
	JAE(LabelRef("done"))
	entry := Mem{Base: tags, Index: tag, Scale: 4}
	MOVBLZX(entry, length.As32())
	MOVWLZX(entry.Offset(2), offset.As32())
	ANDL(Mem{Base: in, Disp: 1}, offset.As32())
	MOVWLZX(entry, spare.As32())
	XORL(length.As32(), spare.As32())
	ORL(spare.As32(), offset.As32())
	MOVQ(out, from)
	SUBQ(offset, from)
	CMPQ(from, dstBase)
	JLT(LabelRef("done"))

	Comment("Literals and copies take one path, as no predictor can tell which comes next.")
	MOVL(tag.As32(), kind.As32())
	SHRL(Imm(2), tag.As32())
	LEAQ(Mem{Base: in, Disp: 1}, spare)
	ANDL(Imm(3), kind.As32())
	CMOVQEQ(spare, from)
	CMOVLEQ(length.As32(), offset.As32())
	CMPL(length.As32(), Imm(32))
	JA(LabelRef("long"))
	CMPL(offset.As32(), length.As32())
	JB(LabelRef("long"))
	move(from, out, 1)

	Label("advance")
	Comment("Load both candidates for the next tag, to keep the choice off the critical path.")
	ADDQ(length, out)
	afterLiteral, afterCopy := Mem{Base: in, Index: tag, Scale: 1, Disp: 2}, Mem{Base: in, Index: kind, Scale: 1, Disp: 1}
	LEAQ(afterLiteral, spare)
	MOVBLZX(afterLiteral, tag.As32())
	MOVBLZX(afterCopy, offset.As32())
	LEAQ(afterCopy, in)
	TESTL(kind.As32(), kind.As32())
	CMOVLNE(offset.As32(), tag.As32())
	CMOVQEQ(spare, in)
	JMP(LabelRef("element"))

	Label("long")
	CMPL(length.As32(), U32(rare))
	JEQ(LabelRef("done"))
	TESTL(offset.As32(), offset.As32())
	JZ(LabelRef("done"))
	Comment("A copy that overlaps itself repeats a pattern, which each move doubles.")
	Label("pattern")
	move(from, out, 2)
	CMPL(offset.As32(), length.As32())
	JAE(LabelRef("advance"))
	ADDQ(offset, out)
	SUBL(offset.As32(), length.As32())
	ADDL(offset.As32(), offset.As32())
	JMP(LabelRef("pattern"))

	Label("done")
	VZEROUPPER()
	SUBQ(dstBase, out)
	SUBQ(Load(Param("src").Base(), spare), in)
	Store(out, Return("dEnd"))
	Store(in, Return("sEnd"))
	RET()
	Generate()
}

// move loads every vector before it stores one.
func move(from, to reg.Register, vectors int) {
	loaded := make([]reg.VecVirtual, vectors)
	for i := range loaded {
		loaded[i] = YMM()
		VMOVDQU(Mem{Base: from, Disp: 32 * i}, loaded[i])
	}
	for i, vector := range loaded {
		VMOVDQU(vector, Mem{Base: to, Disp: 32 * i})
	}
}
