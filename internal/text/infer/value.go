package infer

import (
	"bytes"
	"net/netip"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/text"
)

// value is one cell, read in every way that it can be. It is the definition of
// evidence: the fast loops take only cells of which it would say nothing new.
type value struct {
	facts
	text   []byte // trimmed
	truth  bool
	number text.Number // of a triple, the reading with a decimal point
	moment text.Moment // of either order, the reading with the day first
}

// read scans a cell that is not empty.
func (r *Rules) read(v *value, cell []byte) {
	v.facts, v.text = facts{}, trim(cell)
	var isTruth bool
	switch v.truth, isTruth = text.ParseBool(v.text); {
	case isTruth:
		v.traits = isBool
	case len(v.text) == 0 || r.isNullWord(v.text):
		v.traits = isNullWord
	case r.readNumber(v), r.readMoment(v, text.ScanMoment):
	case r.Postgres && isBytea(cell):
		v.traits = isBytes
	default:
		v.traits = isWord
	}
}

// readCell is read for a cell that might be quoted.
func (r *Rules) readCell(v *value, cells *Cells, row int) {
	r.read(v, cells.At(row))
	if v.any(isNullWord) && len(v.text) > 0 && cells.isQuoted(row) {
		v.traits = isWord
	}
}

func (r *Rules) readNumber(v *value) bool {
	mark := r.Decimal
	if mark == 0 {
		mark = '.'
	}
	spelling, ok := scanNumber(v, mark)
	if !ok && r.Decimal == 0 {
		mark = ','
		spelling, ok = scanNumber(v, mark)
	}
	if !ok {
		return false
	}
	v.facts = numberFacts(v.number, v.text)
	v.traits |= spelling | formTraits(v.number.Form)
	if v.number.Form&text.Point != 0 || spelling == grouped {
		r.proveMark(v, mark)
	}
	v.traits |= plusTraits(v)
	// Nan is a name, and 192.168.100.200 an address.
	if v.any(notFinite) && string(v.text) == "Nan" || v.all(grouped|needsComma) && isAddress(v.text) {
		v.traits |= isCode
	}
	return true
}

// scanNumber reads v's text with the given decimal mark and any thousands mark.
func scanNumber(v *value, decimal byte) (spelling traits, ok bool) {
	v.number, ok = text.ScanNumber(v.text, text.MarksOf(decimal))
	if !ok {
		spelling = spaced
		v.number, ok = text.ScanSpaced(v.text, decimal)
	}
	if v.number.Form&text.Grouped != 0 {
		return spelling | grouped, ok && v.number.Form&text.Exponent == 0
	}
	return spelling, ok
}

func formTraits(form text.Form) (t traits) {
	if form&text.LeadingZero != 0 {
		t |= isCode
	}
	if form&(text.Point|text.SignedExponent) != 0 {
		t |= floatSpelling
	} else if form&text.Exponent != 0 {
		t |= bareExponent
	}
	return t
}

// plusTraits tells an amount from a telephone number. A long one settles its column at once.
func plusTraits(v *value) traits {
	const shortestTelephone = 7
	n := v.number
	// Registries of domains write a point after the country, as in +1.4155551230.
	hasCountry := n.Form == text.Plus|text.Point && n.Digits-n.Scale <= 3 && v.text[1] != '0'
	switch {
	case n.Form&text.Plus == 0, hasCountry && n.Scale == shortestTelephone:
		return 0
	case hasCountry && n.Scale > shortestTelephone:
		return plusWhole
	case n.Form&text.Point != 0 || v.any(triples):
		return plusFraction
	case n.Digits >= shortestTelephone:
		return isCode
	}
	return plusWhole
}

// proveMark records what a number that was read with mark says of the marks.
func (r *Rules) proveMark(v *value, mark byte) {
	n := v.number
	doubtful := r.Decimal == 0 && mark == '.' && !v.any(spaced) && n.Digits > 3 && n.Digits <= 6
	switch form := n.Form &^ (text.Negative | text.Plus); {
	case doubtful && form == text.Grouped:
		v.facts = facts{isNumber | commaTriple, uint8(n.Digits - 3), 3}
	case doubtful && form == text.Point && n.Scale == 3 && r.Delimiter != ',':
		v.traits = isNumber | pointTriple
	default:
		v.traits |= markProof(mark)
	}
}

func markProof(mark byte) traits {
	if mark == ',' {
		return needsComma
	}
	return needsPoint
}

func isAddress(cell []byte) bool {
	if bytes.Count(cell, []byte{'.'}) != 3 {
		return false
	}
	_, err := netip.ParseAddr(string(cell))
	return err == nil
}

func (r *Rules) readMoment(v *value, scan func([]byte, text.DateOrder) (text.Moment, bool)) bool {
	order := r.Order
	if order == text.NoOrder {
		order = text.DayFirst
	}
	var ok bool
	if v.moment, ok = scan(v.text, order); !ok && r.Order == text.NoOrder {
		order = text.MonthFirst
		v.moment, ok = scan(v.text, order)
	}
	if !ok {
		return false
	}
	v.traits = momentTraits(v.moment)
	if v.moment.Parts&text.Ordered != 0 {
		proof := orderProof(order)
		if r.Order == text.NoOrder && order == text.DayFirst {
			if swapped, ok := scan(v.text, text.MonthFirst); ok {
				proof = eitherOrder | momentTraits(swapped)
			}
		}
		v.traits |= proof
	}
	return true
}

func orderProof(order text.DateOrder) traits {
	if order == text.MonthFirst {
		return needsMonthFirst
	}
	return needsDayFirst
}

const (
	// nanosDays is how many days around 1970 can all be counted in nanoseconds.
	nanosDays = 106_750
	// farDays is beyond the year 9999, and within reach of every inferred type.
	farDays = 3_000_000
)

func momentTraits(m text.Moment) (t traits) {
	switch m.Parts & (text.HasDate | text.HasTime | text.HasZone) {
	case text.HasDate:
		t = isDate
	case text.HasTime:
		t = isTime
	case text.HasDate | text.HasTime:
		t = isTimestamp
	default:
		t = isZoned
	}
	if m.NeedsNanos() {
		t |= needsNanos
	}
	if uint64(m.Days+nanosDays) > 2*nanosDays {
		if _, ok := m.In(arrow.Nanosecond); !ok {
			t |= beyondNanos
		}
		if uint64(m.Days+farDays) > 2*farDays {
			t = isWord
		}
	}
	return t
}
