package xlsx

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"
)

// appendISO spells a cell of a strict workbook, which stores dates, times and lengths of
// time as ISO 8601, as it would spell the number that other workbooks store for it.
func (r *rowReader) appendISO(dst []byte, m meaning) []byte {
	value := string(bytes.TrimSuffix(bytes.TrimSpace(r.raw), []byte("Z")))
	if days, ok := parseLength(value); ok {
		return r.appendSerial(dst, days, m)
	}
	if clock, err := time.Parse(time.TimeOnly, strings.TrimPrefix(value, "T")); err == nil {
		return r.appendSerial(dst, dayFraction(clock), showsTime)
	}
	moment, err := time.Parse("2006-01-02T15:04:05", value)
	if err != nil {
		if moment, err = time.Parse(time.DateOnly, value); err != nil {
			return append(dst, r.raw...)
		}
	}
	// A time of day may be put on the day from which dates are counted.
	day := moment.Format(time.DateOnly)
	if m == showsTime && (day == "1899-12-30" || day == "1899-12-31" || day == "1904-01-01" && r.is1904) {
		return r.appendSerial(dst, dayFraction(moment), showsTime)
	}
	if rounded := moment.Round(time.Millisecond); rounded.Year() < 10_000 {
		moment = rounded
	}
	if dayFraction(moment) == 0 && m&showsTime == 0 {
		return moment.AppendFormat(dst, time.DateOnly)
	}
	return moment.AppendFormat(dst, "2006-01-02T15:04:05.999")
}

func dayFraction(moment time.Time) float64 {
	return moment.Sub(moment.Truncate(24*time.Hour)).Seconds() * 1000 / dayMillis
}

var length = compiled(`^(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$`)

// parseLength gives the days of a length such as PT1392H0M0.000S, to the millisecond.
func parseLength(value string) (float64, bool) {
	if !strings.Contains(value, "P") {
		return 0, false
	}
	parts := length().FindStringSubmatch(value)
	if parts == nil {
		return 0, false
	}
	millis := 0.0
	for i, unit := range []float64{dayMillis, 3_600_000, 60_000, 1000} {
		count, _ := strconv.ParseFloat(parts[2+i], 64) // A part that is missing is zero.
		millis += count * unit
	}
	if parts[1] == "-" {
		millis = -millis
	}
	return math.Round(millis) / dayMillis, true
}
