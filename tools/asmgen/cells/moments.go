package main

import (
	"time"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The fields of internal/text/infer's momentShape: a length, and for the date and then the
// clock a template, the most that each byte may differ by, and where the digits are.
const (
	lengthField = 0
	dateFields  = 1
	clockFields = 4
)

const (
	clockOffset = len("2024-01-31 ")
	// From firstYear to lastYear, every fourth year is a leap year.
	firstYear, lastYear = 1901, 2099
	firstDay            = -25202
)

// moments takes cells that all have one layout. Timestamps are in microseconds.
func moments(name string, withClock bool) {
	l := begin(name)
	l.refuse(apply(VPXOR, l.lengths, l.field(lengthField)))
	days := daysOf(l, l.digits(0, dateFields).low())
	var clock pair
	if withClock {
		clock = l.digits(clockOffset, clockFields)
		clock = pair{digitPairs(clock.low()), digitPairs(clock.high())}
		l.refuse(apply(VPSUBUSW, clock[0], quads(int64(words(23, 59, 59, 0)))))
	}
	VPANDN(l.bad, l.empty, l.bad)
	if !withClock {
		l.end(4, func() reg.Register {
			packed := YMM()
			VPSHUFD(Imm(0b1000), apply(VPANDN, l.empty, apply(VPADDQ, days, quads(firstDay))), packed)
			VPERMQ(Imm(0b1000), packed, packed)
			return packed.AsX()
		})
		return
	}
	l.end(8, func() reg.Register {
		const microsPerDay, shift = 86_400_000_000, 12
		total := apply(VPSLLQ, apply(VPMULUDQ, days, quads(microsPerDay>>shift)), Imm(shift))
		total = apply(VPADDQ, total, apply(VPMULUDQ, weigh(clock[0], words(3600, 60, 1, 0)), quads(1e6)))
		total = apply(VPADDQ, total, weigh(clock[1], words(10000, 100, 1, 0)))
		return apply(VPANDN, l.empty, apply(VPADDQ, total, quads(firstDay*microsPerDay)))
	})
}

// digits checks 16 bytes of each cell against a template, and puts their digits in order.
func (l *loop) digits(offset, fields int) pair {
	cells := l.load(offset).each(func(_ int, v reg.VecVirtual) reg.VecVirtual { return apply(VPXOR, v, l.field(fields)) })
	excess := cells.each(func(_ int, v reg.VecVirtual) reg.VecVirtual { return apply(VPSUBUSB, v, l.field(fields+1)) })
	l.refuse(excess.low())
	l.refuse(excess.high())
	return cells.each(func(_ int, v reg.VecVirtual) reg.VecVirtual { return apply(VPSHUFB, v, l.field(fields+2)) })
}

// weigh sums each cell's four 16-bit numbers, by weight.
func weigh(numbers reg.VecVirtual, weights uint64) reg.VecVirtual {
	sums := apply(VPMADDWD, numbers, quads(int64(weights)))
	return apply(VPADDQ, apply(VPAND, sums, quads(1<<32-1)), apply(VPSRLQ, sums, Imm(32)))
}

// daysOf counts from the start of firstYear to dates spelled YYYYMMDD.
func daysOf(l *loop, digits reg.VecVirtual) reg.VecVirtual {
	pairs := digitPairs(digits)
	years := apply(VPSUBD, apply(VPMADDWD, pairs, quads(int64(words(100, 1, 0, 0)))), quads(firstYear))
	month := apply(VPAND, apply(VPSRLQ, pairs, Imm(32)), quads(0xff))
	day := apply(VPSRLQ, pairs, Imm(48))
	leap := apply(VPCMPEQQ, apply(VPAND, years, quads(3)), quads(3))
	l.refuse(apply(VPCMPGTQ, years, quads(lastYear-firstYear)))
	l.refuse(apply(VPCMPGTQ, month, quads(12)))
	l.refuse(apply(VPCMPEQQ, day, quads(0)))

	length := byMonth(month, func(m int) int { return daysBefore(m+1) - daysBefore(m) })
	length = apply(VPSUBQ, length, apply(VPAND, leap, apply(VPCMPEQQ, month, quads(2))))
	l.refuse(apply(VPCMPGTQ, day, length))

	days := apply(VPSRLQ, apply(VPMULUDQ, years, quads(4*365+1)), Imm(2))
	days = apply(VPADDQ, days, apply(VPMULUDQ, month, quads(28)))
	days = apply(VPADDQ, days, byMonth(month, func(m int) int { return daysBefore(m) - 28*(m-1) }))
	days = apply(VPSUBQ, days, apply(VPAND, leap, apply(VPCMPGTQ, month, quads(2))))
	return apply(VPADDQ, days, apply(VPSUBQ, day, quads(28+1)))
}

// byMonth looks up a byte for each month, which is zero for the month zero.
func byMonth(months reg.VecVirtual, value func(month int) int) reg.VecVirtual {
	values := YMM()
	VMOVDQU(table(func(month int) int {
		if month < 1 || month > 12 {
			return 0
		}
		return value(month)
	}), values)
	return apply(VPSHUFB, values, months)
}

func daysBefore(month int) int {
	start := time.Date(firstYear, 1, 1, 0, 0, 0, 0, time.UTC)
	return int(start.AddDate(0, month-1, 0).Sub(start).Hours()) / 24
}
