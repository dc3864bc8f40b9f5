// Command textjoin generates the kernel that joins columns of text into rows.
// Its twin is joinWords in internal/text.
package main

//go:generate go run . -out ../../../internal/text/join_amd64.s

import (
	"fmt"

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
	usualField        = 104
	partSize          = 112
)

func main() {
	ConstraintExpr("!purego")
	TEXT("joinAVX2", NOSPLIT, "func(dst []byte, offsets []uint32, parts []byte, suffix []byte)")
	at := Load(Param("dst").Base(), GP64())
	offsets := Load(Param("offsets").Base(), GP64())
	lastPart := Load(Param("parts").Len(), GP64())
	DECQ(lastPart)
	IMUL3Q(U32(partSize), lastPart, lastPart)
	ADDQ(Load(Param("parts").Base(), GP64()), lastPart)
	row := GP64()
	XORQ(row, row)
	MOVL(U32(0), Mem{Base: offsets})

	Label("row")
	part := Load(Param("parts").Base(), GP64())
	// Where loads may not pass stores, each waits for the address of the last. So a part's
	// lengths are loaded before the part ahead of it is stored.
	this := loadCell(part, 0, row)
	CMPQ(part, lastPart)
	JAE(LabelRef("last"))
	Label("part")
	next := loadCell(part, partSize, row)
	outOfTheWay := this.store("inner", part, at)
	MOVQ(next.source, this.source)
	MOVQ(next.length, this.length)
	MOVQ(next.prefixLength, this.prefixLength)
	ADDQ(Imm(partSize), part)
	CMPQ(part, lastPart)
	JB(LabelRef("part"))
	Label("last")
	outOfTheWay = append(outOfTheWay, this.store("last", part, at)...)

	suffix, length := Load(Param("suffix").Base(), GP64()), Load(Param("suffix").Len(), GP64())
	outOfTheWay = append(outOfTheWay, copyOver("suffix", at, suffix, length, length, 1, 16))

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

	for _, emit := range outOfTheWay {
		emit()
	}
	Generate()
}

type cell struct{ source, length, prefixLength reg.GPVirtual }

func loadCell(part reg.Register, offset int, row reg.Register) cell {
	c, fields := cell{GP64(), GP64(), GP64()}, Mem{Base: part, Disp: offset}
	MOVQ(fields.Offset(prefixLengthField), c.prefixLength)
	MOVQ(fields.Offset(startsField), c.source)
	MOVQ(fields.Offset(endsField), c.length)
	MOVL(Mem{Base: c.source, Index: row, Scale: 4}, c.source.As32())
	MOVL(Mem{Base: c.length, Index: row, Scale: 4}, c.length.As32())
	SUBQ(c.source, c.length)
	ADDQ(fields.Offset(bytesField), c.source)
	return c
}

// store copies a part's prefix and its cell, and returns what copyOver does.
func (c cell) store(name string, part, at reg.Register) []func() {
	prefix := GP64()
	MOVQ(Mem{Base: part, Disp: prefixField}, prefix)
	return []func(){
		copyOver(name+"_prefix", at, prefix, c.prefixLength, c.prefixLength, 1, 16),
		copyOver(name+"_cell", at, c.source, c.length, Mem{Base: part, Disp: usualField}, 8, 16, 32),
	}
}

// copyOver copies the least of some widths that holds the usual length, and advances at. A narrow
// store seldom crosses a boundary of 32 bytes, which takes some processors five times as long.
// It returns the code for what is longer, to be placed out of the way.
func copyOver(name string, at, source, length reg.Register, usual Op, widths ...int) func() {
	for i, width := range widths {
		isLast, wider := i == len(widths)-1, fmt.Sprint(name, "_over_", width)
		if !isLast {
			CMPQ(usual, Imm(uint64(width)))
			JA(LabelRef(wider))
		}
		move(width, Mem{Base: source}, Mem{Base: at})
		CMPQ(length, Imm(uint64(width)))
		if isLast {
			JA(LabelRef(name + "_long"))
		} else {
			JBE(LabelRef(name + "_done"))
			Label(wider)
		}
	}
	Label(name + "_done")
	ADDQ(length, at)
	return func() {
		Label(name + "_long")
		done := GP64()
		MOVQ(U32(widths[len(widths)-1]), done)
		Label(name + "_more")
		for _, half := range []int{0, 32} {
			move(32, Mem{Base: source, Index: done, Scale: 1, Disp: half}, Mem{Base: at, Index: done, Scale: 1, Disp: half})
		}
		ADDQ(Imm(64), done)
		CMPQ(done, length)
		JB(LabelRef(name + "_more"))
		JMP(LabelRef(name + "_done"))
	}
}

func move(width int, from, to Mem) {
	switch width {
	case 1:
		moved := GP32()
		MOVBLZX(from, moved)
		MOVB(moved.As8(), to)
	case 8:
		moved := GP64()
		MOVQ(from, moved)
		MOVQ(moved, to)
	default:
		moved := YMM()
		if width == 16 {
			moved = XMM()
		}
		VMOVDQU(from, moved)
		VMOVDQU(moved, to)
	}
}
