package sink

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/text"
)

// key is what names a level of folders: a column, or one unit of its dates.
type key struct{ column, unit string }

// units read a moment in UTC.
var units = map[string]func(time.Time) int{
	"year":  time.Time.Year,
	"month": func(t time.Time) int { return int(t.Month()) },
	"day":   time.Time.Day,
	"hour":  time.Time.Hour,
}

// parseKeys reads such as year(ts), unless a column has that very name.
func parseKeys(ctx context.Context, p plan.Plan, names []string) (keys []key, _ error) {
	for _, name := range names {
		unit, rest, _ := strings.Cut(name, "(")
		column, isCall := strings.CutSuffix(rest, ")")
		k := key{column: strings.TrimSpace(column), unit: strings.ToLower(strings.TrimSpace(unit))}
		switch {
		case !isCall || p.HasColumn(ctx, name):
			keys = append(keys, key{column: name})
		case units[k.unit] != nil:
			keys = append(keys, k)
		case p.HasColumn(ctx, k.column):
			err := fmt.Errorf("%q is not year, month, day or hour%s", k.unit, core.DidYouMean(k.unit, slices.Sorted(maps.Keys(units))))
			return nil, &core.OptionError{Name: "by", Err: err}
		default:
			keys = append(keys, key{column: name})
		}
	}
	return keys, nil
}

// withUnits takes over r, whose last columns are those of the keys, and puts the units in their place.
func withUnits(env core.Env, r core.Reader, keys []key) (core.Reader, error) {
	if !slices.ContainsFunc(keys, func(k key) bool { return k.unit != "" }) {
		return r, nil
	}
	fields := r.Schema().Fields()
	first := len(fields) - len(keys)
	for i, k := range keys {
		if k.unit == "" {
			continue
		}
		if err := k.check(arrays.ResolvedType(fields[first+i].Type)); err != nil {
			return nil, &core.DataError{Column: k.column, Err: err}
		}
		name, err := k.name(fields, keys)
		if err != nil {
			return nil, &core.OptionError{Name: "by", Err: err}
		}
		fields[first+i] = arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64, Nullable: true}
	}
	schema := arrow.NewSchema(fields, new(r.Schema().Metadata()))
	return stream.Map(env.Pool, r, schema, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		return stream.Build(schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
			values := batch.Column(i)
			if i >= first && keys[i-first].unit != "" {
				return unitsOf(env.Allocator, values, units[keys[i-first].unit]), nil
			}
			values.Retain()
			return values, nil
		})
	}), nil
}

func (k key) check(t arrow.DataType) error {
	isDate := t.ID() == arrow.DATE32 || t.ID() == arrow.DATE64
	switch {
	case isDate && k.unit == "hour":
		return errors.New("hour() needs a timestamp, and this is a date")
	case !isDate && t.ID() != arrow.TIMESTAMP:
		return core.Advise("%s() needs a date or a timestamp, and this is %s; %s states a type", k.unit, text.LogicalName(t), core.Flag("type"))
	}
	return nil
}

// name is year, or ts_year if that would be another's too. Some engines ignore case.
func (k key) name(fields []arrow.Field, keys []key) (string, error) {
	isTaken := func(name string) bool {
		return slices.ContainsFunc(fields, func(field arrow.Field) bool { return strings.EqualFold(field.Name, name) })
	}
	isShared := slices.ContainsFunc(keys, func(other key) bool { return other.unit == k.unit && other.column != k.column })
	if !isShared && !isTaken(k.unit) {
		return k.unit, nil
	}
	name := k.column + "_" + k.unit
	if isTaken(name) {
		return "", fmt.Errorf("%s(%s) would name its folders %q, which is a column's name", k.unit, k.column, name)
	}
	return name, nil
}

func unitsOf(allocator memory.Allocator, encoded arrow.Array, unit func(time.Time) int) arrow.Array {
	values, placeOf := arrays.Resolve(encoded)
	var momentAt func(place int) time.Time
	switch values := values.(type) {
	case *array.Date32:
		momentAt = func(place int) time.Time { return values.Value(place).ToTime() }
	case *array.Date64:
		momentAt = func(place int) time.Time { return time.UnixMilli(int64(values.Value(place))).UTC() }
	case *array.Timestamp:
		resolution := values.DataType().(*arrow.TimestampType).Unit
		momentAt = func(place int) time.Time { return values.Value(place).ToTime(resolution) }
	}
	builder := array.NewInt64Builder(allocator)
	defer builder.Release()
	isNull := arrays.NullTest(encoded)
	for row := range encoded.Len() {
		switch {
		case isNull(row):
			builder.AppendNull()
		case placeOf != nil:
			builder.Append(int64(unit(momentAt(placeOf(row)))))
		default:
			builder.Append(int64(unit(momentAt(row))))
		}
	}
	return builder.NewArray()
}
