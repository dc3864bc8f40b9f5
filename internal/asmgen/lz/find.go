package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat the constants and the layouts of package lz.
const (
	window         = 1 << 20
	headMultiplier = 0x9e3779b1
	tailMultiplier = 0x85ebca77
	tailOffset     = 2
	shortestMatch  = 4
	stretches      = 8

	stretchAt, stretchEnd, stretchCount, stretchSize  = 0, 4, 8, 16
	matchStart, matchLength, matchDistance, matchSize = 0, 4, 8, 12
)

func broadcast(value Op) reg.VecVirtual {
	word, all := GP32(), YMM()
	MOVL(value, word)
	VMOVD(word, all.AsX())
	VPBROADCASTD(all.AsX(), all)
	return all
}

// lanes is a constant of eight 32-bit values.
func lanes(name string, lane func(i int) int) Mem {
	data := GLOBL(name, RODATA|NOPTR)
	for i := range 8 {
		DATA(4*i, U32(lane(i)))
	}
	return data
}

// link makes three passes, of which only the second goes a position at a time.
func link() {
	words := lanes("words", func(i int) int { return 0x03020100 + i*0x01010101 })
	tails := lanes("tails", func(i int) int { return 0x03020100 + (i+tailOffset)*0x01010101 })
	counting := lanes("counting", func(i int) int { return i })
	TEXT("linkAVX2", NOSPLIT, "func(table *uint32, text *byte, from, size, shift uint32, distances *uint32, linked *byte, slots *uint32)")
	size, distances, slots := GP64(), param("distances"), param("slots")
	Load(Param("size"), size.As32())
	from := broadcast(Load(Param("from"), GP32()))
	hashPositions(words, tails, counting, from, size, distances, slots)
	swapSlots(size, distances, slots)
	subtractSlots(from, size, distances, slots)
	VZEROUPPER()
	RET()
}

// hashPositions leaves each position's entry in distances, and its index in slots.
func hashPositions(words, tails, counting Mem, from reg.VecVirtual, size, distances, slots reg.Register) {
	text, i, shift := param("text"), zero(), broadcast(Load(Param("shift"), GP32()))
	headBy, tailBy, eight := broadcast(U32(headMultiplier)), broadcast(U32(tailMultiplier)), broadcast(U32(8))
	positions, bytes, head, tail := YMM(), YMM(), YMM(), YMM()
	VPADDD(counting, from, positions)
	Label("hash")
	VBROADCASTI128(indexed(text, i, 1), bytes)
	VPSHUFB(words, bytes, head)
	VPSHUFB(tails, bytes, tail)
	VPMULLD(headBy, head, head)
	VPMULLD(tailBy, tail, tail)
	VPADDD(head, tail, tail)
	VPSRLVD(shift, tail, tail)
	VPADDD(positions, head, head)
	VMOVDQU(tail, indexed(slots, i, 4))
	VMOVDQU(head, indexed(distances, i, 4))
	VPADDD(eight, positions, positions)
	ADDQ(U8(8), i)
	CMPQ(i, size)
	JB(LabelRef("hash"))
}

// swapSlots puts each entry in the table, and what was there in place of its index.
func swapSlots(size, entries, slots reg.Register) {
	table, i := param("table"), zero()
	Label("swap")
	var indexes [8]reg.GPVirtual
	for k := range indexes {
		indexes[k] = load32(indexed(slots, i, 4).Offset(4 * k))
	}
	for k, index := range indexes {
		entry, old := load32(indexed(entries, i, 4).Offset(4*k)), load32(indexed(table, index, 4))
		MOVL(entry.As32(), indexed(table, index, 4))
		MOVL(old.As32(), indexed(slots, i, 4).Offset(4*k))
	}
	ADDQ(U8(8), i)
	CMPQ(i, size)
	JB(LabelRef("swap"))
}

func subtractSlots(reach reg.VecVirtual, size, distances, slots reg.Register) {
	linked, i, mask := param("linked"), zero(), GP32()
	farthest, eight, none := broadcast(U32(window)), broadcast(U32(8)), YMM()
	VPXOR(none, none, none)
	distance, within, positive := YMM(), YMM(), YMM()
	Label("subtract")
	VMOVDQU(indexed(distances, i, 4), distance)
	VPSUBD(indexed(slots, i, 4), distance, distance)
	VMOVDQU(distance, indexed(distances, i, 4))
	VPMINUD(farthest, reach, reach)
	VPCMPGTD(reach, distance, within)
	VPCMPGTD(none, distance, positive)
	VPANDN(positive, within, within)
	VMOVMSKPS(within, mask)
	MOVB(mask.As8(), at(linked, 0))
	INCQ(linked)
	VPADDD(eight, reach, reach)
	ADDQ(U8(8), i)
	CMPQ(i, size)
	JB(LabelRef("subtract"))
}

func follow() {
	TEXT("followAVX2", NOSPLIT, "func(all *uint32, text *byte, from uint64, distances *uint32, linked *byte, matches *uint32)")
	text, distances, linked, matches := param("text"), param("distances"), param("linked"), param("matches")
	stretch, ended := GP64(), GP64()
	Label("round")
	Load(Param("all"), stretch)
	XORL(ended.As32(), ended.As32())
	for i := range stretches {
		f := follower{name: string(rune('a' + i)), stretch: at(stretch, i*stretchSize), text: text, distances: distances, linked: linked, matches: matches, ended: ended}
		defer f.step()()
	}
	CMPL(ended.As32(), U8(stretches))
	JB(LabelRef("round"))
	VZEROUPPER()
	RET()
}

type follower struct {
	name                                    string
	stretch                                 Mem
	text, distances, linked, matches, ended reg.GPVirtual
}

// step takes one stretch a match further. It returns the maker of its rare paths,
// which belong after the loop.
func (f follower) step() func() {
	position, room, count := load32(f.stretch.Offset(stretchAt)), load32(f.stretch.Offset(stretchEnd)), load32(f.stretch.Offset(stretchCount))
	slot, ahead, shift := GP64(), GP64(), GP64()
	LEAQ(indexed(count, count, 2), slot)
	CMPL(position.As32(), room.As32())
	JAE(LabelRef("ended_" + f.name))
	MOVL(position.As32(), ahead.As32())
	MOVL(position.As32(), shift.As32())
	SHRL(U8(3), ahead.As32())
	ANDL(U8(7), shift.As32())
	SHRXQ(shift, indexed(f.linked, ahead, 1), ahead)
	TZCNTQ(ahead, ahead)
	JC(LabelRef("unlinked_" + f.name))
	ADDL(ahead.As32(), position.As32())
	SUBL(position.As32(), room.As32())
	JBE(LabelRef("moved_" + f.name))

	distance, there, length := load32(indexed(f.distances, position, 4)), GP64(), GP64()
	LEAQ(indexed(f.text, position, 1), there)
	SUBQ(distance, there)
	countSame(indexed(f.text, position, 1), at(there, 0), length)
	JC(LabelRef("long_" + f.name))
	Label("measured_" + f.name)
	CMPL(length.As32(), room.As32())
	CMOVLHI(room.As32(), length.As32())
	start := param("from")
	ADDL(position.As32(), start.As32())
	MOVL(start.As32(), indexed(f.matches, slot, 4).Offset(matchStart))
	MOVL(length.As32(), indexed(f.matches, slot, 4).Offset(matchLength))
	MOVL(distance.As32(), indexed(f.matches, slot, 4).Offset(matchDistance))
	MOVL(U32(1), start.As32())
	CMPL(length.As32(), U8(shortestMatch))
	CMOVLCS(start.As32(), length.As32())
	SBBL(I8(-1), count.As32())
	MOVL(count.As32(), f.stretch.Offset(stretchCount))
	ADDL(length.As32(), position.As32())
	Label("moved_" + f.name)
	MOVL(position.As32(), f.stretch.Offset(stretchAt))
	Label("next_" + f.name)

	return func() {
		Label("ended_" + f.name)
		INCL(f.ended.As32())
		JMP(LabelRef("next_" + f.name))
		Label("unlinked_" + f.name)
		ADDL(U8(56), position.As32())
		JMP(LabelRef("moved_" + f.name))
		Label("long_" + f.name)
		CMPL(length.As32(), room.As32())
		JAE(LabelRef("measured_" + f.name))
		more := GP64()
		LEAQ(indexed(position, length, 1), more)
		countSame(indexed(f.text, more, 1), indexed(there, length, 1), more)
		LEAQ(indexed(length, more, 1), length)
		JC(LabelRef("long_" + f.name))
		JMP(LabelRef("measured_" + f.name))
	}
}

// countSame counts equal bytes up to 32, and sets the carry flag if all are.
func countSame(here, there Mem, count reg.GPVirtual) {
	same := YMM()
	VMOVDQU(here, same)
	VPCMPEQB(there, same, same)
	VPMOVMSKB(same, count.As32())
	NOTL(count.As32())
	TZCNTL(count.As32(), count.As32())
}
