// Command cells generates the kernels that convert numbers and dates of text,
// four cells at a time. Their twins are the loops of internal/text/infer's fastPath.
//
// A kernel returns how many cells it took, and stops before a group of four that
// has any which it cannot vouch for. With no place for results, it only checks.
package main

//go:generate go run . -out ../../../internal/text/infer/vector_amd64.s

import (
	"encoding/binary"
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	numbers("integersAVX2", false)
	numbers("floatsAVX2", true)
	moments("datesAVX2", false)
	moments("timestampsAVX2", true)
	Generate()
}

// apply emits a three-operand instruction, and returns its result. The operands
// are in the order of Intel's manuals, so that apply(VPSUBQ, a, b) is a-b.
func apply[Instruction func(...Op) | func(a, b, c Op)](instruction Instruction, a, b Op) reg.VecVirtual {
	result := YMM()
	switch emit := any(instruction).(type) {
	case func(...Op):
		emit(b, a, result)
	case func(a, b, c Op):
		emit(b, a, result)
	}
	return result
}

var constants = map[[2]uint64]Mem{}

// halves is a constant whose 128-bit halves are both low, high.
func halves(low, high uint64) Mem {
	key := [2]uint64{low, high}
	if _, ok := constants[key]; !ok {
		constants[key] = GLOBL(fmt.Sprint("constant", len(constants)), RODATA|NOPTR)
		for i := range 4 {
			DATA(8*i, U64(key[i%2]))
		}
	}
	return constants[key]
}

func quads(value int64) Mem { return halves(uint64(value), uint64(value)) }
func each(b byte) Mem       { return quads(int64(uint64(b) * 0x0101010101010101)) }

// words repeats four 16-bit values.
func words(a, b, c, d uint64) uint64 { return a | b<<16 | c<<32 | d<<48 }

// table has 16 bytes, given by their index.
func table(at func(i int) int) Mem {
	var bytes [16]byte
	for i := range bytes {
		bytes[i] = byte(at(i))
	}
	return halves(binary.LittleEndian.Uint64(bytes[:]), binary.LittleEndian.Uint64(bytes[8:]))
}

// pair holds 16 bytes of each of four cells: the first and third, then the
// second and fourth, so that interleaving the two puts the cells in order.
type pair [2]reg.VecVirtual

func (p pair) each(do func(i int, v reg.VecVirtual) reg.VecVirtual) pair {
	return pair{do(0, p[0]), do(1, p[1])}
}

func (p pair) low() reg.VecVirtual  { return apply(VPUNPCKLQDQ, p[0], p[1]) }
func (p pair) high() reg.VecVirtual { return apply(VPUNPCKHQDQ, p[0], p[1]) }

// spread fills each cell's 16 bytes with the low byte of its 64-bit value.
func spread(values reg.VecVirtual) pair {
	return pair{apply(VPSHUFB, values, each(0)), apply(VPSHUFB, values, each(8))}
}

// loop is the frame that all the kernels share.
type loop struct {
	text, spans, out, shape, row, last reg.Register
	starts                             [4]reg.GPVirtual
	// lengths has each cell's, and empty is all ones for those that are empty.
	lengths, empty reg.VecVirtual
	anyEmpty, bad  reg.VecVirtual
}

func begin(name string) *loop {
	TEXT(name, NOSPLIT, "func(text *byte, size int, spans *uint32, count int, out *byte, shape *byte) (taken int, sawEmpty bool)")
	l := &loop{
		text: Load(Param("text"), GP64()), spans: Load(Param("spans"), GP64()), last: Load(Param("count"), GP64()),
		out: Load(Param("out"), GP64()), shape: Load(Param("shape"), GP64()), row: GP64(), anyEmpty: YMM(),
	}
	size := YMM()
	VMOVQ(Load(Param("size"), GP64()), size.AsX())
	VPBROADCASTQ(size.AsX(), size)
	VPXOR(l.anyEmpty, l.anyEmpty, l.anyEmpty)
	XORQ(l.row, l.row)
	SUBQ(Imm(4), l.last)

	Label("group")
	CMPQ(l.row, l.last)
	JGT(LabelRef("done"))
	spans := YMM()
	VMOVDQU(Mem{Base: l.spans, Index: l.row, Scale: 8}, spans)
	starts := apply(VPAND, spans, quads(1<<32-1))
	l.bad = apply(VPCMPGTQ, starts, size)
	l.stopIfBad()
	l.lengths = apply(VPSUBQ, apply(VPSRLQ, spans, Imm(32)), starts)
	l.empty = apply(VPCMPEQQ, l.lengths, quads(0))
	for i := range l.starts {
		l.starts[i] = GP64()
		MOVL(Mem{Base: l.spans, Index: l.row, Scale: 8, Disp: 8 * i}, l.starts[i].As32())
	}
	return l
}

func (l *loop) load(offset int) pair {
	at := func(cell int) Mem { return Mem{Base: l.text, Index: l.starts[cell], Scale: 1, Disp: offset} }
	return pair{YMM(), YMM()}.each(func(i int, v reg.VecVirtual) reg.VecVirtual {
		VMOVDQU(at(i), v.AsX())
		VINSERTI128(Imm(1), at(i+2), v, v)
		return v
	})
}

// field is the nth 32 bytes of the kernel's shape.
func (l *loop) field(n int) Mem { return Mem{Base: l.shape, Disp: 32 * n} }

// scalar is the nth 8 bytes of the kernel's shape, in every lane.
func (l *loop) scalar(n int) reg.VecVirtual {
	all := YMM()
	VPBROADCASTQ(Mem{Base: l.shape, Disp: 8 * n}, all)
	return all
}

func (l *loop) refuse(flags reg.VecVirtual) { VPOR(flags, l.bad, l.bad) }

func (l *loop) stopIfBad() {
	VPTEST(l.bad, l.bad)
	JNZ(LabelRef("done"))
}

// end stores the results, of so many bytes each, unless none are wanted.
func (l *loop) end(width uint8, results func() reg.Register) {
	l.stopIfBad()
	VPOR(l.empty, l.anyEmpty, l.anyEmpty)
	TESTQ(l.out, l.out)
	JZ(LabelRef("next"))
	VMOVDQU(results(), Mem{Base: l.out, Index: l.row, Scale: width})
	Label("next")
	ADDQ(Imm(4), l.row)
	JMP(LabelRef("group"))

	Label("done")
	Store(l.row, Return("taken"))
	sawEmpty := GP8()
	VPTEST(l.anyEmpty, l.anyEmpty)
	SETNE(sawEmpty)
	Store(sawEmpty, Return("sawEmpty"))
	VZEROUPPER()
	RET()
}

// digitPairs makes a 16-bit number of each two digits.
func digitPairs(digits reg.VecVirtual) reg.VecVirtual {
	return apply(VPMADDUBSW, digits, quads(0x010a010a010a010a))
}
