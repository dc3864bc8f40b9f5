package mosaic

import "github.com/apache/arrow-go/v18/arrow"

// A kind is a way of storing values, which several types may share.
type kind uint8

const (
	boolKind kind = iota
	bits8Kind
	bits16Kind
	bits32Kind
	bits64Kind
	lengthKind // of an array or a map
	shortDecimalKind
	nanosKind
	longDecimalKind
	stringKind
	bytesKind
)

// Decimals of up to this many digits are stored as int64.
const shortDecimalDigits = 18

func kindOf(t arrow.DataType) kind {
	switch t := t.(type) {
	case *arrow.BooleanType:
		return boolKind
	case *arrow.Int8Type:
		return bits8Kind
	case *arrow.Int16Type:
		return bits16Kind
	case *arrow.Int32Type, *arrow.Float32Type, *arrow.Date32Type, *arrow.Time32Type:
		return bits32Kind
	case *arrow.StringType:
		return stringKind
	case *arrow.BinaryType:
		return bytesKind
	case *arrow.ListType, *arrow.MapType:
		return lengthKind
	case *arrow.Decimal128Type:
		if t.Precision > shortDecimalDigits {
			return longDecimalKind
		}
		return shortDecimalKind
	case *arrow.TimestampType:
		if t.Unit == arrow.Nanosecond {
			return nanosKind
		}
	}
	return bits64Kind
}

// widths has the bytes of a value in a file and in memory, where a boolean is a
// byte until it is packed and a string is counted by its offset.
var widths = [...]struct{ stored, native int }{
	boolKind:         {1, 1},
	bits8Kind:        {1, 1},
	bits16Kind:       {2, 2},
	bits32Kind:       {4, 4},
	bits64Kind:       {8, 8},
	lengthKind:       {4, 4},
	shortDecimalKind: {8, 16},
	nanosKind:        {12, 8},
	longDecimalKind:  {0, 16},
	stringKind:       {0, 4},
	bytesKind:        {0, 4},
}

func (k kind) storedWidth() int { return widths[k].stored }
func (k kind) nativeWidth() int { return widths[k].native }

// sized reports whether each stored value starts with its byte count.
func (k kind) sized() bool { return k.storedWidth() == 0 }

func (k kind) isStringOrBytes() bool { return k == stringKind || k == bytesKind }

// hasBounds reports whether the format defines statistics for the kind.
func (k kind) hasBounds() bool { return k != lengthKind && k != longDecimalKind && k != bytesKind }
