package text

import "github.com/apache/arrow-go/v18/arrow"

const (
	secondsPerDay  = 86_400
	nanosPerSecond = 1_000_000_000
	nanosPerDay    = secondsPerDay * nanosPerSecond

	// The Gregorian calendar repeats after an era. Years here begin in March, so
	// that the leap day is their last.
	yearsPerEra = 400
	daysPerEra  = 146_097
	// epochDay is 1970-01-01 as counted from 0000-03-01.
	epochDay = 719_468
)

// perSecond is how many of the unit make a second.
func perSecond(unit arrow.TimeUnit) int64 { return int64(tens[3*unit]) }

// floorDivide returns a quotient rounded down, and a rest that is not negative.
func floorDivide(value, divisor int64) (quotient, rest int64) {
	quotient, rest = value/divisor, value%divisor
	if rest < 0 {
		return quotient - 1, rest + divisor
	}
	return quotient, rest
}

var monthLengths = [13]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// daysOf counts from 1970 to a date, if it exists. The year is from 0 to 9999.
func daysOf(year, month, day uint32) (int32, bool) {
	if month > 12 {
		return 0, false
	}
	if day-1 >= uint32(monthLengths[month]) {
		if leap := year%4 == 0 && (year%100 != 0 || year%400 == 0); !leap || month != 2 || day != 29 {
			return 0, false
		}
	}
	early := (month - 3) >> 31
	year, month = year+yearsPerEra-early, month+12*early
	century := year / 100
	return int32(1461*year/4-century+century/4+(979*month-2919)/32+day-1) - epochDay - daysPerEra, true
}
