package text

import (
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

func timeOf(m Moment) time.Time { return time.Unix(m.Days*secondsPerDay, m.Nanos).UTC() }

func TestMomentsAgreeWithPackageTime(t *testing.T) {
	random := seeded()
	for _, c := range []struct {
		layout string
		order  DateOrder
		parts  Parts
	}{
		{time.DateOnly, NoOrder, HasDate},
		{time.DateTime, NoOrder, HasDate | HasTime},
		{time.RFC3339Nano, NoOrder, HasDate | HasTime | HasZone},
		{"2006-01-02 15:04:05,000 -0700", NoOrder, HasDate | HasTime | HasZone},
		{"2006-01-02T15:04-07:00", NoOrder, HasDate | HasTime | HasZone},
		{"2006/1/2", NoOrder, HasDate},
		{"2 Jan 2006", NoOrder, HasDate},
		{"02-Jan-2006 15:04", NoOrder, HasDate | HasTime},
		{"January 2, 2006, 3:04:05\u202fPM", NoOrder, HasDate | HasTime},
		{"02.01.2006 15:04", DayFirst, HasDate | HasTime | Ordered},
		{"1/2/2006 3:04 PM", MonthFirst, HasDate | HasTime | Ordered},
		{"2/1/2006", DayFirst, HasDate | Ordered},
	} {
		for range 1000 {
			zone := time.FixedZone("", (random.IntN(100)-50)*900)
			text := time.Unix(random.Int64N(3e11)-6e10, random.Int64N(1e9)).In(zone).Format(c.layout)
			want, _ := time.Parse(c.layout, text)
			if m, ok := ScanMoment([]byte(text), c.order); !ok || m.Parts != c.parts || !timeOf(m).Equal(want) {
				t.Fatalf("%q: got %v, parts %b, %v; want %v", text, timeOf(m), m.Parts, ok, want)
			}
		}
	}
}

func TestWhatIsNotAMoment(t *testing.T) {
	for _, text := range []string{
		"", "2023-02-29", "1900-02-29", "2024-13-01", "2024-00-10", "2024-04-31", "2024-01-00", "0000-00-00", "20240131",
		"2024-01-31T", "2024-01-31 24:00:00", "2024-01-31 23:59:60", "2024-01-31 10:00:00.", "2024-01-31 10:00:00.1234567891",
		"2024-01-31 10:00:00 ", "2024-01-31 10:00:00+25:00", "2024-01-31 10:00:00 EST", "1/31/24", "31/31/2024", "1/2-2024",
		"31 Foo 2024", "1 2 2024", "1:30", "13:00 PM", "0:30 AM", "10:00:00Z", "2024.01.31", "12",
	} {
		for order := range MonthFirst + 1 {
			if m, ok := ScanMoment([]byte(text), order); ok {
				t.Errorf("%q was read as %v", text, timeOf(m))
			}
		}
	}
	if _, ok := ScanMoment([]byte("01/02/2024"), NoOrder); ok {
		t.Error("a date was read without its order")
	}
}

func TestMomentFitsAUnitOrSaysSo(t *testing.T) {
	for text, want := range map[string]bool{
		"2262-04-11T23:47:16.854775807": true, "2262-04-11T23:47:16.854775808": false,
		"1677-09-21T00:12:43.145224192": true, "1677-09-21T00:12:43.145224191": false, "9999-01-01": false,
	} {
		m, _ := ScanMoment([]byte(text), NoOrder)
		if got, ok := m.In(arrow.Nanosecond); ok != want || ok && got != timeOf(m).UnixNano() {
			t.Errorf("%q: got %d, %v", text, got, ok)
		}
	}
}

func FuzzMoment(f *testing.F) {
	for _, text := range []string{"2024-01-31T10:00:00.5+01:00", "2024-02-29", "1/31/2024 1:05 PM", "31 Jan 2024", "+12024-01-31", "10:00:00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, ok := ScanMoment([]byte(text), MonthFirst)
		if plain, plainOK := scanAnyMoment(cursor{text: []byte(text)}, MonthFirst); ok != plainOK || ok && m != plain {
			t.Errorf("%q: the fast path gave %v, %v and the plain one %v, %v", text, m, ok, plain, plainOK)
		}
		for _, layout := range []string{time.DateOnly, time.RFC3339, "2006-01-02 15:04", "1/2/2006", "2 Jan 2006"} {
			// Package time cuts long fractions, skips spaces and allows offsets of a day.
			want, err := time.Parse(layout, text)
			strict := want.Format(layout) == text && !strings.Contains(text, "24:")
			if err == nil && (ok && !timeOf(m).Equal(want) || !ok && strict) {
				t.Errorf("%q: got %v, %v; want %v", text, timeOf(m), ok, want)
			}
		}
	})
}

func BenchmarkScanMoment(b *testing.B) {
	text := []byte("2023-11-14 22:13:21")
	for b.Loop() {
		ScanMoment(text, NoOrder)
	}
}
