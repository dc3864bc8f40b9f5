package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// These repeat the constants and the layouts of package lz.
const (
	shortLength = 64

	sequenceExtra, sequenceCodes, sequenceSize = 0, 8, 16
	// The four bytes at sequenceCodes.
	extraCount, literalCode, matchCode, offsetCode = 0, 1, 2, 3

	fseSteps, fseStates, fseSize = 0, 512, 2056
	// The coders, in the order of their array.
	literalCoder, matchCoder, offsetCoder = 0, 1, 2
	mostExtraBits                         = 56 - 3*9
)

func gather() {
	TEXT("gatherAVX2", NOSPLIT, "func(src *byte, matches *uint32, count int, literals *byte, sequences *uint64, codes *uint64, last *uint32) (added, used int)")
	src, match, literals, sequence, codes := param("src"), param("matches"), param("literals"), param("sequences"), param("codes")
	last, added := param("last"), zero()
	done, previous := load32(at(last, 0)), load32(at(last, 4))
	Label("match")
	start, length := load32(at(match, matchStart)), load32(at(match, matchLength))
	run, either := GP64(), GP64()
	MOVL(start.As32(), run.As32())
	SUBL(done.As32(), run.As32())
	MOVL(run.As32(), either.As32())
	ORL(length.As32(), either.As32())
	CMPL(either.As32(), U8(shortLength))
	JAE(LabelRef("stop"))
	low, high := YMM(), YMM()
	VMOVDQU(indexed(src, done, 1), low)
	VMOVDQU(indexed(src, done, 1).Offset(32), high)
	LEAL(indexed(start, length, 1), done.As32())
	offset := offsetOf(load32(at(match, matchDistance)), previous, run)
	extra, packed := joinCodes(codes, run, length, offset)
	VMOVDQU(low, at(literals, 0))
	VMOVDQU(high, at(literals, 32))
	MOVQ(extra, at(sequence, sequenceExtra))
	MOVL(packed.As32(), at(sequence, sequenceCodes))
	ADDQ(run, literals)
	ADDQ(U8(matchSize), match)
	ADDQ(U8(sequenceSize), sequence)
	INCQ(added)
	CMPQ(added, param("count"))
	JB(LabelRef("match"))

	Label("stop")
	last = param("last")
	MOVL(done.As32(), at(last, 0))
	MOVL(previous.As32(), at(last, 4))
	SUBQ(param("literals"), literals)
	Store(added, Return("added"))
	Store(literals, Return("used"))
	VZEROUPPER()
	RET()
}

// offsetOf also makes the distance the previous one.
func offsetOf(distance, previous, run reg.GPVirtual) reg.GPVirtual {
	one := GP32()
	CMPL(run.As32(), U8(1))
	SBBL(one, one)
	XORL(distance.As32(), previous.As32())
	ORL(one, previous.As32())
	MOVL(U32(1), one)
	MOVL(distance.As32(), previous.As32())
	LEAL(at(distance, 3), distance.As32())
	CMOVLEQ(one, distance.As32())
	return distance
}

// joinCodes relies on shifts taking their count from the low bits of a register.
func joinCodes(codes, run, length, offset reg.GPVirtual) (extra, packed reg.GPVirtual) {
	packed = GP64()
	LZCNTL(offset.As32(), packed.As32())
	XORL(U8(31), packed.As32())
	BZHIL(packed.As32(), offset.As32(), offset.As32())
	IMUL3L(U32(1<<(8*offsetCode)|1<<(8*extraCount)), packed.As32(), packed.As32())
	for _, from := range []Mem{indexed(codes, length, 8).Offset(8 * shortLength), indexed(codes, run, 8)} {
		code := GP64()
		MOVQ(from, code)
		SHLXQ(code, offset, offset)
		ADDL(code.As32(), packed.As32())
		SHRQ(U8(32), code)
		ORQ(code, offset)
	}
	return offset, packed
}

type bitWriter struct{ pending, count, at reg.GPVirtual }

func (w bitWriter) add(value, count reg.GPVirtual) {
	SHLXQ(w.count, value, value)
	ORQ(value, w.pending)
	ADDL(count.As32(), w.count.As32())
}

func (w bitWriter) flush() {
	whole := GP64()
	MOVQ(w.pending, at(w.at, 0))
	MOVL(w.count.As32(), whole.As32())
	ANDL(U8(56), whole.As32())
	ANDL(U8(7), w.count.As32())
	SHRXQ(whole, w.pending, w.pending)
	SHRL(U8(3), whole.As32())
	ADDQ(whole, w.at)
}

// code takes a coding as its pending bits, their count, its place and three states.
func code() {
	TEXT("codeAVX2", NOSPLIT, "func(coding *uint64, out *byte, first, last *uint64, coders *uint32)")
	coding, sequence, coders := param("coding"), param("last"), param("coders")
	var fields [6]reg.GPVirtual
	for i := range fields {
		fields[i] = GP64()
		MOVQ(at(coding, 8*i), fields[i])
	}
	w, states := bitWriter{fields[0], fields[1], fields[2]}, fields[3:]
	ADDQ(param("out"), w.at)
	Label("sequence")
	for _, c := range [][2]int{{offsetCoder, offsetCode}, {matchCoder, matchCode}, {literalCoder, literalCode}} {
		nextState(w, at(coders, c[0]*fseSize), states[c[0]], load8(at(sequence, sequenceCodes+c[1])))
	}
	count, extra := load8(at(sequence, sequenceCodes+extraCount)), GP64()
	MOVQ(at(sequence, sequenceExtra), extra)
	CMPL(count.As32(), U8(mostExtraBits))
	JA(LabelRef("crowded"))
	Label("extra")
	w.add(extra, count)
	w.flush()
	SUBQ(U8(sequenceSize), sequence)
	CMPQ(sequence, param("first"))
	JAE(LabelRef("sequence"))
	SUBQ(param("out"), w.at)
	coding = param("coding")
	for i, field := range fields {
		MOVQ(field, at(coding, 8*i))
	}
	RET()
	Label("crowded")
	w.flush()
	JMP(LabelRef("extra"))
}

func nextState(w bitWriter, coder Mem, state, symbol reg.GPVirtual) {
	step := coder.Offset(fseSteps).Idx(symbol, 8)
	count, value := load32(step), GP64()
	ADDL(state.As32(), count.As32())
	SHRL(U8(16), count.As32())
	BZHIL(count.As32(), state.As32(), value.As32())
	SHRXL(count.As32(), state.As32(), state.As32())
	ADDL(step.Offset(4), state.As32())
	MOVWLZX(coder.Offset(fseStates).Idx(state, 2), state.As32())
	w.add(value, count)
}
