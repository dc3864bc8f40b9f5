package text

import (
	"encoding/hex"
	"math"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/arrays"
)

func (b *Builder) numberStore(t arrow.DataType) store {
	switch t.ID() {
	case arrow.INT8:
		return newIntegers[int8](b, Number.Int64)
	case arrow.INT16:
		return newIntegers[int16](b, Number.Int64)
	case arrow.INT32:
		return newIntegers[int32](b, Number.Int64)
	case arrow.INT64:
		return newNumbers(b, Number.Int64)
	case arrow.UINT8:
		return newIntegers[uint8](b, Number.Uint64)
	case arrow.UINT16:
		return newIntegers[uint16](b, Number.Uint64)
	case arrow.UINT32:
		return newIntegers[uint32](b, Number.Uint64)
	case arrow.UINT64:
		return newNumbers(b, Number.Uint64)
	case arrow.FLOAT16:
		return newNumbers(b, Number.Float16)
	case arrow.FLOAT32:
		return newNumbers(b, Number.Float32)
	case arrow.FLOAT64:
		return newNumbers(b, Number.Float64)
	case arrow.DECIMAL32:
		return newDecimals(b, t, func(words [4]uint64) int32 { return int32(words[0]) })
	case arrow.DECIMAL64:
		return newDecimals(b, t, func(words [4]uint64) uint64 { return words[0] })
	case arrow.DECIMAL128:
		return newDecimals(b, t, func(words [4]uint64) [2]uint64 { return [2]uint64(words[:2]) })
	case arrow.DECIMAL256:
		return newDecimals(b, t, func(words [4]uint64) [4]uint64 { return words })
	}
	return nil
}

func newNumbers[T any](b *Builder, convert func(Number, []byte) (T, bool)) store {
	return newFixed(b, func(text []byte) (T, bool) {
		n, digits, ok := b.readNumber(text)
		value, fits := convert(n, digits)
		return value, ok && fits
	})
}

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

func newIntegers[T, Wide integer](b *Builder, convert func(Number, []byte) (Wide, bool)) store {
	return newNumbers(b, func(n Number, text []byte) (T, bool) {
		value, ok := convert(n, text)
		return T(value), ok && Wide(T(value)) == value
	})
}

func newDecimals[T any](b *Builder, t arrow.DataType, narrow func([4]uint64) T) store {
	decimal := t.(arrow.DecimalType)
	// A type from a file may claim more digits than its width holds.
	precision, scale := min(decimal.GetPrecision(), arrays.MaxDigits(decimal.ID())), decimal.GetScale()
	return newNumbers(b, func(n Number, text []byte) (T, bool) {
		words, ok := n.Decimal(text, precision, scale)
		return narrow(words), ok
	})
}

func (b *Builder) temporalStore(t arrow.DataType) store {
	switch t := t.(type) {
	case *arrow.Date32Type:
		return newFixed(b, func(text []byte) (int32, bool) {
			m, ok := b.readMoment(text, HasDate)
			return int32(m.Days), ok && m.Parts&(HasDate|HasZone) == HasDate && m.Nanos == 0 && fitsInt32(m.Days)
		})
	case *arrow.Date64Type:
		return b.newTimestamps(arrow.Millisecond, "")
	case *arrow.TimestampType:
		return b.newTimestamps(t.Unit, t.TimeZone)
	case *arrow.Time32Type:
		return newTimes[int32](b, t.Unit)
	case *arrow.Time64Type:
		return newTimes[int64](b, t.Unit)
	case *arrow.DurationType:
		return newFixed(b, func(text []byte) (int64, bool) { return parseDuration(text, t.Unit) })
	case *arrow.MonthIntervalType:
		return newFixed(b, func(text []byte) (int32, bool) {
			interval, ok := parseInterval(text)
			return interval.Months, ok && interval.Days == 0 && interval.Nanoseconds == 0
		})
	case *arrow.DayTimeIntervalType:
		return newFixed(b, func(text []byte) (arrow.DayTimeInterval, bool) {
			interval, ok := parseInterval(text)
			millis := interval.Nanoseconds / 1e6
			return arrow.DayTimeInterval{Days: interval.Days, Milliseconds: int32(millis)},
				ok && interval.Months == 0 && interval.Nanoseconds%1e6 == 0 && fitsInt32(millis)
		})
	case *arrow.MonthDayNanoIntervalType:
		return newFixed(b, parseInterval)
	}
	return nil
}

func fitsInt32(value int64) bool { return value >= math.MinInt32 && value <= math.MaxInt32 }

func newTimes[T integer](b *Builder, unit arrow.TimeUnit) store {
	return newFixed(b, func(text []byte) (T, bool) {
		m, ok := b.readMoment(text, HasTime)
		// SQL engines have this time, and write it to files.
		if !ok && string(text) == "24:00:00" {
			m, ok = Moment{Nanos: nanosPerDay, Parts: HasTime}, true
		}
		value, fits := m.In(unit)
		return T(value), ok && fits && m.Parts&HasDate == 0
	})
}

// newTimestamps takes text without an offset to be on the clocks of the zone.
func (b *Builder) newTimestamps(unit arrow.TimeUnit, zone string) store {
	var location *time.Location
	parts := HasDate | HasTime
	if zone != "" {
		parts |= HasZone
	}
	return newFixed(b, func(text []byte) (int64, bool) {
		m, ok := b.readMoment(text, parts)
		if !ok || m.Parts&HasDate == 0 || m.Parts&HasZone != 0 && zone == "" {
			return 0, false
		}
		if m.Parts&HasZone == 0 && zone != "" {
			if location == nil {
				location = loadZone(zone)
			}
			m, ok = fromWallClock(m, location)
		}
		value, fits := m.In(unit)
		return value, ok && fits
	})
}

// loadZone returns nil for a zone that it does not know.
func loadZone(zone string) *time.Location {
	c := cursor{text: []byte(zone)}
	if offset := c.offset(); c.finished() {
		return time.FixedZone(zone, int(offset))
	}
	if strings.EqualFold(zone, "UTC") {
		return time.UTC
	}
	location, _ := time.LoadLocation(zone)
	return location
}

// fromWallClock fails for a time that a change of the clocks skipped or repeated.
func fromWallClock(m Moment, location *time.Location) (Moment, bool) {
	if location == nil || !fitsInt32(m.Days) {
		return m, false
	}
	offsetAt := func(seconds int64) int64 {
		_, offset := time.Unix(seconds, 0).In(location).Zone()
		return int64(offset)
	}
	wall := m.Days*secondsPerDay + m.Nanos/nanosPerSecond
	before, after := offsetAt(wall-secondsPerDay), offsetAt(wall+secondsPerDay)
	fitsBefore, fitsAfter := offsetAt(wall-before) == before, offsetAt(wall-after) == after
	if fitsBefore {
		return m.earlier(before), before == after || !fitsAfter
	}
	return m.earlier(after), fitsAfter
}

func parseUUID(text []byte) (id [16]byte, ok bool) {
	var digits [32]byte
	switch {
	case len(text) == 32:
		copy(digits[:], text)
	case len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-':
		copy(digits[:8], text)
		copy(digits[8:12], text[9:])
		copy(digits[12:16], text[14:])
		copy(digits[16:20], text[19:])
		copy(digits[20:], text[24:])
	}
	_, err := hex.Decode(id[:], digits[:])
	return id, err == nil
}
