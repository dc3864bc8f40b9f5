package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat the constants of package lz.
const (
	longestInTag = 60
	longestCopy  = 64
	tagCopy1     = 1
	tagCopy2     = 2
)

func spell() {
	TEXT("spellAVX2", NOSPLIT, "func(out, src *byte, done uint64, matches *uint32, count int) (spelled, size int)")
	out, src, done, match, spelled := param("out"), param("src"), param("done"), param("matches"), zero()
	Label("match")
	start, length, distance := load32(at(match, matchStart)), load32(at(match, matchLength)), load32(at(match, matchDistance))
	run, tag := GP64(), GP64()
	MOVL(start.As32(), run.As32())
	SUBL(done.As32(), run.As32())
	CMPL(run.As32(), U8(longestInTag))
	JA(LabelRef("stop"))
	CMPL(length.As32(), U8(longestCopy))
	JA(LabelRef("stop"))
	low, high := YMM(), YMM()
	VMOVDQU(indexed(src, done, 1), low)
	VMOVDQU(indexed(src, done, 1).Offset(32), high)
	LEAL(indexed(start, length, 1), done.As32())

	LEAL(at(run, -1), tag.As32())
	SHLL(U8(2), tag.As32())
	MOVB(tag.As8(), at(out, 0))
	VMOVDQU(low, at(out, 1))
	VMOVDQU(high, at(out, 33))
	CMPL(run.As32(), U8(1))
	SBBL(I8(-1), run.As32())
	element, size := copyElement(length, distance)
	MOVQ(element, indexed(out, run, 1))
	ADDL(size.As32(), run.As32())
	ADDQ(run, out)
	ADDQ(U8(matchSize), match)
	INCQ(spelled)
	CMPQ(spelled, param("count"))
	JB(LabelRef("match"))

	Label("stop")
	SUBQ(param("out"), out)
	Store(spelled, Return("spelled"))
	Store(out, Return("size"))
	VZEROUPPER()
	RET()
}

func copyElement(length, distance reg.GPVirtual) (element, size reg.GPVirtual) {
	element, size = GP64(), GP64()
	far, short, top := zero(), GP64(), GP64()
	CMPL(distance.As32(), U32(1<<16))
	SETCC(far.As8())
	LEAL(indexed(far, far, 1).Offset(3), size.As32())
	RORXL(U8(32-8), distance.As32(), short.As32())
	LEAL(indexed(short, length, 4).Offset(tagCopy2-4), element.As32())
	ADDL(far.As32(), element.As32())

	// The short form has the distance's high bits in its tag. Its third byte is not kept.
	SHRL(U8(8), distance.As32())
	SUBL(U8(4), length.As32())
	LEAL(indexed(length, distance, 8), top.As32())
	LEAL(indexed(short, top, 4).Offset(tagCopy1), short.As32())
	ORL(distance.As32(), length.As32())
	MOVL(U32(2), top.As32())
	CMPL(length.As32(), U8(8))
	CMOVLCS(short.As32(), element.As32())
	CMOVLCS(top.As32(), size.As32())
	return element, size
}
