package calendar

import (
	"errors"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

// julianDay is the textbook formula for the Julian calendar, moved to count from 1970.
func julianDay(year, month, day int) int32 {
	a := (14 - month) / 12
	y, m := year+4800-a, month+12*a-3
	return int32(day + (153*m+2)/5 + 365*y + y/4 - 32_083 - 2_440_588)
}

func TestADateKeepsItsName(t *testing.T) {
	for date := time.Date(-500, 1, 1, 0, 0, 0, 0, time.UTC); date.Before(time.Date(1582, 10, 5, 0, 0, 0, 0, time.UTC)); date = date.AddDate(0, 0, 1) {
		days := []int32{julianDay(date.Year(), int(date.Month()), date.Day())}
		if err := (Hybrid{}).RebaseDates(days); err != nil || int64(days[0])*secondsPerDay != date.Unix() {
			t.Fatalf("%s became day %d: %v", date.Format(time.DateOnly), days[0], err)
		}
	}
	days := []int32{firstGregorianDay, 0}
	if err := (Hybrid{}).RebaseDates(days); err != nil || days[0] != firstGregorianDay || days[1] != 0 {
		t.Errorf("Gregorian days became %v: %v", days, err)
	}
	if err := (Hybrid{}).RebaseDates([]int32{julianDay(1500, 2, 29)}); err == nil {
		t.Error("29 February 1500 was given another name")
	}
}

func TestAnEarlyInstantIsRebasedOnlyInUTC(t *testing.T) {
	stored := int64(julianDay(1582, 1, 1))*secondsPerDay*1e6 + 123_456
	shown := time.Date(1582, 1, 1, 0, 0, 0, 123_456_000, time.UTC).UnixMicro()
	counts := []int64{stored, 5}
	if err := (Hybrid{Zone: "UTC"}).RebaseInstants(counts, arrow.Microsecond); err != nil || counts[0] != shown || counts[1] != 5 {
		t.Errorf("got %v: %v", counts, err)
	}
	for _, zone := range []string{"", "America/New_York"} {
		if err := (Hybrid{Zone: zone}).RebaseInstants([]int64{-2_208_988_801}, arrow.Second); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("the last second of 1899 in %q: got %v", zone, err)
		}
		if err := (Hybrid{Zone: zone}).RebaseInstants([]int64{-2_208_988_800}, arrow.Second); err != nil {
			t.Errorf("the first second of 1900 in %q: got %v", zone, err)
		}
	}
}
