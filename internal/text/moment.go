package text

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder uint8

// With NoOrder, such a date is not read at all.
const (
	NoOrder DateOrder = iota
	DayFirst
	MonthFirst
)

// Parts says what the text of a moment has.
type Parts uint8

// A date has only HasDate, and a time of day only HasTime.
const (
	HasDate Parts = 1 << iota
	HasTime
	HasZone
	Ordered   // the date was read by a DateOrder
	ShortYear // the year had two digits
)

// Moment is a date, a time of day or both. With a zone, it is in UTC.
type Moment struct {
	Days  int64 // since 1970-01-01
	Nanos int64 // since midnight
	Parts Parts
}

// NeedsNanos reports whether microseconds are too coarse for the moment.
func (m Moment) NeedsNanos() bool { return m.Nanos%1000 != 0 }

func (m Moment) earlier(seconds int64) Moment {
	carry, nanos := floorDivide(m.Nanos-seconds*nanosPerSecond, nanosPerDay)
	return Moment{Days: m.Days + carry, Nanos: nanos, Parts: m.Parts}
}

// In counts units since 1970, or since midnight for a time of day, if that is a
// whole number that fits an int64.
func (m Moment) In(unit arrow.TimeUnit) (int64, bool) {
	var perDay, part, rest int64
	switch unit {
	case arrow.Second:
		perDay, part, rest = secondsPerDay, m.Nanos/1e9, m.Nanos%1e9
	case arrow.Millisecond:
		perDay, part, rest = secondsPerDay*1e3, m.Nanos/1e6, m.Nanos%1e6
	case arrow.Microsecond:
		perDay, part, rest = secondsPerDay*1e6, m.Nanos/1e3, m.Nanos%1e3
	case arrow.Nanosecond:
		perDay, part = nanosPerDay, m.Nanos
	}
	hi, lo := bits.Mul64(uint64(m.Days), uint64(perDay))
	lo, carry := bits.Add64(lo, uint64(part), 0)
	hi += carry - uint64(m.Days>>63&perDay)
	return int64(lo), rest == 0 && int64(hi) == int64(lo)>>63
}

// ParseDate reads exactly 2024-01-31, as days since 1970.
func ParseDate(text []byte) (int32, bool) {
	if len(text) != 10 {
		return 0, false
	}
	const dashes, dashPlaces = '-'<<32 | '-'<<56, 0xff<<32 | 0xff<<56
	head := binary.LittleEndian.Uint64(text)
	word := head&0xffffffff | head>>8&0xffff00000000 | uint64(binary.LittleEndian.Uint16(text[8:]))<<48
	if head&dashPlaces != dashes || !allDigits(word) {
		return 0, false
	}
	pairs := digitPairs(word)
	return daysOf(uint32(uint8(pairs))*100+uint32(uint8(pairs>>16)), uint32(uint8(pairs>>32)), uint32(uint8(pairs>>48)))
}

// digitPairs puts in each byte the two-digit number that starts there.
func digitPairs(word uint64) uint64 {
	word &= 0x0f * ones
	return word*10 + word>>8
}

// parseClock reads 22:13:21 from the first eight bytes, as seconds.
func parseClock(text []byte) (int64, bool) {
	const colons, colonPlaces = ':'<<16 | ':'<<40, 0xff<<16 | 0xff<<40
	word := binary.LittleEndian.Uint64(text)
	pairs := digitPairs(word)
	hour, minute, second := int64(uint8(pairs)), int64(uint8(pairs>>24)), int64(uint8(pairs>>48))
	return hour*3600 + minute*60 + second,
		word&colonPlaces == colons && allDigits(word&^colonPlaces|zeros&colonPlaces) && hour < 24 && minute < 60 && second < 60
}

// ScanMoment reads all of text as a date, a time of day, or a date with a time
// and perhaps a zone. Besides ISO 8601 it knows 2024/01/31, 31 Jan 2024,
// Jan 31, 2024, and by the order given 31.01.2024 and 1/31/2024. A time may lack
// seconds, and may have AM or PM. Spaces around the text are not skipped.
func ScanMoment(text []byte, order DateOrder) (Moment, bool) {
	if len(text) >= 10 {
		days, ok := ParseDate(text[:10])
		if ok && len(text) == 10 {
			return Moment{Days: int64(days), Parts: HasDate}, true
		}
		if ok && len(text) >= 19 && (text[10] == 'T' || text[10] == ' ') {
			if seconds, ok := parseClock(text[11:]); ok {
				m := Moment{Days: int64(days), Nanos: seconds * nanosPerSecond, Parts: HasDate | HasTime}
				if len(text) == 19 {
					return m, true
				}
				c := cursor{text: text, at: 19}
				m.Nanos += c.fraction()
				if m = c.zone(m); c.finished() {
					return m, true
				}
			}
		}
	}
	return scanAnyMoment(cursor{text: text}, order)
}

// ScanExportedMoment is [ScanMoment] that also knows what only a stated type takes:
// two-digit years, and 20240131 with or without a time such as T221321.
func ScanExportedMoment(text []byte, order DateOrder) (Moment, bool) {
	if len(text) >= 8 && allDigits(binary.LittleEndian.Uint64(text)) {
		return scanCompactMoment(text)
	}
	return scanAnyMoment(cursor{text: text, takesShortYears: true}, order)
}
