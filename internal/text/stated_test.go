package text

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// readStated returns the last of some values as rugo writes it, or "" if any is refused.
func readStated(t *testing.T, spelled string, values ...string) string {
	t.Helper()
	dataType, form, err := ParseStated(spelled)
	if err != nil {
		t.Fatal(err)
	}
	stated := core.StatedTypes{Columns: map[string]arrow.DataType{"v": dataType}}
	if form != "" {
		stated.Forms = map[string]string{"v": form}
	}
	leniencies, _ := NewLeniencies(stated, "", func(core.Note) {})
	builder, _ := NewBuilder(dataType, memory.NewGoAllocator())
	builder.Leniency = leniencies.Of("v")
	for _, value := range values {
		if builder.Append([]byte(value)) != nil {
			return ""
		}
	}
	spell, _ := Plain(column.NewArray(builder.Finish()))
	return string(spell(nil, len(values)-1))
}

func TestStatedSpellings(t *testing.T) {
	for stated, cases := range map[string]map[string]string{
		"bool": {"T": "true", "n": "false", "0": "false", "2": "", "on": "", "": ""},
		"decimal(9,2)": {
			"(70.00)": "-70.00", "$(5)": "-5.00", "-$.5": "-0.50", "US$ 1,200": "1200.00", "1\u00a0200,5 €": "1200.50", "−3": "-3.00",
			"(-5)": "", "(5": "", "-5-": "", "$5€": "", "$": "", "5%": "", "$1.005": "", "1.200 €": "", "$1,20,0": "", "5 kg": "",
		},
		"float64:percent": {"12.5%": "0.125", "(7 %)": "-0.07", "12.5": "", "$5": ""},
		"int8:percent":    {"200%": "2", "150%": ""},
		"date":            {"20240229": "2024-02-29", "20230229": "", "Jan 5, 99": "1999-01-05", "1/2/24": "", "1/31/024": "", "240131": ""},
		"timestamptz":     {"20240131T221321+0100": "2024-01-31T21:13:21Z", "20240131221321": "2024-01-31T22:13:21Z", "202401312": ""},
		"date:epoch":      {"86400": "1970-01-02", "86401": "", "1970-01-02": ""},
		"date:excel":      {"1": "1900-01-01", "60": "", "61": "1900-03-01", "45322": "2024-01-31", "45322.5": "", "0": "", "NaN": ""},
		"time:excel":      {"0.333333333333333": "08:00:00", "1.5": ""},
		"date:%Y%m%d":     {"20240131": "2024-01-31", "2024131": ""},
		"date:%Y-%j":      {"2024-366": "2024-12-31", "2023-366": ""},
		"date:%a %F":      {"Wed 2024-01-31": "2024-01-31", "Thu 2024-01-31": ""},
		"date:%b %Y":      {"March 2024": "2024-03-01", "Mars 2024": ""},
		"time:%I.%M %p":   {"12.30 am": "00:30:00", "13.30 pm": ""},

		"timestamp[s, Europe/Berlin]:epoch": {"0": "1970-01-01T00:00:00Z", "0.5": ""},
	} {
		for value, want := range cases {
			if got := readStated(t, stated, value); got != want {
				t.Errorf("%q as %s is %q, want %q", value, stated, got, want)
			}
		}
	}
}

func TestAColumnKeepsToOneSpelling(t *testing.T) {
	for _, c := range [][3]string{{"int64", "$1", "€1"}, {"float64", "1.200", "7,5"}, {"date", "1/31/24", "31/1/24"}} {
		if got := readStated(t, c[0], c[1], c[2]); got != "" {
			t.Errorf("%q after %q is %s", c[2], c[1], got)
		}
	}
}

func TestWrongFormsAreRefused(t *testing.T) {
	for _, spelled := range []string{"date:", "date:iso", "date:%Y%", "date:%Y%Q", "date:%m/%d", "date:%Y-%M-%d", "timestamp:%F %H:%m", "time:%I:%M", "time:%F", "int64:epoch", "date:percent"} {
		if _, _, err := ParseStated(spelled); err == nil {
			t.Errorf("%s was taken", spelled)
		}
	}
}

func TestLayoutsAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(12, 0))
	for form, goLayout := range map[string]string{
		"%d|%m|%Y %T%z": "02|01|2006 15:04:05-0700", "%A, %B %e %Y %I:%M:%S.%f %p %z": "Monday, January _2 2006 03:04:05.000 PM Z07:00",
		"%Y%j%H%M%S%z": "2006002150405-07:00", "%-m/%-d/%Y %R:%S %z": "1/2/2006 15:04:05 -0700",
	} {
		for range 500 {
			moment := time.Unix(random.Int64N(1e10)-5e9, 0).In(time.FixedZone("", 900*(random.IntN(96)-48)))
			spelled := moment.Format(goLayout)
			if got := readStated(t, "timestamptz:"+form, spelled); got != moment.UTC().Format(time.RFC3339) {
				t.Fatalf("%q by %q is %q", spelled, form, got)
			}
		}
	}
}
