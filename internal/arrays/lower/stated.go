package lower

import (
	"errors"
	"fmt"
	"sort"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// Statement casts the typed columns of one file to the types that the user has stated. A
// value fits if its text would; [Cast] and arithmetic only get there sooner.
type Statement struct {
	Leniencies *text.Leniencies
	// Columns are the file's own. They have the first claim on a dotted name.
	Columns *arrow.Schema
	// FromJSON makes the builder that reads a field from JSON text.
	FromJSON func(arrow.Field) (infer.Appender, error)
}

// Cast returns a column as the field's type. A misfit's error names its row, by the index
// in the file that place gives.
func (s *Statement) Cast(allocator memory.Allocator, values arrow.Array, to arrow.Field, place func(row int) int64) (arrow.Array, error) {
	c := caster{allocator: allocator, statement: s, name: to.Name}
	castFirst := func(rows int) (arrow.ArrayData, error) {
		return then(arrays.Slice(values.Data(), 0, rows), nil, func(data arrow.ArrayData) (arrow.ArrayData, error) {
			cast, err := c.cast(data, to.Type)
			if HasCategories(data.DataType()) && HasCategories(to.Type) {
				cast, err = then(cast, err, func(cast arrow.ArrayData) (arrow.ArrayData, error) {
					return Reorder(allocator, cast, Categories(data.Dictionary()))
				})
			}
			return c.checkNulls(cast, err, to, 0)
		})
	}
	data, err := castFirst(values.Len())
	if err == nil {
		return column.NewArray(data), nil
	}
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, err
	}
	// Only a failure pays for knowing its row.
	row := sort.Search(values.Len(), func(last int) bool {
		data, earlier := castFirst(last + 1)
		if earlier != nil {
			err = earlier
			return true
		}
		data.Release()
		return false
	})
	return nil, fmt.Errorf("row %d: %w", place(row)+1, err)
}

// within is the caster for a field of the structs that c casts.
func (c caster) within(field string) caster {
	if c.statement != nil {
		if c.name += "." + field; c.statement.Columns.HasField(c.name) {
			c.name += "."
		}
	}
	return c
}

// keeps reports whether values need no cast.
func (c caster) keeps(from, to arrow.DataType) bool {
	return sameType(from, to) && (c.statement == nil || !c.statement.Leniencies.HasFormWithin(c.name))
}

// checkNulls passes the result of a cast on, unless a stated field has more nulls than those
// that lie under null structs, and allows none.
func (c caster) checkNulls(data arrow.ArrayData, err error, field arrow.Field, masked int) (arrow.ArrayData, error) {
	if err != nil || c.statement == nil || field.Nullable || arrays.NullCount(data) <= masked {
		return data, err
	}
	data.Release()
	return nil, core.Advise("a null, but the stated type allows none; %s states one that does", core.Flag("type"))
}

// castStated takes values that are not encoded, of which one side at most is nested.
func (c caster) castStated(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	from, leniency := data.DataType(), c.statement.Leniencies.Of(c.name)
	if measure, _ := measureOf(from); measure == instant || measure == timeOfDay {
		// A form has nothing to add to a moment, such as another file of the table may hold.
		leniency = nil
	}
	switch {
	case isText(from) && isBinary(to) || isBinary(from) && isText(to) && to.ID() != arrow.EXTENSION:
		return c.castRaw(data, to)
	case isText(to) && to.ID() != arrow.EXTENSION:
		return c.plain().cast(data, to)
	case isText(from) && (arrow.IsNested(to.ID()) || core.TypeKey(from) == core.JSONKey):
		return c.parseJSON(data, to)
	case arrow.IsNested(from.ID()) && !isText(to) || arrow.IsNested(to.ID()):
		return nil, cannotCast(from, to)
	}
	if cast := c.castQuickly(data, to, leniency); cast != nil {
		return cast, nil
	}
	if isText(from) {
		return c.parse(data, to, leniency)
	}
	spelled, err := c.format(data)
	return then(spelled, err, func(spelled arrow.ArrayData) (arrow.ArrayData, error) { return c.parse(spelled, to, leniency) })
}

func (c caster) parseJSON(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	builder, err := c.statement.FromJSON(arrow.Field{Name: c.name, Type: to})
	if err != nil {
		return nil, err
	}
	defer builder.Release()
	if err := appendAll(builder, data); err != nil {
		return nil, err
	}
	return builder.Finish()
}

func (c caster) plain() caster { return caster{allocator: c.allocator} }

// castRaw keeps the bytes between text and binary, since older writers store text unmarked.
func (c caster) castRaw(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	validity, value := column.ValidityOf(data), column.Bytes(data)
	for row := 0; isText(to) && row < data.Len(); row++ {
		if !validity.IsNull(row) && !utf8.Valid(value(row)) {
			return nil, fmt.Errorf("%.60q does not fit %s, since it is not UTF-8", value(row), text.TypeName(to))
		}
	}
	stored := arrays.Relabel(data, column.StorageType(data.DataType()))
	return then(stored, nil, func(stored arrow.ArrayData) (arrow.ArrayData, error) { return c.castBytes(stored, to) })
}

// castQuickly returns nil where text must decide.
func (c caster) castQuickly(data arrow.ArrayData, to arrow.DataType, leniency *text.Leniency) (cast arrow.ArrayData) {
	from := data.DataType()
	unit, isEpoch := leniency.Epoch()
	switch {
	case isEpoch && from.ID() == arrow.INT64:
		cast, _ = then(arrays.Relabel(data, &arrow.TimestampType{Unit: unit}), nil, c.plain().castTo(to))
	case leniency.HasForm():
	case from.ID() == arrow.BOOL && text.IsNumeric(to):
		cast, _ = then(c.onesAndZeros(data), nil, c.castTo(to))
	case isAlike(from, to):
		cast, _ = c.plain().cast(data, to)
	case text.IsNumeric(from) && text.IsNumeric(to):
		cast = c.castScaled(data, to)
	}
	return cast
}

// isAlike reports whether [Cast] is quick, and means what the text of the values would.
func isAlike(from, to arrow.DataType) bool {
	fromMeasure, _ := measureOf(from)
	toMeasure, _ := measureOf(to)
	switch {
	case arrow.IsDecimal(from.ID()) || arrow.IsDecimal(to.ID()):
		return false
	case arrow.IsFloating(from.ID()) && arrow.IsFloating(to.ID()):
		return true
	case fromMeasure == instant && toMeasure == instant && zoneOf(from) == "":
		return zoneOf(to) == "" || zoneOf(to) == "UTC"
	case fromMeasure == instant && toMeasure == instant:
		return zoneOf(to) != ""
	}
	isBytes := isBinary(column.StorageType(from)) && isBinary(column.StorageType(to))
	return isBytes || fromMeasure == toMeasure && fromMeasure != notCounted
}

func zoneOf(t arrow.DataType) string {
	if timestamp, ok := t.(*arrow.TimestampType); ok {
		return timestamp.TimeZone
	}
	return ""
}

func (c caster) onesAndZeros(bools arrow.ArrayData) arrow.ArrayData {
	numbers, bits := column.NewVec[int8](c.allocator), column.RawBuffer(bools, 1)
	dst := numbers.Extend(bools.Len())
	for row := range dst {
		at := bools.Offset() + row
		dst[row] = int8(bits[at>>3] >> (at & 7) & 1)
	}
	return c.like(bools, arrow.PrimitiveTypes.Int8, []*memory.Buffer{numbers.Finish()})
}
