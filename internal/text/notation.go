package text

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/rugo/rugo/core"
)

// Notation says how the cells of a column spell bools, numbers and moments. The zero value
// takes only what rugo writes, and its near kin.
type Notation struct {
	Marks Marks
	Order DateOrder
	// Leniency, if set, adds the spellings of exports, or puts a form in their place.
	Leniency *Leniency
	// IsSurveyed says that Marks and Order are all that the column's values show. Otherwise a
	// lenient column takes them from the first value that has any.
	IsSurveyed bool
	// MarksAreOfNumbers says that Marks hold only for bare numbers, and not for amounts.
	MarksAreOfNumbers bool

	// refusal says why the last value was not read, if there is more to say than that.
	refusal string
}

func (n *Notation) readBool(text []byte) (value, ok bool) {
	if value, ok = ParseBool(text); ok || n.Leniency == nil {
		return value, ok
	}
	if string(text) == "1" || isWord(text, "t") || isWord(text, "y") || isWord(text, "yes") {
		return true, true
	}
	return false, string(text) == "0" || isWord(text, "f") || isWord(text, "n") || isWord(text, "no")
}

// readNumber also returns the text that the methods of the number take.
func (n *Notation) readNumber(text []byte) (number Number, digits []byte, ok bool) {
	l := n.Leniency
	if !l.HasForm() {
		number, ok = ScanNumber(text, n.Marks)
		if l == nil {
			return number, text, ok
		}
		if ok {
			return number, text, n.IsSurveyed || number.Form&Point == 0 || n.keepsMark('.')
		}
	}
	amount, ok := CutAmount(text)
	if !ok {
		return number, text, false
	}
	if amount.Percent != l.HasForm() {
		if amount.Percent {
			n.refusal = ", unless the type has the form percent, as in float64:percent"
		}
		return number, text, false
	}
	if n.IsSurveyed && !n.MarksAreOfNumbers {
		number, ok = amount.scan(cmp.Or(n.Marks.Decimal, '.'))
	} else {
		number, ok = n.scanByLooks(&amount)
	}
	return number, amount.Digits, ok && n.keepsCurrency(amount.Currency)
}

// scanByLooks takes the point for the decimal mark, unless only the comma can be.
func (n *Notation) scanByLooks(amount *Amount) (Number, bool) {
	number, ok := amount.scan('.')
	if !ok {
		number, ok = amount.scan(',')
		return number, ok && n.keepsMark(',')
	}
	if !bytes.ContainsAny(amount.Digits, ".,") {
		return number, true
	}
	if amount.IsDoubtful() {
		n.refusal = ", since its mark may be a decimal mark or a thousands mark"
		return number, false
	}
	return number, n.keepsMark('.')
}

func (n *Notation) keepsMark(decimal byte) bool {
	if !agrees(&n.Leniency.mark, uint32(decimal)) {
		n.refusal = ", since other values have the other decimal mark"
		return false
	}
	return true
}

func (n *Notation) keepsCurrency(sign []byte) bool {
	if sign == nil {
		return true
	}
	if first := n.Leniency.Currency(sign); first != string(sign) {
		n.refusal = ", since other values are in " + first
		return false
	}
	return true
}

// readMoment reads a value for a type that has these parts.
func (n *Notation) readMoment(text []byte, wanted Parts) (Moment, bool) {
	l := n.Leniency
	if l.HasForm() {
		return l.form.moment(text, n.Marks.Decimal, wanted)
	}
	m, ok := ScanMoment(text, n.Order)
	if ok || l == nil || wanted&HasDate == 0 {
		return m, ok
	}
	if m, ok = ScanExportedMoment(text, n.Order); !ok && !n.IsSurveyed {
		m, ok = n.orderByLooks(text)
	}
	if ok && m.Parts&ShortYear != 0 {
		l.noteShortYear()
	}
	return m, ok
}

// orderByLooks reads a date that means the same, or nothing, in the other order.
func (n *Notation) orderByLooks(text []byte) (Moment, bool) {
	dayFirst, hasDayFirst := ScanExportedMoment(text, DayFirst)
	monthFirst, hasMonthFirst := ScanExportedMoment(text, MonthFirst)
	switch {
	case hasDayFirst && hasMonthFirst && dayFirst == monthFirst:
		return dayFirst, true
	case hasDayFirst && !hasMonthFirst && agrees(&n.Leniency.order, uint32(DayFirst)):
		return dayFirst, true
	case hasMonthFirst && !hasDayFirst && agrees(&n.Leniency.order, uint32(MonthFirst)):
		return monthFirst, true
	case hasDayFirst || hasMonthFirst:
		n.refusal = fmt.Sprintf(", since the order of day and month is not known; %s takes a layout, as in date:%%d/%%m/%%Y", core.Flag("type"))
	}
	return Moment{}, false
}
