package text

import (
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
)

// Dates and timestamps are written in quotes, which a span leaves out unless the
// text is JSON.
const (
	dateWidth      = 16
	timestampWidth = 32
)

// The days from 0000-01-01 to 9999-12-31, whose years take four digits.
const firstPlainDay, plainDayCount = -719_528, 3_652_425

// margin is how much of each end of a quoted value the style leaves out.
func (st style) margin() uint32 {
	if st.json {
		return 0
	}
	return 1
}

// dateDigits spreads the year, month and day of a plain date over eight bytes,
// by the method of Neri and Schneider.
func dateDigits(days int64) uint64 {
	quarters := 4*uint32(days+epochDay+daysPerEra) + 3
	century := quarters / daysPerEra
	inCentury := 2939745 * uint64(quarters%daysPerEra|3)
	dayOfYear := uint32(inCentury) / (4 * 2939745)
	monthAndDay := 2141*dayOfYear + 197913
	nextYear := (305 - dayOfYear) >> 31
	year := 100*century + uint32(inCentury>>32) + nextYear - yearsPerEra
	month, day := monthAndDay>>16-12*nextYear, monthAndDay&0xffff/2141+1
	return spreadQuads(uint64(year)|uint64(100*month+day)<<32) | zeros
}

// putDate writes a plain date in quotes.
func putDate(dst *[16]byte, digits uint64) {
	le.PutUint64(dst[0:], '"'|digits&0xffffffff<<8|'-'<<40|digits>>32<<48)
	le.PutUint64(dst[8:], '-'|digits>>48<<8|'"'<<24)
}

// putFarDate writes a quote and a date whose year has a sign, as ISO 8601 has it
// beyond four digits, and returns the length.
func putFarDate(dst []byte, days int64) uint32 {
	eras, days := floorDivide(days-firstPlainDay, daysPerEra)
	var near [16]byte
	digits := dateDigits(days + firstPlainDay)
	putDate(&near, digits)
	year := eras*yearsPerEra + int64(EightDigits(digits)/10000)
	sign := byte('+')
	if year < 0 {
		sign, year = '-', -year
	}
	dst = appendZeros(append(dst[:0], '"', sign), 4-int(digitCount(uint64(year))))
	return uint32(len(append(strconv.AppendInt(dst, year, 10), near[5:11]...)))
}

func (st style) fillDates(c cells, values []int32) {
	margin := st.margin()
	if plainDates(c, values, margin) {
		return
	}
	for i, days := range values {
		if slot := c.bytes[dateWidth*i:]; !isPlainDay(int64(days)) {
			end := putFarDate(slot, int64(days))
			slot[end], c.ends[i] = '"', uint32(dateWidth*i)+end+1-margin
		}
	}
}

func isPlainDay(days int64) bool { return uint64(days-firstPlainDay) < plainDayCount }

// plainDatesWords writes dates from a row on as if all were plain, and reports
// whether they were.
func plainDatesWords(c cells, values []int32, margin uint32, from int) bool {
	slots, starts, ends := column.Cast[[dateWidth]byte](c.bytes)[:len(values)], c.starts[:len(values)], c.ends[:len(values)]
	all := true
	for i := from; i < len(values); i++ {
		all = all && isPlainDay(int64(values[i]))
		putDate(&slots[i], dateDigits(int64(values[i])))
		starts[i], ends[i] = uint32(dateWidth*i)+margin, uint32(dateWidth*i+len(`"2024-01-31"`))-margin
	}
	return all
}

// splitSeconds divides by a constant in each case, which is much the faster.
func splitSeconds(count int64, unit arrow.TimeUnit) (seconds, nanos int64) {
	switch unit {
	case arrow.Millisecond:
		seconds, nanos = count/1e3, count%1e3*1e6
	case arrow.Microsecond:
		seconds, nanos = count/1e6, count%1e6*1e3
	case arrow.Nanosecond:
		seconds, nanos = count/1e9, count%1e9
	default:
		return count, 0
	}
	return seconds + nanos>>63, nanos + nanos>>63&nanosPerSecond
}

// clockDigits spells a time of day as 22:13:21.
func clockDigits(seconds uint32) uint64 {
	minutes, hours := seconds/60, seconds/3600
	pairs := uint64(hours) | uint64(minutes-60*hours)<<24 | uint64(seconds-60*minutes)<<48
	high := pairs * 103 >> 10 & 0x000f00000f00000f
	return pairs<<8 - high*(10<<8-1) | zeros | ':'<<16 | ':'<<40
}

// appendFraction writes three, six or nine digits of a fraction that is not zero.
func appendFraction(dst []byte, nanos uint32) []byte {
	dst = le.AppendUint64(append(dst, '.', byte('0'+nanos/1e8)), spread8(uint64(nanos%1e8))|zeros)
	switch {
	case nanos%1e3 != 0:
		return dst
	case nanos%1e6 != 0:
		return dst[:len(dst)-3]
	}
	return dst[:len(dst)-6]
}

// timestampForm writes instants in UTC. With datesAlone, it leaves midnight out.
type timestampForm struct {
	unit              arrow.TimeUnit
	zoned, datesAlone bool
	margin            uint32
}

func (st style) timestampEncoder(unit arrow.TimeUnit, zoned, datesAlone bool) encoder {
	return slotEncoder(timestampWidth, timestampForm{unit, zoned, datesAlone, st.margin()}.fill)
}

// fill is no closure, as the calls in one of those might not be inlined.
func (f timestampForm) fill(c cells, values []int64) {
	slots, starts, ends := column.Cast[[timestampWidth]byte](c.bytes)[:len(values)], c.starts[:len(values)], c.ends[:len(values)]
	lastDay, digits := int64(0), dateDigits(0)
	for i, value := range values {
		seconds, nanos := splitSeconds(value, f.unit)
		days, seconds := floorDivide(seconds, secondsPerDay)
		slot, end := &slots[i], uint32(len(`"2024-01-31`))
		if isPlainDay(days) {
			// Neighbouring timestamps often share their day.
			if days != lastDay {
				lastDay, digits = days, dateDigits(days)
			}
			putDate((*[16]byte)(slot[:]), digits)
		} else {
			end = putFarDate(slot[:], days)
		}
		if !f.datesAlone || seconds|nanos != 0 {
			slot[end] = 'T'
			le.PutUint64(slot[end+1:], clockDigits(uint32(seconds)))
			end += uint32(len("T22:13:21"))
		}
		if nanos != 0 {
			// The digits that are dropped may run into the next slot.
			end = uint32(len(appendFraction(c.bytes[timestampWidth*i:][:end], uint32(nanos))))
		}
		if f.zoned {
			slot[end] = 'Z'
			end++
		}
		slot[end] = '"'
		starts[i], ends[i] = uint32(timestampWidth*i)+f.margin, uint32(timestampWidth*i)+end+1-f.margin
	}
}

// appendTime shows a count that is outside a day, which Arrow forbids, as it is.
func appendTime(dst []byte, count int64, unit arrow.TimeUnit) []byte {
	if count < 0 {
		dst = append(dst, '-')
	}
	per := uint64(perSecond(unit))
	seconds, fraction := magnitudeOf(count)/per, magnitudeOf(count)%per
	const hundredHours = 100 * 3600
	if seconds >= hundredHours {
		dst = strconv.AppendUint(dst, seconds/hundredHours, 10)
	}
	dst = le.AppendUint64(dst, clockDigits(uint32(seconds%hundredHours)))
	if fraction == 0 {
		return dst
	}
	return appendFraction(dst, uint32(fraction*tens[9-3*unit]))
}
