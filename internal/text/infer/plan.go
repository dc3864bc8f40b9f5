package infer

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// Plan says how to read a column.
type Plan struct {
	Field arrow.Field
	// Stated says that the type is the user's, so that a misfit is an error.
	Stated bool

	// mark and order are zero where they are not known.
	mark  byte
	order text.DateOrder
	// currency is the first that a stated column's values have.
	currency string
	// localised is set if numbers have decimal commas or thousands marks.
	localised bool
	// mixed is set if the files of one table spell the column differently.
	mixed bool
}

// Equal reports whether both plans make the same array of any cells.
func (p *Plan) Equal(other *Plan) bool {
	return arrow.TypeEqual(p.Field.Type, other.Field.Type) && p.order == other.order &&
		(p.mark == ',') == (other.mark == ',')
}

// IsText reports whether the column is read as plain strings.
func (p *Plan) IsText() bool { return p.Field.Type.ID() == arrow.STRING }

// KeepsSpelling reports whether the column is typed, and its cells would mean
// the same if copied to a file that has the same delimiter, or another.
func (p *Plan) KeepsSpelling(sameDelimiter bool) bool {
	return !p.Stated && hasLoop(p.Field.Type) && !p.mixed && (sameDelimiter || !p.localised)
}

// habits are the notation that a column may borrow where it proves none itself.
type habits struct {
	// shown is what the same column proves in other files.
	shown traits
	// neighbours is what the file's other columns prove.
	neighbours traits
	delimiter  byte
}

// markFor returns the decimal mark of some numbers, or zero if it is in doubt.
func (h habits) markFor(f facts) byte {
	mark := f.provenMark()
	if mark == 0 {
		mark = facts{traits: h.shown}.provenMark()
	}
	switch {
	case mark == ',' && h.delimiter != ',':
		return mark
	case f.any(needsComma):
		return 0
	case mark == '.':
		return mark
	case f.any(commaTriple), f.any(pointTriple) && h.suggestCommas():
		return 0
	}
	return '.'
}

func (h habits) suggestCommas() bool {
	return h.neighbours.any(needsComma) || h.delimiter == ';' && !h.neighbours.any(needsPoint)
}

func (h habits) orderFor(f facts) text.DateOrder {
	if f.any(orderProofs) || !f.any(eitherOrder) {
		return f.provenOrder()
	}
	return facts{traits: h.shown}.provenOrder()
}

// read settles the notation of a column's values. It returns their plan, but for
// its field, and the facts that then decide their type.
func (h habits) read(f facts) (Plan, facts) {
	p := Plan{mark: h.markFor(f), order: h.orderFor(f)}
	if f.onlyText() || p.mark == 0 || f.any(eitherOrder) && p.order == text.NoOrder {
		return Plan{}, facts{traits: isWord}
	}
	asFraction, asThousands := pointTriple, commaTriple
	if p.mark == ',' {
		asFraction, asThousands = commaTriple, pointTriple
	}
	if f.any(asFraction) {
		f.traits |= fraction | floatSpelling
	}
	if f.any(asThousands) {
		f = f.with(facts{traits: grouped, digits: 6})
	}
	p.localised = f.any(grouped) || p.mark == ',' && f.any(floatSpelling)
	f.traits &^= notation
	return p, f
}

// stated plans a column whose type the user gave. Its values are known to be
// numbers, so it may follow its neighbours' decimal mark.
func (h habits) stated(f facts, field arrow.Field, rules *Rules) Plan {
	p := Plan{Field: field, Stated: true, mark: rules.Decimal, order: rules.Order}
	if p.order == text.NoOrder && hasDates(field.Type) {
		p.order = h.orderFor(f)
	}
	if p.mark != 0 || !text.IsNumeric(field.Type) {
		return p
	}
	if !h.shown.any(markProofs) {
		h.shown = h.neighbours
	}
	if p.mark = h.markFor(f); p.mark != 0 {
		return p
	}
	wholeTriples := f.any(pointTriple) && arrow.IsInteger(field.Type.ID())
	if h.delimiter == ',' || !f.any(commaTriple) && !wholeTriples {
		p.mark = '.'
	}
	return p
}

func hasDates(t arrow.DataType) bool {
	return t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64 || t.ID() == arrow.TIMESTAMP
}

// isTextual reports whether every spelling of the type is a value, even NA.
func isTextual(t arrow.DataType) bool {
	switch t := arrays.ResolvedType(t).(type) {
	case arrow.ExtensionType:
		return t.StorageType().ID() != arrow.FIXED_SIZE_BINARY && isTextual(t.StorageType())
	case arrow.BinaryDataType:
		return true
	}
	return false
}

// statedFacts admits to the fast loops all that a stated plan could take.
func (p *Plan) statedFacts() facts {
	f := facts{traits: needsNanos | beyondNanos}
	if p.order != text.NoOrder {
		f.traits |= orderProof(p.order)
	}
	if p.mark != 0 {
		f.traits |= markProof(p.mark)
	}
	switch t := p.Field.Type.(type) {
	case *arrow.BooleanType:
		f.traits |= isBool
	case *arrow.Date32Type:
		f.traits |= isDate
	case *arrow.Time64Type:
		f.traits |= isTime
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			f.traits |= isTimestamp | isDate
		} else {
			f.traits |= isZoned
		}
	default:
		f = f.with(facts{isNumber | fraction | floatSpelling | beyondInt | beyondFloat, maxDigits, maxDigits})
	}
	return f
}
