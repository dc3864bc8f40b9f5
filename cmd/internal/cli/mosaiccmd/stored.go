package mosaiccmd

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/formats/mosaic"
)

// typeName spells a type as Arrow's Rust library does.
func typeName(f *mosaic.Field) string {
	switch t := f.Type.(type) {
	case *arrow.BooleanType:
		return "Boolean"
	case *arrow.Time32Type:
		return "Time32(Millisecond)"
	case *arrow.Decimal128Type:
		return fmt.Sprintf("Decimal128(%d, %d)", t.Precision, t.Scale)
	case *arrow.TimestampType:
		unit := [...]string{"Second", "Millisecond", "Microsecond", "Nanosecond"}[t.Unit]
		if t.TimeZone == "" {
			return fmt.Sprintf("Timestamp(%s, None)", unit)
		}
		return fmt.Sprintf("Timestamp(%s, Some(%q))", unit, t.TimeZone)
	case *arrow.ListType:
		return fmt.Sprintf("List(%s)", childName(&f.Children[0]))
	case *arrow.MapType:
		entries := fmt.Sprintf("Struct([%s, %s])", childName(&f.Children[0]), childName(&f.Children[1]))
		return fmt.Sprintf("Map(%s, false)", fieldName(f.Entries, entries, false))
	}
	name := f.Type.Name()
	return strings.ToUpper(name[:1]) + name[1:]
}

func childName(f *mosaic.Field) string { return fieldName(f.Name, typeName(f), f.Nullable) }

func fieldName(name, dataType string, nullable bool) string {
	named := remark(name != "item", verbatim(fmt.Sprintf("name: %q, ", name)))
	return fmt.Sprintf("Field { %sdata_type: %s%s }", named, dataType, remark(nullable, ", nullable: true"))
}

// storedValue shows a bound or a dictionary entry as the file stores it.
func storedValue(values arrow.Array, i int, withUnit bool) string {
	switch v := values.(type) {
	case *array.String:
		return v.Value(i)
	case *array.Binary:
		return fmt.Sprintf("0x%x", v.Value(i))
	case *array.Float32:
		return string(appendPlainFloat(nil, float64(v.Value(i)), 32))
	case *array.Float64:
		return string(appendPlainFloat(nil, v.Value(i), 64))
	case *array.Date32:
		return fmt.Sprintf("%d%s", v.Value(i), remark(withUnit, " (epoch-day)"))
	case *array.Time32:
		return fmt.Sprintf("%d%s", v.Value(i), remark(withUnit, " (ms)"))
	case *array.Timestamp:
		return storedTimestamp(v.Value(i), v.DataType().(*arrow.TimestampType).Unit, withUnit)
	case *array.Decimal128:
		return storedDecimal(v.Value(i).BigInt(), v.DataType().(*arrow.Decimal128Type).Precision)
	}
	return values.ValueStr(i)
}

func storedTimestamp(value arrow.Timestamp, unit arrow.TimeUnit, withUnit bool) string {
	switch {
	case !withUnit:
		return strconv.FormatInt(int64(value), 10)
	case unit != arrow.Nanosecond:
		return fmt.Sprintf("%d (%s)", value, unit)
	}
	moment := value.ToTime(unit)
	return fmt.Sprintf("%dms+%dns", moment.UnixMilli(), moment.Nanosecond()%1e6)
}

// storedDecimal is the unscaled number or, beyond 18 digits, its shortest two's complement.
func storedDecimal(unscaled *big.Int, precision int32) string {
	if precision <= 18 {
		return unscaled.String()
	}
	magnitude := unscaled
	if unscaled.Sign() < 0 {
		magnitude = new(big.Int).Not(unscaled)
	}
	size := magnitude.BitLen()/8 + 1
	modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
	return fmt.Sprintf("0x%0*x", 2*size, new(big.Int).Mod(unscaled, modulus))
}
