package text

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
)

type formKind uint8

const (
	layoutForm formKind = iota
	epochForm
	excelForm
	percentForm
)

// statedForm is the FORM of TYPE:FORM.
type statedForm struct {
	name   string
	kind   formKind
	unit   arrow.TimeUnit
	layout layout
}

// namedForms begin with those that count from 1970, in the order of their units.
var namedForms = []string{"epoch", "epoch-ms", "epoch-us", "epoch-ns", "excel", "percent"}

// parseForm reads a form for a type, or for the items of a list.
func parseForm(name string, t arrow.DataType) (*statedForm, error) {
	t = arrays.ResolvedType(t)
	if list, ok := t.(arrow.ListLikeType); ok {
		return parseForm(name, list.Elem())
	}
	id := t.ID()
	isDate := id == arrow.DATE32 || id == arrow.DATE64 || id == arrow.TIMESTAMP
	isTime := id == arrow.TIME32 || id == arrow.TIME64
	form := &statedForm{name: name}
	suits := isDate || isTime
	switch index := slices.Index(namedForms, strings.ToLower(name)); {
	case index < 0 && !strings.Contains(name, "%"):
		return nil, fmt.Errorf("%q is not a form: use a layout such as %%d/%%m/%%Y, or one of %s%s",
			name, strings.Join(namedForms, ", "), core.DidYouMean(name, namedForms))
	case index < 0:
		var err error
		if form.layout, err = parseLayout(name, isTime); err != nil && suits {
			return nil, fmt.Errorf("the layout %q %w", name, err)
		}
	case namedForms[index] == "percent":
		form.kind, suits = percentForm, IsNumeric(t)
	case namedForms[index] == "excel":
		form.kind = excelForm
	default:
		form.kind, form.unit, suits = epochForm, arrow.TimeUnit(index), isDate
	}
	if !suits {
		return nil, fmt.Errorf("%q is not a form of %s", name, TypeName(t))
	}
	return form, nil
}

// IsNumeric reports whether t is a type of integers, floats or decimals.
func IsNumeric(t arrow.DataType) bool {
	return arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID()) || t.ID() == arrow.FLOAT16
}

// moment reads a value for a type that has these parts.
func (f *statedForm) moment(text []byte, decimal byte, wanted Parts) (Moment, bool) {
	if f.kind == layoutForm {
		return f.layout.scan(text)
	}
	n, ok := ScanNumber(text, Marks{Decimal: decimal})
	switch {
	case !ok:
		return Moment{}, false
	case f.kind == excelForm:
		serial, _ := n.Float64(text)
		return fromSerial(serial, wanted)
	}
	m, ok := fromEpoch(n, text, f.unit)
	m.Parts = HasDate | HasTime | wanted&HasZone
	return m, ok
}

// fromEpoch counts in the coarsest unit that leaves no fraction, which reaches furthest.
func fromEpoch(n Number, text []byte, unit arrow.TimeUnit) (Moment, bool) {
	for ; unit <= arrow.Nanosecond; unit++ {
		if count, ok := n.Int64(text); ok {
			days, rest := floorDivide(count, secondsPerDay*perSecond(unit))
			return Moment{Days: days, Nanos: rest * int64(unit.Multiplier())}, true
		}
		n.Scale -= 3
		n.Form |= Exponent
	}
	return Moment{}, false
}

// fromSerial reads Excel's days since 1900, to the millisecond, which is as fine as Excel keeps time.
func fromSerial(serial float64, wanted Parts) (Moment, bool) {
	const (
		unixDay = 25569
		// leapDay is 29 February 1900, which Excel counts though there was no such day.
		leapDay = 60
		// endDay follows 9999-12-31.
		endDay = 2_958_466
	)
	if !(serial >= 0 && serial < endDay) {
		return Moment{}, false
	}
	days, millis := floorDivide(int64(math.Round(serial*secondsPerDay*1e3)), secondsPerDay*1e3)
	if wanted&HasDate == 0 {
		return Moment{Nanos: millis * 1e6, Parts: HasTime}, days == 0
	}
	exists := days != 0 && days != leapDay
	if days < leapDay {
		days++
	}
	return Moment{Days: days - unixDay, Nanos: millis * 1e6, Parts: HasDate | HasTime}, exists
}
