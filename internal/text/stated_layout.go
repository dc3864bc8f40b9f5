package text

import (
	"errors"
	"fmt"
	"strings"
)

// layout is a strftime layout, read in English.
type layout []layoutStep

// layoutStep is a directive, or else one byte that stands for itself.
type layoutStep struct {
	directive, literal byte
	// isCrowded says that digits stand next to the directive's, which must then have their zeros.
	isCrowded bool
}

// shorthands also drop the flags for padding, which is optional anyway.
var shorthands = strings.NewReplacer(
	"%%", "%%", "%F", "%Y-%m-%d", "%D", "%m/%d/%y", "%T", "%H:%M:%S", "%R", "%H:%M",
	"%B", "%b", "%h", "%b", "%A", "%a", "%P", "%p", "%Z", "%z", "%:z", "%z", "%k", "%H", "%l", "%I", "%e", "%d",
	"%-d", "%d", "%-m", "%m", "%-H", "%H", "%-I", "%I", "%-M", "%M", "%-S", "%S", "%-j", "%j",
)

const (
	numberDirectives = "YymdjHIMSf"
	wordDirectives   = "bapz"
)

// parseLayout's errors read on from the layout.
func parseLayout(spelled string, isTime bool) (steps layout, err error) {
	var seen string
	for rest := shorthands.Replace(spelled); rest != ""; rest = rest[1:] {
		if rest[0] != '%' {
			steps = append(steps, layoutStep{literal: rest[0]})
			continue
		}
		switch rest = rest[1:]; {
		case rest == "":
			return nil, errors.New("ends in a lone %")
		case rest[0] == '%':
			steps = append(steps, layoutStep{literal: '%'})
		case strings.IndexByte(numberDirectives+wordDirectives, rest[0]) < 0:
			return nil, fmt.Errorf("has %%%.1s, which is none of %%Y %%y %%m %%b %%d %%j %%a %%H %%I %%p %%M %%S %%f %%z", rest)
		default:
			steps = append(steps, layoutStep{directive: rest[0]})
			seen += rest[:1]
		}
	}
	for i := 1; i < len(steps); i++ {
		if steps[i-1].isNumber() && steps[i].isNumber() {
			steps[i-1].isCrowded, steps[i].isCrowded = true, true
		}
	}
	return steps, checkDirectives(seen, isTime)
}

func (s layoutStep) isNumber() bool { return strings.IndexByte(numberDirectives, s.directive) >= 0 }

// checkDirectives refuses a layout that could only be read by guessing or dropping a part.
func checkDirectives(seen string, isTime bool) error {
	has := func(directives string) bool { return strings.ContainsAny(seen, directives) }
	for _, alike := range []string{"Yy", "mbj", "dj", "HI", "M", "S", "f", "p", "z"} {
		if strings.IndexAny(seen, alike) != strings.LastIndexAny(seen, alike) {
			return errors.New("has a part twice; %m is the month, and %M the minute")
		}
	}
	switch {
	case isTime && has("Yymbdjaz"):
		return errors.New("has a date or a zone, which a time does not hold")
	case !isTime && !has("Yy"):
		return errors.New("has no year, %Y or %y")
	case has("d") && !has("mb"):
		return errors.New("has a day and no month, %m or %b")
	case has("MSf") && !has("HI"):
		return errors.New("has no hour; %m is the month, and %M the minute")
	case has("I") != has("p"):
		return errors.New("needs %I and %p together")
	}
	return nil
}

// layoutValues are the parts that a layout has read.
type layoutValues struct {
	year, month, day, yearDay, weekday int64
	hour, minute, second, nanos        int64
	offset                             int64
	parts                              Parts
}

func (l layout) scan(text []byte) (Moment, bool) {
	c := cursor{text: text}
	v := layoutValues{month: 1, day: 1, weekday: -1}
	for _, step := range l {
		step.read(&c, &v)
	}
	days, exists := daysOf(uint32(v.year), uint32(v.month), uint32(v.day))
	m := Moment{Days: int64(days), Nanos: (v.hour*3600+v.minute*60+v.second)*nanosPerSecond + v.nanos, Parts: v.parts}
	if v.yearDay > 0 {
		m.Days += v.yearDay - 1
		lastDay, _ := daysOf(uint32(v.year), 12, 31)
		c.require(m.Days <= int64(lastDay))
	}
	if v.weekday >= 0 {
		_, weekday := floorDivide(m.Days, 7)
		c.require(weekday == v.weekday)
	}
	if v.parts&HasDate == 0 {
		m.Days = 0
	}
	return m.earlier(v.offset), exists && c.finished()
}

func (s layoutStep) read(c *cursor, v *layoutValues) {
	switch s.directive {
	case 'Y':
		v.year, v.parts = c.number(4, 4), v.parts|HasDate
	case 'y':
		v.year, v.parts = fullYear(c.number(2, 2)), v.parts|HasDate
	case 'm':
		v.month = s.number(c, 2, 1, 12)
	case 'b':
		v.month = c.monthName()
	case 'd':
		v.day = s.number(c, 2, 1, 31)
	case 'j':
		v.yearDay = s.number(c, 3, 1, 366)
	case 'a':
		v.weekday = c.weekday()
	case 'H':
		v.hour, v.parts = s.number(c, 2, 0, 23), v.parts|HasTime
	case 'I':
		v.hour, v.parts = v.hour+s.number(c, 2, 1, 12)%12, v.parts|HasTime
	case 'p':
		word := c.letters()
		c.require(isWord(word, "am") || isWord(word, "pm"))
		if isWord(word, "pm") {
			v.hour += 12
		}
	case 'M':
		v.minute = s.number(c, 2, 0, 59)
	case 'S':
		v.second = s.number(c, 2, 0, 59)
	case 'f':
		value, count := c.digits(1, 9)
		v.nanos = value * int64(tens[9-count])
	case 'z':
		v.parts |= HasZone
		if !c.skipUTC() {
			v.offset = c.offset()
		}
	default:
		s.skipLiteral(c)
	}
}

// skipLiteral lets a space stand for several, as before a day that is padded with one.
func (s layoutStep) skipLiteral(c *cursor) {
	switch {
	case s.literal == ' ':
		c.require(c.peek() == ' ' || c.at > 0 && c.text[c.at-1] == ' ')
		for c.peek() == ' ' {
			c.at++
		}
	case c.at < len(c.text) && c.peek() == s.literal:
		c.at++
	default:
		c.failed = true
	}
}

func (s layoutStep) number(c *cursor, width int, least, most int64) int64 {
	fewest := 1
	if s.isCrowded {
		fewest = width
	}
	value := c.number(fewest, width)
	c.require(value >= least && value <= most)
	return value
}

// weekdayNames begin with that of 1970-01-01.
var weekdayNames = [...]string{"thursday", "friday", "saturday", "sunday", "monday", "tuesday", "wednesday"}

func (c *cursor) weekday() int64 {
	word := c.letters()
	for i, name := range &weekdayNames {
		if isWord(word, name[:3]) || isWord(word, name) {
			return int64(i)
		}
	}
	c.failed = true
	return 0
}
