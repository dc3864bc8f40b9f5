package sdk

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/calendar"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/encoding/wrapping"
	"github.com/rugo/rugo/internal/text"
)

// Spell returns a function that appends a row's value as CSV spells it, without quotes.
// It reports false, and appends nothing, for a null.
func Spell(values arrow.Array) (func(dst []byte, row int) ([]byte, bool), error) {
	spell, err := text.Plain(values)
	isNull := arrays.NullTest(values)
	return func(dst []byte, row int) ([]byte, bool) {
		spelled := spell(dst, row)
		return spelled, len(spelled) > len(dst) || !isNull(row)
	}, err
}

// Moment is a date, a time of day, or both.
type Moment struct {
	// Days count from 1970, and Nanos from midnight.
	Days, Nanos      int64
	HasDate, HasZone bool
}

// ParseMoment reads what [Spell] makes of a date, a time or a timestamp.
func ParseMoment(spelling []byte) (Moment, bool) {
	m, ok := text.ScanMoment(spelling, text.NoOrder)
	return Moment{Days: m.Days, Nanos: m.Nanos, HasDate: m.Parts&text.HasDate != 0, HasZone: m.Parts&text.HasZone != 0}, ok
}

// SparkOptions are the read options that [SparkCalendar] takes.
func SparkOptions() core.OptionSet { return core.OptionSet{calendar.ZoneOption()} }

// SparkCalendar returns nil, unless a file's metadata says that Spark wrote it by its old
// calendar. The function then mends, in place, the dates and timestamps of a new array.
func SparkCalendar(fileMetadata map[string]string, options core.Options) func(arrow.ArrayData) error {
	if hybrid, _ := calendar.Of(metadata.SparkOf(fileMetadata, false), options); hybrid != nil {
		return hybrid.Rebase
	}
	return nil
}

// Decompress reads a stream that is compressed as a file with the extension is: .gz, .zst, .bz2 or .xz.
// A stream that is cut short is an error.
func Decompress(extension string, stored io.Reader) (io.Reader, error) {
	if _, wrapper := wrapping.Cut("stream" + extension); wrapper != nil {
		return wrapper.NewReader(stored), nil
	}
	return nil, core.Unsupported("%q is no kind of compression", extension)
}
