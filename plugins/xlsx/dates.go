package xlsx

import (
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
)

// meaning is what a cell's format says of its number.
type meaning uint8

const (
	plainNumber meaning = 0
	showsDate   meaning = 1
	showsTime   meaning = 2
)

// readStyles returns the meaning of each cell style.
func (w *workbook) readStyles() ([]meaning, error) {
	type numbered struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []numbered `xml:"numFmts>numFmt"`
		Cells   []numbered `xml:"cellXfs>xf"`
	}
	if !w.has(w.styles) {
		return nil, nil
	}
	if err := w.decode(w.styles, &styles); err != nil {
		return nil, err
	}
	custom := map[int]meaning{}
	for _, format := range styles.Formats {
		custom[format.ID] = meaningOf(format.Code)
	}
	meanings := make([]meaning, len(styles.Cells))
	for i, style := range styles.Cells {
		var ok bool
		if meanings[i], ok = custom[style.ID]; !ok {
			meanings[i] = builtInMeaning(style.ID)
		}
	}
	return meanings, nil
}

// builtInMeaning follows ECMA-376 part 1, 18.8.30, East Asian and Thai formats included.
func builtInMeaning(id int) meaning {
	within := func(low, high int) bool { return id >= low && id <= high }
	switch {
	case id == 22, id == 77:
		return showsDate | showsTime
	case within(18, 21), within(32, 33), id == 45, id == 47, within(75, 76), id == 78, id == 80:
		return showsTime
	case within(14, 17), within(27, 36), within(50, 58), within(71, 74), id == 81:
		return showsDate
	}
	return plainNumber
}

// These match the parts of a format code, in lower case.
var (
	// literals are shown as they stand, or choose a colour, a locale or a padding.
	literals        = compiled(`"[^"]*"?|[\\_*!].|\[[^\]]*\]`)
	elapsed         = compiled(`\[(h+|m+|s+)\]`)
	secondsFraction = compiled(`s[.,]0+`)
	digitPlaces     = compiled(`[0#?@]|general|standard|g/`)
	// dateOrClock is no unit, and a 0 beside it is shown as it stands, as in h:mm:00.
	dateOrClock = compiled(`^[^#?@]*(yy|h:m|m:s|d[-/]m|m[-/]d)[^#?@]*$`)
	halfOfDay   = compiled(`am/pm|a/p|上午/下午`)
)

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// meaningOf reads the section of a format code that is for positive numbers. Letters
// beside digit places, as in 0.0 kg, are a unit that its writer did not quote.
func meaningOf(code string) (m meaning) {
	code = literals().ReplaceAllStringFunc(strings.ToLower(code), func(literal string) string {
		if literal[0] == '[' && elapsed().MatchString(literal) {
			return "#" // a length of time, in days
		}
		return ""
	})
	code, _, _ = strings.Cut(code, ";")
	code = secondsFraction().ReplaceAllString(code, "s")
	if digitPlaces().MatchString(code) && !dateOrClock().MatchString(code) {
		return plainNumber
	}
	code = halfOfDay().ReplaceAllString(code, "h")
	if strings.ContainsAny(code, "hs") {
		m |= showsTime
	}
	// One or two m are minutes beside hours or seconds, and else a month.
	isMonth := strings.Contains(code, "mmm") || strings.Contains(code, "m") && m == plainNumber
	if isMonth || strings.ContainsAny(code, "yde") || strings.Contains(code, "aaa") || strings.Contains(code, "bb") {
		m |= showsDate
	}
	return m
}

const (
	dayMillis = 86_400_000
	// The serial numbers of 1970-01-01.
	unixDay1900, unixDay1904 = 25569, 24107
	// leapDay is 29 February 1900, which Excel counts though there was no such day.
	leapDay = 60
	// lastSerial is 9999-12-31.
	lastSerial = 2_958_465
	// firstSerial1904 is 0001-01-01 in the 1904 system.
	firstSerial1904 = -695_055
)

// appendMoment adds a serial number as ISO text, to the millisecond, which is as
// fine as Excel keeps time. It reports false if the number is no date. Programs
// that write dates before 1900 disagree by a day on what those mean.
func appendMoment(dst []byte, serial float64, m meaning, is1904 bool) ([]byte, bool) {
	first, end := 0.0, lastSerial+1.0
	if is1904 {
		end -= unixDay1900 - unixDay1904
		if m&showsDate != 0 {
			first = firstSerial1904
		}
	}
	if !(serial >= first && serial < end) {
		return dst, false
	}
	timeOnly := serial >= 0 && serial < 1 && (m == showsTime || !is1904)
	if timeOnly {
		end = 1
	}
	// Rounding must not carry a time into a date, or the last day into the year 10000.
	total := min(int64(math.Round(serial*dayMillis)), int64(end)*dayMillis-1)
	days, millis := total/dayMillis, total%dayMillis
	switch {
	case is1904:
		days -= unixDay1904
	case days == leapDay:
		return dst, false
	case days < leapDay:
		days -= unixDay1900 - 1
	default:
		days -= unixDay1900
	}
	// The library has a fast path for this layout alone.
	start := len(dst)
	dst = time.UnixMilli(days*dayMillis+millis).UTC().AppendFormat(dst, time.RFC3339Nano)
	dst = dst[:len(dst)-len("Z")]
	switch {
	case timeOnly:
		return append(dst[:start], dst[start+len("2006-01-02T"):]...), true
	case millis == 0 && m&showsTime == 0:
		return dst[:len(dst)-len("T15:04:05")], true
	}
	return dst, true
}
