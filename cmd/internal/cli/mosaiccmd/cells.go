package mosaiccmd

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/internal/text"
)

// plainCells writes cells for a table, and nulls as nothing. Where Paimon's
// spelling is rugo's too, or Paimon has none, package text does the work.
func plainCells(values arrow.Array) (text.Appender, error) {
	switch v := values.(type) {
	case *array.Float32:
		return orNull(v, "", func(dst []byte, row int) []byte { return appendPlainFloat(dst, float64(v.Value(row)), 32) }), nil
	case *array.Float64:
		return orNull(v, "", func(dst []byte, row int) []byte { return appendPlainFloat(dst, v.Value(row), 64) }), nil
	case *array.List, *array.Map, *array.Struct:
		nested, err := jsonCells(values)
		return orNull(values, "", nested), err
	}
	if bare := bareCells(values); bare != nil {
		return orNull(values, "", bare), nil
	}
	return text.Plain(values)
}

func jsonCells(values arrow.Array) (cells text.Appender, err error) {
	switch v := values.(type) {
	case *array.Float32:
		cells = func(dst []byte, row int) []byte { return appendJSONFloat(dst, float64(v.Value(row)), 32) }
	case *array.Float64:
		cells = func(dst []byte, row int) []byte { return appendJSONFloat(dst, v.Value(row), 64) }
	case *array.Map:
		cells, err = mapCells(v)
	case *array.List:
		cells, err = jsonCells(v.ListValues())
		cells = joined(v, '[', ']', cells)
	case *array.Struct:
		cells, err = structCells(v)
	default:
		bare := bareCells(values)
		if bare == nil {
			return text.JSON(values)
		}
		cells = func(dst []byte, row int) []byte { return append(bare(append(dst, '"'), row), '"') }
	}
	return orNull(values, "null", cells), err
}

func orNull(values arrow.Array, null string, cells text.Appender) text.Appender {
	return func(dst []byte, row int) []byte {
		if values.IsNull(row) {
			return append(dst, null...)
		}
		return cells(dst, row)
	}
}

func joined(lists array.ListLike, opening, closing byte, items text.Appender) text.Appender {
	return func(dst []byte, row int) []byte {
		dst = append(dst, opening)
		start, end := lists.ValueOffsets(row)
		for i := start; i < end; i++ {
			if i > start {
				dst = append(dst, ',')
			}
			dst = items(dst, int(i))
		}
		return append(dst, closing)
	}
}

// mapCells makes a string of a key of any type.
func mapCells(maps *array.Map) (text.Appender, error) {
	keys, err := plainCells(maps.Keys())
	if err != nil {
		return nil, err
	}
	items, err := jsonCells(maps.Items())
	var key []byte
	return joined(maps, '{', '}', func(dst []byte, i int) []byte {
		key = keys(key[:0], i)
		return items(append(appendQuoted(dst, string(key)), ':'), i)
	}), err
}

func structCells(structs *array.Struct) (text.Appender, error) {
	fields := make([]arrow.Array, structs.NumField())
	for i := range fields {
		fields[i] = structs.Field(i)
	}
	return objects(structs.DataType().(*arrow.StructType).Fields(), fields)
}

// objects writes a row of the columns as a JSON object.
func objects(fields []arrow.Field, columns []arrow.Array) (_ text.Appender, err error) {
	keys, cells := make([][]byte, len(fields)), make([]text.Appender, len(fields))
	for i, field := range fields {
		keys[i] = append(appendQuoted([]byte(remark(i > 0, ",")), field.Name), ':')
		if cells[i], err = jsonCells(columns[i]); err != nil {
			return nil, err
		}
	}
	return func(dst []byte, row int) []byte {
		dst = append(dst, '{')
		for i, key := range keys {
			dst = cells[i](append(dst, key...), row)
		}
		return append(dst, '}')
	}, nil
}

// bareCells is for the types whose text JSON only puts in quotes, and nil for others.
func bareCells(values arrow.Array) text.Appender {
	switch v := values.(type) {
	case *array.Binary:
		return func(dst []byte, row int) []byte { return hex.AppendEncode(dst, v.Value(row)) }
	case *array.Time32:
		unit := v.DataType().(*arrow.Time32Type).Unit.Multiplier()
		return func(dst []byte, row int) []byte { return appendClock(dst, time.Duration(v.Value(row))*unit) }
	case *array.Timestamp:
		return timestampCells(v)
	}
	return nil
}

func timestampCells(values *array.Timestamp) text.Appender {
	t := values.DataType().(*arrow.TimestampType)
	zone, err := t.GetZone()
	if err != nil {
		zone = time.UTC
	}
	return func(dst []byte, row int) []byte {
		moment := values.Value(row).ToTime(t.Unit).In(zone)
		// An offset is printed in minutes, and some old local times are not.
		if _, offset := moment.Zone(); offset%60 != 0 {
			moment = moment.UTC()
		}
		hour, minute, second := moment.Clock()
		clock := time.Duration((hour*60+minute)*60+second)*time.Second + time.Duration(moment.Nanosecond())
		if dst = appendClock(append(appendDate(dst, moment), 'T'), clock); t.TimeZone == "" {
			return dst
		}
		return moment.AppendFormat(dst, "Z07:00")
	}
}

func appendDate(dst []byte, day time.Time) []byte {
	if day.Year() > 9999 {
		dst = append(dst, '+')
	}
	return day.AppendFormat(dst, time.DateOnly)
}

// appendClock gives a second's fraction 0, 3, 6 or 9 digits.
func appendClock(dst []byte, clock time.Duration) []byte {
	if clock < 0 {
		dst, clock = append(dst, '-'), -clock
	}
	dst = fmt.Appendf(dst, "%02d:%02d:%02d.%09d", clock/time.Hour, clock/time.Minute%60, clock/time.Second%60, clock%time.Second)
	for bytes.HasSuffix(dst, []byte("000")) {
		dst = dst[:len(dst)-3]
	}
	return bytes.TrimSuffix(dst, []byte("."))
}

func appendPlainFloat(dst []byte, value float64, bits int) []byte {
	switch {
	case math.IsInf(value, 1):
		return append(dst, "inf"...)
	case math.IsInf(value, -1):
		return append(dst, "-inf"...)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, bits)
}

// appendJSONFloat always writes a fraction, and an exponent outside -5 to 9.
func appendJSONFloat(dst []byte, value float64, bits int) []byte {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return append(dst, "null"...)
	}
	least, size := 1e-5, math.Abs(value)
	if bits == 32 {
		least = float64(float32(least))
	}
	if size == 0 || size >= least && size < 1e10 {
		if dst = strconv.AppendFloat(dst, value, 'f', -1, bits); value == math.Trunc(value) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	digits, power, _ := strings.Cut(strconv.FormatFloat(value, 'e', -1, bits), "e")
	exponent, _ := strconv.Atoi(power)
	return fmt.Appendf(dst, "%s%se%d", digits, remark(!strings.Contains(digits, "."), ".0"), exponent)
}
