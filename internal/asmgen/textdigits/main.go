// Command textdigits generates the kernels that write integers, floats and dates
// four at a time, one in each 64-bit lane. Their twins in core/text, which have
// the same names but for "Words", explain the methods. Each takes a number of
// values that is a positive multiple of four.
package main

//go:generate go run . -out ../../../core/text/digits_amd64.s

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	smallIntegers()
	shortFloats()
	plainDates()
	emitConstants()
	Generate()
}

func smallIntegers() {
	TEXT("smallIntegersAVX2", NOSPLIT, "func(slots []byte, starts, ends []uint32, values []uint64) bool")
	l := beginLoop(8, 8)
	values := load(Mem{Base: l.values})
	VPOR(apply(VPSRLQ, Imm(26), values), l.faults, l.faults)
	digits := spread8(values)
	VMOVDQU(apply(VPOR, each(zeros), digits), Mem{Base: l.slots})
	l.storeSpans(count(padding(digits)), load(each(8)))
	l.end()
}

func shortFloats() {
	const lessThan, equal, atLeast, nearest, down = 0x11, 0x00, 0x1d, 8, 9
	float := func(value float64) Mem { return each(math.Float64bits(value)) }
	compare := func(left reg.VecVirtual, relation uint64, right Op) reg.VecVirtual {
		holds := YMM()
		VCMPPD(Imm(relation), right, left, holds)
		return holds
	}
	// Adding 2^52 leaves a small whole number in the low bits.
	integer := func(whole reg.VecVirtual) reg.VecVirtual {
		return apply(VPXOR, float(1<<52), apply(VADDPD, float(1<<52), whole))
	}

	TEXT("shortFloatsAVX2", NOSPLIT, "func(slots []byte, starts, ends []uint32, values []float64) bool")
	l := beginLoop(8, 16)
	values := load(Mem{Base: l.values})
	magnitude := apply(VPAND, each(math.MaxInt64), values)
	scaled, whole := YMM(), YMM()
	VROUNDPD(Imm(nearest), apply(VMULPD, float(1e7), magnitude), scaled)
	VROUNDPD(Imm(down), magnitude, whole)
	short := apply(VPOR, compare(scaled, atLeast, float(100)), compare(scaled, equal, float(0)))
	VPAND(compare(scaled, lessThan, float(1e14)), short, short)
	VPAND(compare(apply(VDIVPD, float(1e7), scaled), equal, magnitude), short, short)
	VPOR(apply(VPANDN, each(1), short), l.faults, l.faults)

	before := spread8(integer(whole))
	after := spread8(integer(apply(VSUBPD, apply(VMULPD, float(1e7), whole), scaled)))
	pad := padding(before)
	start := apply(VPSUBQ, apply(VPSRLQ, Imm(63), values), count(pad))
	unused := padding(apply(VPSHUFB, reversed(), apply(VPOR, each(1<<8), after)))
	l.storeSpansWhere(short, start, apply(VPSUBQ, count(unused), load(each(16))))

	// The padding becomes minus signs, and the zero before the fraction the point.
	before = apply(VPSUBB, apply(VPMULLW, each(quarters*('0'-'-')), pad), apply(VPOR, each(zeros), before))
	after = apply(VPOR, each(zeros&^0xff|'.'), after)
	l.storePairs(before, after)
	l.end()
}

func plainDates() {
	const firstPlainDay, plainDays, epochDay, daysPerEra = -719_528, 3_652_425, 719_468, 146_097
	times := func(value reg.VecVirtual, factor uint64) reg.VecVirtual { return apply(VPMULUDQ, each(factor), value) }
	plus := func(value reg.VecVirtual, amount int64) reg.VecVirtual {
		return apply(VPADDQ, each(uint64(amount)), value)
	}
	shifted := func(value reg.VecVirtual, bits uint64) reg.VecVirtual { return apply(VPSRLQ, Imm(bits), value) }

	TEXT("plainDatesAVX2", NOSPLIT, "func(slots []byte, starts, ends []uint32, values []int32, margin uint32) bool")
	margin := YMM()
	VMOVD(Load(Param("margin"), GP32()), margin.AsX())
	VPBROADCASTQ(margin.AsX(), margin)
	end := apply(VPSUBQ, margin, load(each(uint64(len(`"2024-01-31"`)))))
	l := beginLoop(4, 16)
	l.storeSpans(margin, end)
	days := YMM()
	VPMOVSXDQ(Mem{Base: l.values}, days)
	outside := apply(VPOR, plus(days, -firstPlainDay), apply(VPSUBQ, days, load(each(firstPlainDay+plainDays-1))))
	VPOR(shifted(outside, 63), l.faults, l.faults)

	quarters := plus(apply(VPSLLQ, Imm(2), days), 4*(epochDay+daysPerEra)+3)
	century := shifted(times(quarters, 15051803), 41)
	inCentury := apply(VPOR, each(3), apply(VPSUBQ, times(century, daysPerEra), quarters))
	year := shifted(times(inCentury, 2939745), 32)
	dayOfYear := shifted(apply(VPSUBQ, times(year, 1461), inCentury), 2)
	monthAndDay := plus(times(dayOfYear, 2141), 197913)
	nextYear := apply(VPCMPGTQ, each(305), dayOfYear)
	year = plus(apply(VPSUBQ, nextYear, apply(VPADDQ, times(century, 100), year)), -400)
	month := apply(VPSUBQ, apply(VPAND, each(12), nextYear), shifted(monthAndDay, 16))
	day := plus(shifted(times(apply(VPAND, each(0xffff), monthAndDay), 31345), 26), 1)
	digits := spreadQuads(apply(VPOR, year, apply(VPSLLQ, Imm(32), apply(VPADDQ, times(month, 100), day))))

	head := apply(VPOR, apply(VPSLLQ, Imm(8), apply(VPAND, each(math.MaxUint32), digits)), apply(VPSLLQ, Imm(48), shifted(digits, 32)))
	tail := apply(VPSLLQ, Imm(8), shifted(digits, 48))
	l.storePairs(apply(VPOR, text(`"0000-00`), head), apply(VPOR, text(`-00"    `), tail))
	l.end()
}

// loop is the frame that the kernels share. They return whether faults stayed zero.
type loop struct {
	values, slots, starts, ends, left reg.Register
	valueWidth, slotWidth             uint64
	// places has the offset of each lane's slot.
	places, faults reg.VecVirtual
}

func beginLoop(valueWidth, slotWidth uint64) *loop {
	base := func(name string) reg.Register { return Load(Param(name).Base(), GP64()) }
	l := &loop{
		values: base("values"), slots: base("slots"), starts: base("starts"), ends: base("ends"), left: Load(Param("values").Len(), GP64()),
		valueWidth: valueWidth, slotWidth: slotWidth,
		places: load(constant([4]uint64{0, slotWidth, 2 * slotWidth, 3 * slotWidth})), faults: load(each(0)),
	}
	Label("loop")
	// A column's next block of rows is too far off in time for the processor to foresee.
	const blockRows = 256
	PREFETCHT1(Mem{Base: l.values, Disp: blockRows * int(valueWidth)})
	return l
}

func (l *loop) storeSpans(start, end reg.VecVirtual) {
	l.store(apply(VPADDQ, l.places, start), apply(VPADDQ, l.places, end))
}

// storeSpansWhere gives the other lanes an end of zero.
func (l *loop) storeSpansWhere(mask, start, end reg.VecVirtual) {
	l.store(apply(VPAND, mask, apply(VPADDQ, l.places, start)), apply(VPAND, mask, apply(VPADDQ, l.places, end)))
}

func (l *loop) store(starts, ends reg.VecVirtual) {
	both := YMM()
	VSHUFPS(Imm(0x88), ends, starts, both)
	VPERMQ(Imm(0xd8), both, both)
	VMOVDQU(both.AsX(), Mem{Base: l.starts})
	VEXTRACTI128(Imm(1), both, Mem{Base: l.ends})
}

// storePairs fills slots of 16 bytes with a lane of each vector.
func (l *loop) storePairs(first, second reg.VecVirtual) {
	for i, pairs := range []reg.VecVirtual{apply(VPUNPCKLQDQ, second, first), apply(VPUNPCKHQDQ, second, first)} {
		VMOVDQU(pairs.AsX(), Mem{Base: l.slots, Disp: 16 * i})
		VEXTRACTI128(Imm(1), pairs, Mem{Base: l.slots, Disp: 16*i + 32})
	}
}

func (l *loop) end() {
	VPADDQ(each(4*l.slotWidth), l.places, l.places)
	ADDQ(Imm(4*l.valueWidth), l.values)
	ADDQ(Imm(4*l.slotWidth), l.slots)
	ADDQ(Imm(16), l.starts)
	ADDQ(Imm(16), l.ends)
	SUBQ(Imm(4), l.left)
	JNZ(LabelRef("loop"))
	clean := GP8()
	VPTEST(l.faults, l.faults)
	SETEQ(clean)
	VZEROUPPER()
	Store(clean, ReturnIndex(0))
	RET()
}
