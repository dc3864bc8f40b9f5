package text

// cursor reads the parts of a moment or period. After a mistake it goes on
// harmlessly, so that callers check once, at the end.
type cursor struct {
	text   []byte
	at     int
	failed bool

	takesShortYears bool
}

func (c *cursor) finished() bool { return !c.failed && c.at == len(c.text) }

func (c *cursor) require(condition bool) { c.failed = c.failed || !condition }

// peek returns the next byte, or zero at the end.
func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

// skip passes the prefix, if it is next.
func (c *cursor) skip(prefix string) bool {
	end := c.at + len(prefix)
	if end > len(c.text) || string(c.text[c.at:end]) != prefix {
		return false
	}
	c.at = end
	return true
}

// digits reads from fewest to most digits, and returns their value and number.
func (c *cursor) digits(fewest, most int) (value int64, count int) {
	for ; count < most && isDigit(c.peek()); count++ {
		value = value*10 + int64(c.text[c.at]-'0')
		c.at++
	}
	c.require(count >= fewest)
	return value, count
}

func (c *cursor) number(fewest, most int) int64 {
	value, _ := c.digits(fewest, most)
	return value
}

// fraction reads a fraction of a second, if one is next, as nanoseconds.
func (c *cursor) fraction() int64 {
	if !c.skip(".") && !c.skip(",") {
		return 0
	}
	value, count := c.digits(1, 9)
	for c.peek() == '0' {
		c.at++
	}
	return value * int64(tens[9-count])
}

func (c *cursor) letters() []byte {
	start := c.at
	for c.peek()|0x20-'a' < 26 {
		c.at++
	}
	return c.text[start:c.at]
}

func scanCompactMoment(text []byte) (Moment, bool) {
	c := cursor{text: text}
	year, month, day := c.number(4, 4), c.number(2, 2), c.number(2, 2)
	days, exists := daysOf(uint32(year), uint32(month), uint32(day))
	m := Moment{Days: int64(days), Parts: HasDate}
	if c.finished() {
		return m, exists
	}
	_ = c.skip("T") || c.skip(" ")
	if rest := text[c.at:]; len(rest) > 2 && (rest[1] == ':' || rest[2] == ':') {
		m = c.clock(m)
	} else {
		hour, minute, second := c.number(2, 2), c.number(2, 2), c.number(2, 2)
		m = c.withTime(m, hour, minute, second, c.fraction())
	}
	m = c.zone(m)
	return m, exists && c.finished()
}

func scanAnyMoment(c cursor, order DateOrder) (Moment, bool) {
	text := c.text
	if len(text) >= 4 && (text[1] == ':' || text[2] == ':') {
		m := c.clock(Moment{})
		// Alone, 1:30 is as likely a ratio or a length of time.
		return m, c.finished() && len(text) > len("1:30")
	}
	m := c.date(order)
	if !c.failed && c.at < len(text) {
		c.require(c.skip(", ") || c.skip("  ") || c.skip(" ") || c.skip("T") || c.skip("t"))
		m = c.zone(c.clock(m))
	}
	return m, c.finished()
}

func (c *cursor) date(order DateOrder) Moment {
	var year, month, day int64
	parts := HasDate
	switch first := c.peek(); {
	case first == '+' || first == '-':
		c.at++
		year = c.number(4, 12)
		if first == '-' {
			year = -year
		}
		month, day = c.monthAndDay("-", 2)
	case isDigit(first):
		lead, count := c.digits(1, 4)
		switch {
		case count == 4 && c.peek() == '/':
			year = lead
			month, day = c.monthAndDay("/", 1)
		case count == 4:
			year = lead
			month, day = c.monthAndDay("-", 2)
		default:
			c.require(count <= 2)
			year, month, day, parts = c.yearLast(lead, order)
		}
	default:
		month = c.monthName()
		c.require(c.skip(" "))
		day = c.number(1, 2)
		c.require(c.skip(", ") || c.skip(" "))
		year, parts = c.year(parts)
	}
	eras, year := floorDivide(year, yearsPerEra)
	days, exists := daysOf(uint32(year), uint32(month), uint32(day))
	c.require(exists)
	return Moment{Days: eras*daysPerEra + int64(days), Parts: parts}
}

func (c *cursor) monthAndDay(separator string, fewest int) (month, day int64) {
	c.require(c.skip(separator))
	month = c.number(fewest, 2)
	c.require(c.skip(separator))
	return month, c.number(fewest, 2)
}

// yearLast reads the rest of 31.01.2024, 1/31/2024 or 31 Jan 2024.
func (c *cursor) yearLast(lead int64, order DateOrder) (year, month, day int64, parts Parts) {
	separator := c.peek()
	c.require(separator == '/' || separator == '.' || separator == '-' || separator == ' ')
	if c.failed {
		return 0, 0, 0, 0
	}
	c.at++
	day, parts = lead, HasDate
	if isDigit(c.peek()) {
		c.require(order != NoOrder && separator != ' ')
		if month, parts = c.number(1, 2), parts|Ordered; order == MonthFirst {
			month, day = day, month
		}
	} else {
		month = c.monthName()
	}
	c.require(c.peek() == separator)
	c.at++
	year, parts = c.year(parts)
	return year, month, day, parts
}

// year reads one that ends a date, and adds to the date's parts.
func (c *cursor) year(parts Parts) (int64, Parts) {
	year, count := c.digits(2, 4)
	if count == 2 && c.takesShortYears {
		return fullYear(year), parts | ShortYear
	}
	c.require(count == 4)
	return year, parts
}

// fullYear gives two digits their century, as POSIX does.
func fullYear(year int64) int64 {
	if year >= 69 {
		return 1900 + year
	}
	return 2000 + year
}

var monthNames = [...]string{
	"january", "february", "march", "april", "may", "june",
	"july", "august", "september", "october", "november", "december",
}

// monthName reads an English month, whole or as three letters; zero if it is none.
func (c *cursor) monthName() int64 {
	word := c.letters()
	for i, name := range &monthNames {
		if isWord(word, name[:3]) || isWord(word, name) {
			return int64(i + 1)
		}
	}
	if isWord(word, "sept") {
		return 9
	}
	return 0
}

func (c *cursor) clock(m Moment) Moment {
	hour := c.number(1, 2)
	c.require(c.skip(":"))
	minute := c.number(2, 2)
	var second, nanos int64
	if c.skip(":") {
		second = c.number(2, 2)
		nanos = c.fraction()
	}
	end := c.at
	// Newer locale data puts a narrow no-break space before AM and PM.
	_ = c.skip(" ") || c.skip("\u202f")
	if word := c.letters(); isWord(word, "am") || isWord(word, "pm") {
		c.require(hour >= 1 && hour <= 12)
		if hour %= 12; isWord(word, "pm") {
			hour += 12
		}
	} else {
		c.at = end
	}
	return c.withTime(m, hour, minute, second, nanos)
}

func (c *cursor) withTime(m Moment, hour, minute, second, nanos int64) Moment {
	c.require(hour < 24 && minute < 60 && second < 60)
	m.Nanos = (hour*3600+minute*60+second)*nanosPerSecond + nanos
	m.Parts |= HasTime
	return m
}

// zone reads an offset, unless the text has ended, and moves the moment to UTC.
func (c *cursor) zone(m Moment) Moment {
	if c.at >= len(c.text) {
		return m
	}
	m.Parts |= HasZone
	c.skip(" ")
	if c.skipUTC() {
		return m
	}
	return m.earlier(c.offset())
}

func (c *cursor) skipUTC() bool { return c.skip("Z") || c.skip("z") || c.skip("UTC") || c.skip("GMT") }

// offset reads +01, +0130, +01:30 or +01:30:15, as seconds.
func (c *cursor) offset() int64 {
	negative := c.skip("-")
	c.require(negative || c.skip("+"))
	hour := c.number(2, 2)
	var minute, second int64
	if c.skip(":") || isDigit(c.peek()) {
		minute = c.number(2, 2)
		if c.skip(":") {
			second = c.number(2, 2)
		}
	}
	c.require(hour < 24 && minute < 60 && second < 60)
	seconds := hour*3600 + minute*60 + second
	if negative {
		return -seconds
	}
	return seconds
}
