// Package calendar reads dates as Spark 2 wrote them, and as later versions do in
// their legacy mode: counted by the Julian calendar before 15 October 1582. Each
// becomes the Gregorian date of the same name, which is what Spark shows.
package calendar

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/metadata"
)

// ZoneOption gives the zone of a file that records none.
func ZoneOption() core.Option {
	return core.Option{
		Name: "spark-zone", Kind: core.StringOption, Choices: []string{"UTC"},
		Help: "zone in which Spark 2 wrote timestamps before 1900",
	}
}

const (
	// firstGregorianDay is 15 October 1582, in days since 1970.
	firstGregorianDay = -141_427
	// firstStandardDay is 1 January 1900. Before it, Java's two sets of classes for
	// time disagree on the offset of every zone but UTC.
	firstStandardDay = -25_567
	// julianMarch is 1 March of the Julian year 0.
	julianMarch   = -719_470
	secondsPerDay = 86_400
)

// Hybrid is the calendar of one file.
type Hybrid struct {
	// Zone is that of the session that wrote the file, or "".
	Zone string
}

// Of returns the calendars of a file's INT96 timestamps and of its other dates. Each is
// nil if it is the Gregorian one.
func Of(spark metadata.Spark, options core.Options) (others, int96 *Hybrid) {
	hybrid := &Hybrid{Zone: cmp.Or(spark.Zone, options.String(ZoneOption().Name))}
	if spark.HybridCalendar {
		others = hybrid
	}
	if spark.HybridInt96 {
		int96 = hybrid
	}
	return others, int96
}

// Rebase changes, in place, the dates and instants at any depth of a new array.
func (h Hybrid) Rebase(data arrow.ArrayData) error {
	switch t := data.DataType().(type) {
	case *arrow.Date32Type:
		return h.RebaseDates(column.Values[int32](data))
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return h.RebaseInstants(column.Values[int64](data), t.Unit)
		}
	}
	for _, child := range data.Children() {
		if err := h.Rebase(child); err != nil {
			return err
		}
	}
	return nil
}

// RebaseDates changes days since 1970, in place.
func (Hybrid) RebaseDates(days []int32) error {
	for i, day := range days {
		if day >= firstGregorianDay {
			continue
		}
		rebased, err := rebase(int64(day))
		if err != nil {
			return err
		}
		if rebased < math.MinInt32 {
			return errTooEarly
		}
		days[i] = int32(rebased)
	}
	return nil
}

// RebaseInstants changes timestamps, in place.
func (h Hybrid) RebaseInstants(counts []int64, unit arrow.TimeUnit) error {
	perDay := int64(24 * time.Hour / unit.Multiplier())
	for i, count := range counts {
		if count >= firstStandardDay*perDay {
			continue
		}
		day := floorDivide(count, perDay)
		rebased, err := h.RebaseDayOfInstant(day)
		if err != nil {
			return err
		}
		if counts[i] += (rebased - day) * perDay; counts[i] >= 0 {
			return errTooEarly
		}
	}
	return nil
}

// RebaseDayOfInstant is given the day of a timestamp in UTC.
func (h Hybrid) RebaseDayOfInstant(day int64) (int64, error) {
	const inexact = "Spark wrote a timestamp before 1900 by its old calendar, which cannot be undone exactly"
	switch {
	case day >= firstStandardDay:
		return day, nil
	case h.Zone == "":
		return 0, core.Unsupported(inexact+" without its time zone; %s UTC reads a file that was written in UTC", core.Flag("spark-zone"))
	case !isUTC(h.Zone):
		return 0, core.Unsupported(inexact+" in the zone %q; have Spark write the file again, with its rebase modes set to CORRECTED", h.Zone)
	}
	return rebase(day)
}

func isUTC(zone string) bool {
	return slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "UCT", "Etc/UCT", "Universal", "Etc/Universal", "Zulu", "Z", "+00:00"}, zone)
}

var errTooEarly = errors.New("a date of Spark's old calendar is too early for its type")

func rebase(day int64) (int64, error) {
	if day >= firstGregorianDay {
		return day, nil
	}
	// Years begin in March here, so that a leap day is the last of four years.
	const daysInFourYears = 4*365 + 1
	year := floorDivide(4*(day-julianMarch)+3, daysInFourYears)
	dayOfYear := day - julianMarch - floorDivide(year*daysInFourYears, 4)
	date := time.Date(int(year), time.March, 1+int(dayOfYear), 0, 0, 0, 0, time.UTC)
	if dayOfYear == 365 && date.Month() == time.March {
		return 0, fmt.Errorf("29 February %d, in Spark's old calendar, is no Gregorian date", year+1)
	}
	return date.Unix() / secondsPerDay, nil
}

func floorDivide(value, divisor int64) int64 {
	if value%divisor < 0 {
		return value/divisor - 1
	}
	return value / divisor
}
