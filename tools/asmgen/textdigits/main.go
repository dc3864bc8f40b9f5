// Command textdigits generates the kernels that write integers, floats and dates
// eight at a time, one in each 64-bit lane. Their twins in internal/text, which have
// the same names but for "Words", explain the methods. Each takes a number of
// values that is a positive multiple of eight.
package main

//go:generate go run . -out ../../../internal/text/digits_amd64.s

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/rugo/rugo/tools/asmgen/emit"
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
	values := l.load(VMOVDQU)
	l.fault(values.right(26))
	digits := spread8(values)
	for i, text := range digits.or(each(zeros)) {
		VMOVDQU(text, Mem{Base: l.slots, Disp: 32 * i})
	}
	l.store(l.starts, l.placed(count(padding(digits))))
	l.store(l.ends, l.placed(each(8)))
	l.end()
}

func shortFloats() {
	const lessThan, equal, atLeast, nearest, down = 0x11, 0x00, 0x1d, 8, 9
	float := func(value float64) lanes { return each(math.Float64bits(value)) }
	compare := func(left lanes, relation uint64, right lanes) lanes {
		return apply(func(operands ...Op) { VCMPPD(append([]Op{Imm(relation)}, operands...)...) }, left, right)
	}
	// Adding 2^52 leaves a small whole number in the low bits.
	integer := func(whole lanes) lanes { return apply(VPXOR, apply(VADDPD, whole, float(1<<52)), float(1<<52)) }

	TEXT("shortFloatsAVX2", NOSPLIT, "func(slots []byte, starts, ends []uint32, values []float64) bool")
	l := beginLoop(8, 16)
	magnitude := l.load(VMOVDQU).and(each(math.MaxInt64))
	scaled := apply(VROUNDPD, apply(VMULPD, magnitude, float(1e7)), number(nearest))
	whole := apply(VROUNDPD, magnitude, number(down))
	short := compare(scaled, atLeast, float(100)).or(compare(scaled, equal, float(0))).and(compare(scaled, lessThan, float(1e14)))
	short = short.and(compare(apply(VDIVPD, scaled, float(1e7)), equal, magnitude))
	l.fault(apply(VPANDN, short, each(1)))

	after := spread8(integer(apply(VSUBPD, scaled, apply(VMULPD, whole, float(1e7)))))
	before := spread8(integer(whole))
	unused := count(padding(apply(VPSHUFB, after.or(each(1<<8)), reversed())))
	l.store(l.ends, l.placed(each(16)).minus(unused).and(short))
	pad := padding(before)
	l.store(l.starts, l.placed(count(pad).minus(l.load(VMOVDQU).right(63))).and(short))
	// The padding becomes minus signs, and the zero before the fraction the point.
	before = apply(VPSUBB, before.or(each(zeros)), apply(VPMULLW, pad, each(quarters*('0'-'-'))))
	l.storeSlots(before, after.or(each(zeros&^0xff|'.')))
	l.end()
}

func plainDates() {
	const firstPlainDay, plainDayCount, epochDay, daysPerEra = -719_528, 3_652_425, 719_468, 146_097
	TEXT("plainDatesAVX2", NOSPLIT, "func(slots []byte, starts, ends []uint32, values []int32, margin uint32) bool")
	margin := YMM()
	VMOVD(Load(Param("margin"), GP32()), margin.AsX())
	VPBROADCASTQ(margin.AsX(), margin)
	l := beginLoop(4, 16)
	l.store(l.starts, l.placed(twice(margin)))
	l.store(l.ends, l.placed(each(uint64(len(`"2024-01-31"`)))).minus(twice(margin)))
	days := l.load(VPMOVSXDQ)
	l.fault(days.plus(each(-firstPlainDay)).or(apply(VPCMPGTQ, days, each(firstPlainDay+plainDayCount-1))).right(63))

	quarterDays := days.left(2).plus(each(4*(epochDay+daysPerEra) + 3))
	century := quarterDays.times(15051803).right(41)
	inCentury := quarterDays.minus(century.times(daysPerEra)).or(each(3))
	year := inCentury.times(2939745).right(32)
	dayOfYear := inCentury.minus(year.times(1461)).right(2)
	monthAndDay := dayOfYear.times(2141).plus(each(197913))
	nextYear := apply(VPCMPGTQ, dayOfYear, each(305))
	year = year.plus(century.times(100)).minus(nextYear).minus(each(400))
	month := monthAndDay.right(16).minus(nextYear.and(each(12)))
	day := monthAndDay.and(each(0xffff)).times(31345).right(26).plus(each(1))
	digits := spreadQuads(year.or(month.times(100).plus(day).left(32)))

	head := digits.and(each(math.MaxUint32)).left(8).or(digits.right(32).left(48))
	l.storeSlots(head.or(text(`"0000-00`)), digits.right(48).left(8).or(text(`-00"    `)))
	l.end()
}

// loop is the frame that the kernels share. They return whether there was no fault.
type loop struct {
	values, slots, starts, ends, left reg.Register
	valueWidth, slotWidth             uint64
	// place has the offset of the first slot in every lane.
	place, faults reg.VecVirtual
}

func beginLoop(valueWidth, slotWidth uint64) *loop {
	base := func(name string) reg.Register { return Load(Param(name).Base(), GP64()) }
	l := &loop{
		values: base("values"), slots: base("slots"), starts: base("starts"), ends: base("ends"), left: Load(Param("values").Len(), GP64()),
		valueWidth: valueWidth, slotWidth: slotWidth, place: YMM(), faults: YMM(),
	}
	VMOVDQU(each(0)[0], l.place)
	VMOVDQU(each(0)[0], l.faults)
	Label("loop")
	// A column's next block of rows is too far off in time for the processor to foresee.
	const blockRows = 256
	PREFETCHT1(Mem{Base: l.values, Disp: blockRows * int(valueWidth)})
	return l
}

func (l *loop) load(instruction any) lanes {
	values := lanes{YMM(), YMM()}
	for i, half := range values {
		address := Mem{Base: l.values, Disp: 4 * i * int(l.valueWidth)}
		switch run := instruction.(type) {
		case func(...Op):
			run(address, half)
		case func(Op, Op):
			run(address, half)
		}
	}
	return values
}

func (l *loop) fault(where lanes) {
	for _, half := range where {
		VPOR(half, l.faults, l.faults)
	}
}

// placed adds the offset of each lane's slot.
func (l *loop) placed(within lanes) lanes {
	w := l.slotWidth
	steps := lanes{constant([4]uint64{0, w, 2 * w, 3 * w}), constant([4]uint64{4 * w, 5 * w, 6 * w, 7 * w})}
	return twice(l.place).plus(steps).plus(within)
}

// store narrows the lanes to 32 bits.
func (l *loop) store(address reg.Register, values lanes) {
	both := YMM()
	VSHUFPS(Imm(0x88), values[1], values[0], both)
	VPERMQ(Imm(0xd8), both, both)
	VMOVDQU(both, Mem{Base: address})
}

// storeSlots fills slots of 16 bytes with a lane of each.
func (l *loop) storeSlots(first, second lanes) {
	for odd, interleave := range []func(...Op){VPUNPCKLQDQ, VPUNPCKHQDQ} {
		for half, pairs := range apply(interleave, first, second) {
			slot := Mem{Base: l.slots, Disp: 64*half + 16*odd}
			VMOVDQU(pairs.(reg.VecVirtual).AsX(), slot)
			VEXTRACTI128(Imm(1), pairs, slot.Offset(32))
		}
	}
}

func (l *loop) end() {
	VPADDQ(each(8 * l.slotWidth)[0], l.place, l.place)
	ADDQ(Imm(8*l.valueWidth), l.values)
	ADDQ(U32(8*l.slotWidth), l.slots)
	ADDQ(Imm(32), l.starts)
	ADDQ(Imm(32), l.ends)
	SUBQ(Imm(8), l.left)
	JNZ(LabelRef("loop"))
	emit.ReturnWhetherZero(l.faults)
}
