package infer

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/text"
)

// relaxed is the evidence of a column as a stated type would read it: an amount or a
// percentage counts as its number, and a date may have a two-digit year. It never decides an
// inferred type. It gives a stated one its notation, and a note the type to offer.
type relaxed struct {
	facts     facts
	spellings spellings
	currency  string
	// first is the first value that only a stated type takes.
	first witness
}

// spellings is a set of the ways in which values were spelled.
type spellings uint8

const (
	asInferred spellings = 1 << iota
	asAmount
	asPercent
	asExportedDate
	inSeveralCurrencies
)

// isClosed reports whether no type holds the values, whatever follows.
func (e *relaxed) isClosed() bool { return e.facts.onlyText() }

// add takes in a value that inference has read.
func (e *relaxed) add(v *value) {
	if e.facts = e.facts.with(v.facts); !v.any(isNullWord) {
		e.spellings |= asInferred
	}
}

func (e *relaxed) addCurrency(sign string) {
	if e.currency == "" {
		e.currency = strings.Clone(sign)
	} else if sign != "" && sign != e.currency {
		e.spellings |= inSeveralCurrencies
	}
}

func (e *relaxed) merge(later *relaxed, linesBefore int64) {
	if e.isClosed() {
		return
	}
	if e.first.value == "" {
		e.first = later.first
		e.first.line += linesBefore
	}
	e.facts = e.facts.with(later.facts)
	e.spellings |= later.spellings
	e.addCurrency(later.currency)
}

// observe takes in the cells from a row on, of a column that inference has left as text.
func (e *relaxed) observe(cells *Cells, from int, rules *Rules) {
	var v value
	for row := from; row < len(cells.Spans) && !e.isClosed(); row++ {
		if len(cells.At(row)) == 0 {
			continue
		}
		spelling, currency := rules.readRelaxed(&v, cells.At(row))
		if v.any(isNullWord) && len(v.text) > 0 && cells.isQuoted(row) {
			v.traits = isWord
		}
		if spelling == asInferred {
			e.add(&v)
			continue
		}
		if e.first.value == "" {
			e.first = witness{line: cells.Line(row), value: excerpt(cells.At(row))}
		}
		if v.any(triples) {
			// Its scale waits for the decimal mark.
			v.digits, v.scale = v.digits+3, 0
		}
		e.facts = e.facts.with(v.facts)
		e.spellings |= spelling
		if currency != nil && string(currency) != e.currency {
			e.addCurrency(string(currency))
		}
	}
}

// readRelaxed is read for a cell that may be spelled as exports do.
func (r *Rules) readRelaxed(v *value, cell []byte) (_ spellings, currency []byte) {
	cell = trim(cell)
	amount, isAmount := text.CutAmount(cell)
	isAdorned := isAmount && len(amount.Digits) < len(cell)
	isOnlySigned := len(amount.Digits) == len(cell)-1 && (cell[0] == '-' || cell[0] == '+')
	isRefused := r.DecimalIsOfNumbers && amount.IsDoubtful()
	if isAdorned && !isOnlySigned && !isRefused {
		v.facts, v.text = facts{}, amount.Digits
		if r.readNumber(v) {
			// No code is written as an amount.
			v.traits &^= isCode | spaced
			if amount.Percent {
				return asPercent, nil
			}
			return asAmount, amount.Currency
		}
	}
	if r.read(v, cell); v.any(isWord) && r.readMoment(v, text.ScanExportedMoment) {
		return asExportedDate, nil
	}
	return asInferred, nil
}

// statedFacts are those that settle the notation of a column whose type is stated.
func (c *Column) statedFacts() facts {
	// A plugin of an earlier release sends no relaxed evidence.
	if c.IsText() && c.relaxed.facts.traits != 0 {
		return c.relaxed.facts
	}
	return c.facts
}

// offer says what every value of a text column is, and gives the flags that read them. The
// evidence is the column's in all the files that are read with this one.
func (t *Table) offer(column int, e *relaxed) (kind, flags string) {
	if e.isClosed() || t.Columns[column].relaxed.first.value == "" {
		return "", ""
	}
	kind, typeName := "a date", text.TypeName(e.facts.dataType())
	doubt := ""
	switch e.spellings {
	case asExportedDate, asExportedDate | asInferred:
		if t.Rules.Order == text.NoOrder && e.facts.any(eitherOrder) && !e.facts.any(orderProofs) {
			doubt = " with --date-order"
		}
	case asAmount, asAmount | asInferred, asPercent:
		mark := t.statedPlan(column, t.habits(), arrow.Field{Type: &arrow.Decimal128Type{Precision: maxDigits}}).mark
		if e.facts.any(needsComma) && mark != ',' {
			doubt = " --decimal comma"
		} else if mark == 0 {
			doubt = " with --decimal"
		}
		kind, typeName = e.numberType(mark)
	default:
		return "", ""
	}
	if typeName == "" {
		return "", ""
	}
	return kind, text.TypeFlag(t.Names[column], typeName) + doubt
}

// numberType names no type if none holds every value.
func (e *relaxed) numberType(mark byte) (kind, typeName string) {
	digits, scale := int(e.facts.digits), int(e.facts.scale)
	hasFractionTriples := e.facts.any(pointTriple) && mark != ',' || e.facts.any(commaTriple) && mark != '.'
	if hasFractionTriples {
		scale = max(scale, 3)
	}
	const usualDigits = 18
	// Inference's own triples have counted only the digits before their mark.
	precision := max(usualDigits, digits+scale, len("123456")+scale)
	switch {
	case precision > maxDigits || e.facts.any(notFinite):
		return "", ""
	case e.spellings != asPercent:
		return "an amount", fmt.Sprintf("decimal(%d,%d)", precision, scale)
	case digits+scale <= floatDigits:
		return "a percentage", "float64:percent"
	}
	return "a percentage", fmt.Sprintf("decimal(%d,%d):percent", precision, scale+2)
}
