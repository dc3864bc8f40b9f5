package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"unicode/utf16"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/xuri/excelize/v2"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/text"
)

// kind is the sort of cell that a column's values become.
type kind uint8

const (
	textCells kind = iota
	numberCells
	floatCells
	boolCells
	dateCells
	timestampCells
	timeCells
)

func kindOf(t arrow.DataType) kind {
	switch t := column.StorageType(t).(type) {
	case *arrow.DictionaryType:
		return kindOf(t.ValueType)
	case *arrow.RunEndEncodedType:
		return kindOf(t.Encoded())
	case *arrow.BooleanType:
		return boolCells
	case *arrow.Float16Type, *arrow.Float32Type, *arrow.Float64Type:
		return floatCells
	case *arrow.Date32Type, *arrow.Date64Type:
		return dateCells
	case *arrow.TimestampType:
		return timestampCells
	case *arrow.Time32Type, *arrow.Time64Type:
		return timeCells
	}
	if arrow.IsInteger(t.ID()) || arrow.IsDecimal(t.ID()) {
		return numberCells
	}
	return textCells
}

// cellEncoder writes the cells of one column of a batch.
type cellEncoder struct {
	*sheetColumn
	values   arrow.Array
	spell    text.Appender
	validity column.Validity
	// mayBeEmpty says that no text is a value, and not a null.
	mayBeEmpty bool
	spelling   []byte
	// demoted is the first row, from one, whose value had to be written as text.
	demoted int
}

// start takes the column's values, which the caller releases through e.values.
func (e *cellEncoder) start(values arrow.Array, allocator memory.Allocator) (err error) {
	values.Retain()
	e.values = values
	for id := values.DataType().ID(); id == arrow.DICTIONARY || id == arrow.RUN_END_ENCODED; id = e.values.DataType().ID() {
		entries, indexes := column.Entries(e.values.Data())
		plain, err := column.TakeData(allocator, entries, indexes)
		if err != nil {
			return err
		}
		e.values.Release()
		e.values = column.NewArray(plain)
	}
	if _, e.mayBeEmpty = column.StorageType(e.values.DataType()).(arrow.BinaryDataType); e.mayBeEmpty {
		e.validity = column.ValidityOf(e.values.Data())
	}
	e.spell, err = text.Plain(e.values)
	return err
}

// appendCell adds nothing for a null. number is the row's, in the sheet.
func (e *cellEncoder) appendCell(dst []byte, row int, number []byte) ([]byte, error) {
	e.spelling = e.spell(e.spelling[:0], row)
	if len(e.spelling) == 0 && (!e.mayBeEmpty || e.validity.IsNull(row)) {
		return dst, nil
	}
	dst = append(append(dst, e.opening...), number...)
	if e.kind != textCells {
		if typed, exact := e.appendTyped(append(dst, e.attributes...)); exact {
			return append(typed, "</v></c>"...), nil
		}
		if e.demoted == 0 {
			e.demoted = row + 1
		}
	}
	return appendString(dst, e.spelling)
}

// appendTyped reports false for a value that Excel would not keep as it is.
func (e *cellEncoder) appendTyped(dst []byte) ([]byte, bool) {
	switch e.kind {
	case boolCells:
		if e.spelling[0] == 't' {
			return append(dst, '1'), true
		}
		return append(dst, '0'), true
	case numberCells, floatCells:
		return append(dst, e.spelling...), keepsNumber(e.spelling, e.kind == floatCells)
	}
	serial, exact := serialOf(e.spelling)
	return strconv.AppendFloat(dst, serial, 'f', -1, 64), exact
}

// keepsNumber allows any ordinary float, since that is what a cell holds.
func keepsNumber(spelling []byte, isFloat bool) bool {
	n, ok := text.ScanNumber(spelling, text.Marks{})
	switch {
	case !ok || n.Form&(text.NaN|text.Infinity) != 0:
		return false
	case isFloat:
		value, _ := n.Float64(spelling)
		return value == 0 || math.Abs(value) >= 0x1p-1022 && math.Abs(value) < 1e308
	case n.Digits > excelDigits && n.Scale > 0:
		zeros := len(spelling) - len(bytes.TrimRight(spelling, "0"))
		return int(n.Digits)-zeros <= excelDigits
	}
	return n.Digits <= excelDigits
}

// serialOf is exact for a time of day, or a moment from March 1900 on, that has
// no zone and nothing finer than milliseconds.
func serialOf(spelling []byte) (serial float64, exact bool) {
	moment, ok := text.ScanMoment(spelling, text.NoOrder)
	days := moment.Days
	if moment.Parts&text.HasDate != 0 {
		days += unixDay1900
		ok = ok && days > leapDay && days <= lastSerial
	}
	return float64(days*dayMillis+moment.Nanos/1e6) / dayMillis, ok && moment.Parts&text.HasZone == 0 && moment.Nanos%1e6 == 0
}

// appendString ends a cell whose reference has been written. An inline string is
// never taken for a formula.
func appendString(dst, value []byte) ([]byte, error) {
	if len(value) > excelize.TotalCellChars {
		if length := len(utf16.Encode(bytes.Runes(value))); length > excelize.TotalCellChars {
			return dst, fmt.Errorf("a value of %d characters is %w: a cell holds %d", length, core.ErrLimit, excelize.TotalCellChars)
		}
	}
	dst = append(dst, `" t="inlineStr"><is><t`...)
	if len(value) > 0 && min(value[0], value[len(value)-1]) <= ' ' {
		dst = append(dst, ` xml:space="preserve"`...)
	}
	return append(appendEscaped(append(dst, '>'), value), "</t></is></c>"...), nil
}
