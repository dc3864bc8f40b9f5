package infer

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/text"
)

// traits is a set of facts about values, each of which rules some types out.
type traits uint32

const (
	// Every value is of one class.
	isBool traits = 1 << iota
	isNumber
	isDate
	isTimestamp
	isZoned
	isTime
	isWord
	isNullWord // or only spaces

	isCode        // a leading zero, or the plus sign of a long integer, which a number would lose
	fraction      // not spelled as an integer
	beyondInt     // an integer that int64 does not hold
	beyondFloat   // would be rounded by float64
	notFinite     // NaN or infinity
	grouped       // has thousands marks
	bareExponent  // 12E3, as likely a code
	spaced        // 1 250 or 1'250, as likely a telephone number
	floatSpelling // a decimal mark or a signed exponent, which shows that those are numbers

	needsPoint  // a number only if the decimal mark is a point
	needsComma  // a number only if it is a comma
	pointTriple // 1.250, a number either way
	commaTriple // 1,250

	needsDayFirst
	needsMonthFirst
	eitherOrder
	needsNanos
	beyondNanos // too far from 1970 to count in nanoseconds

	plusWhole    // +4420, as likely a telephone number
	plusFraction // +0.75, which shows that those are amounts
	isBytes      // a class, but only where PostgreSQL spells the values

	typedClasses = isBool | isNumber | isDate | isTimestamp | isZoned | isTime | isBytes
	markProofs   = needsPoint | needsComma
	triples      = pointTriple | commaTriple
	orderProofs  = needsDayFirst | needsMonthFirst
	notation     = markProofs | triples | orderProofs | eitherOrder
)

func (t traits) all(wanted traits) bool { return t&wanted == wanted }
func (t traits) any(wanted traits) bool { return t&wanted != 0 }

// maxDigits is the precision of inferred decimals. Using all of it means that a
// late, large value does not change the type.
const maxDigits = 38

// facts is all that decides the type of some values.
type facts struct {
	traits
	// The most digits before and after the decimal mark, up to maxDigits+1.
	digits, scale uint8
}

func (f facts) with(other facts) facts {
	return facts{f.traits | other.traits, max(f.digits, other.digits), max(f.scale, other.scale)}
}

// onlyText reports whether no further value could give the values another type.
func (f facts) onlyText() bool {
	classes := f.traits & typedClasses
	if classes.any(isTimestamp) {
		classes &^= isDate
	}
	return classes&(classes-1) != 0 || f.any(isWord|isCode) ||
		f.all(markProofs) || f.all(orderProofs) || f.all(needsNanos|beyondNanos) ||
		f.any(beyondFloat) && !f.fitDecimal()
}

func (f facts) fitDecimal() bool { return !f.any(notFinite) && f.digits+f.scale <= maxDigits }

// dataType is the narrowest type for values whose notation has been settled.
func (f facts) dataType() arrow.DataType {
	unit := arrow.Microsecond
	if f.any(needsNanos) {
		unit = arrow.Nanosecond
	}
	switch {
	case f.onlyText():
	case f.any(isBool):
		return arrow.FixedWidthTypes.Boolean
	case f.any(isBytes):
		return arrow.BinaryTypes.Binary
	case f.any(isNumber) && !f.looksLikeCodes():
		return f.numberType()
	case f.any(isTimestamp):
		return &arrow.TimestampType{Unit: unit}
	case f.any(isZoned):
		return &arrow.TimestampType{Unit: unit, TimeZone: "UTC"}
	case f.any(isDate):
		return arrow.FixedWidthTypes.Date32
	case f.any(isTime):
		return &arrow.Time64Type{Unit: unit}
	}
	return arrow.BinaryTypes.String
}

func (f facts) looksLikeCodes() bool {
	return f.any(bareExponent|spaced) && !f.any(floatSpelling) || f.any(plusWhole) && !f.any(plusFraction)
}

func (f facts) numberType() arrow.DataType {
	switch {
	case !f.any(fraction | beyondInt):
		return arrow.PrimitiveTypes.Int64
	case f.any(fraction) && !f.any(beyondFloat):
		return arrow.PrimitiveTypes.Float64
	case f.fitDecimal():
		return &arrow.Decimal128Type{Precision: maxDigits, Scale: int32(f.scale)}
	}
	return arrow.BinaryTypes.String
}

// Numbers is the evidence of values that are known to be numbers, as JSON's are.
// The zero value has seen none.
type Numbers struct{ facts facts }

// Add takes in a number that was scanned from spelling.
func (e *Numbers) Add(n text.Number, spelling []byte) {
	if e.facts.any(beyondFloat) && n.Digits > floatDigits && (!n.IsInteger() || e.facts.any(beyondInt) || fitsInt(n, spelling)) {
		// Proving a misfit is slow, and only the count of digits can still be news.
		e.facts = e.facts.with(digitFacts(n))
		return
	}
	e.facts = e.facts.with(numberFacts(n, spelling))
}

// Merge takes in all that other has seen.
func (e *Numbers) Merge(other Numbers) { e.facts = e.facts.with(other.facts) }

// Type is int64, float64 or a decimal, or string if none of them holds every number.
func (e Numbers) Type() arrow.DataType { return e.facts.numberType() }

func fitsInt(n text.Number, spelling []byte) bool {
	_, fits := n.Int64(spelling)
	return fits
}

func digitFacts(n text.Number) facts {
	f := facts{traits: isNumber, scale: digitCount(n.Scale)}
	if n.Digits > 0 {
		f.digits = digitCount(n.Digits - n.Scale)
	}
	if !n.IsInteger() {
		f.traits |= fraction
	}
	return f
}

// numberFacts looks at a number's value, and not at how it is spelled.
func numberFacts(n text.Number, spelling []byte) facts {
	f := digitFacts(n)
	if n.Digits <= floatDigits && uint32(n.Scale) <= maxDigits && n.Form&(text.NaN|text.Infinity) == 0 {
		return f
	}
	if n.Form&(text.NaN|text.Infinity) != 0 {
		f.traits |= notFinite
	}
	if _, fits := n.Float64(spelling); !fits {
		f.traits |= beyondFloat
	}
	if n.IsInteger() && !fitsInt(n, spelling) {
		f.traits |= beyondInt
	}
	return f
}

// floatDigits is how many digits always survive a float64.
const floatDigits = 15

func digitCount(n int32) uint8 { return uint8(min(max(n, 0), maxDigits+1)) }
