package xlsx

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
)

// row is the cells of a row that hold something, each spelled as a CSV file would.
type row struct {
	number int64
	cells  []cell
	text   []byte
}

type cell struct {
	// Start and End are its place in the text of its row.
	Start, End uint32
	column     int
	// isText marks a string, and isBlank a text cell that has no value at all.
	isText, isBlank bool
}

// rowReader yields the rows of a sheet that hold something.
type rowReader struct {
	scanner
	strings *sharedStrings
	styles  []meaning
	is1904  bool
	// isStale says that a formula's 0 may be a placeholder, and dropsZeros reads it as null.
	isStale, dropsZeros bool
	// computed says that some formula has another value, so that all were computed.
	computed bool

	inData bool
	// last is the number of the last row, and lastFilled of the last that held something.
	last, lastFilled int64
	// repeats says that the row's own number is no new one, so that its cells' names count.
	repeats bool
	raw     []byte
	// These are the first rows with a formula whose value was never saved, with one
	// whose zero may be a placeholder, and with a date format on what is no date.
	uncomputed, doubtful, undated int64
}

// read refills a row, and returns io.EOF after the last.
func (r *rowReader) read(into *row) error {
	into.cells = into.cells[:0]
	for len(into.cells) == 0 {
		if !r.nextRow() {
			if err := r.drain(); err != nil {
				return err
			}
			return io.EOF
		}
		into.text = into.text[:0]
		if r.readRow(into); r.err == nil && !utf8.Valid(into.text) {
			r.fail(errors.New("a cell is not valid UTF-8"))
		}
		if r.err != nil {
			return &core.DataError{Line: r.last, Err: r.err}
		}
	}
	return nil
}

func (r *rowReader) nextRow() bool {
	for !r.inData {
		if !r.inside("worksheet") {
			return false
		}
		r.inData = r.is("sheetData") && !r.closes
	}
	for r.inside("sheetData") {
		if r.is("row") && r.opens {
			return true
		}
	}
	return false
}

func (r *rowReader) readRow(into *row) {
	number := r.last + 1
	for name, value := r.attribute(); len(name) > 0; name, value = r.attribute() {
		if string(name) == "r" {
			number = int64(wholeNumber(value))
		}
	}
	above := r.last
	r.last, r.repeats = number, number <= above
	for column, empty := -1, r.closes; !empty && r.inside("row"); {
		if r.is("c") && r.opens {
			column = r.readCell(into, column)
		}
	}
	switch {
	case len(into.cells) == 0:
		r.last = max(r.last, above)
	case r.last < max(1, r.lastFilled) || r.last > maxRows:
		r.fail(errors.New("the rows are out of order, or past the end of a sheet"))
	default:
		into.number, r.lastFilled = r.last, r.last
	}
}

// wholeNumber is negative for anything but a few digits.
func wholeNumber(digits []byte) (n int) {
	for _, digit := range digits {
		if digit-'0' > 9 {
			return -1
		}
		n = n*10 + int(digit-'0')
	}
	if len(digits) == 0 || len(digits) > 9 {
		return -1
	}
	return n
}

// columnOf counts from zero the column of a reference such as AB12.
func columnOf(reference []byte) (column int) {
	for _, letter := range reference {
		if letter |= 0x20; letter-'a' >= 26 || column > maxColumns {
			break
		}
		column = column*26 + int(letter-'a') + 1
	}
	return column - 1
}

// rowOf is the number in a reference such as AB12, or negative.
func rowOf(reference []byte) int64 {
	return int64(wholeNumber(bytes.TrimLeftFunc(reference, unicode.IsLetter)))
}

// readCell returns the column of the cell, which is after the given one.
func (r *rowReader) readCell(into *row, after int) int {
	c := cell{column: after + 1}
	kind, style := "n", 0
	for name, value := r.attribute(); len(name) > 0; name, value = r.attribute() {
		switch string(name) {
		case "r":
			if c.column = columnOf(value); r.repeats {
				r.last = rowOf(value)
			}
		case "s":
			style = wholeNumber(value)
		case "t":
			kind = r.cellKind(value)
		}
	}
	if c.column <= after || c.column >= maxColumns {
		r.fail(errors.New("the cells are out of order, or past the edge of a sheet"))
	}
	c.Start = uint32(len(into.text))
	hasValue := r.readContent(kind)
	c.isText = kind == "s" || kind == "str" || kind == "inlineStr"
	c.isBlank = kind == "str" && !hasValue
	if hasValue {
		into.text = r.appendValue(into.text, kind, style)
	}
	if len(into.text) > maxStringBytes {
		r.fail(errTooMuchText)
	}
	if c.End = uint32(len(into.text)); hasValue || c.isBlank {
		into.cells = append(into.cells, c)
	}
	return c.column
}

func (r *rowReader) cellKind(value []byte) string {
	for _, kind := range [...]string{"s", "inlineStr", "n", "b", "str", "e", "d"} {
		if string(value) == kind {
			return kind
		}
	}
	r.fail(fmt.Errorf("a cell is of the unknown type %.20q", value))
	return ""
}

// readContent leaves the value of a cell in raw, and reports whether it has one.
func (r *rowReader) readContent(kind string) (hasValue bool) {
	r.raw = r.raw[:0]
	isFormula := false
	for empty := r.closes; !empty && r.inside("c"); {
		switch {
		case !r.opens:
		case r.is("v"):
			if r.raw = r.appendText(r.raw[:0]); kind == "str" {
				r.raw = decodeUnits(r.raw)
			}
			hasValue = len(r.raw) > 0 || kind == "str"
		case r.is("is"):
			r.raw, hasValue = r.appendRichText(r.raw[:0], "is"), true
		case r.is("f"):
			isFormula = true
		}
	}
	switch {
	case isFormula && !hasValue:
		r.uncomputed = cmp.Or(r.uncomputed, r.last)
	case isFormula && r.isStale && string(r.raw) == "0":
		r.doubtful = cmp.Or(r.doubtful, r.last)
		return !r.dropsZeros
	case isFormula:
		r.computed = true
	}
	return hasValue
}

func (r *rowReader) appendValue(dst []byte, kind string, style int) []byte {
	switch kind {
	case "s":
		dst, err := r.strings.appendAt(dst, wholeNumber(bytes.TrimSpace(r.raw)))
		r.fail(err)
		return dst
	case "b":
		truth, err := strconv.ParseBool(string(bytes.TrimSpace(r.raw)))
		if err == nil {
			return strconv.AppendBool(dst, truth)
		}
	case "n":
		return r.appendNumber(dst, r.meaningOf(style))
	case "d":
		return r.appendISO(dst, r.meaningOf(style))
	}
	return append(dst, r.raw...)
}

func (r *rowReader) meaningOf(style int) meaning {
	if style >= 0 && style < len(r.styles) {
		return r.styles[style]
	}
	return plainNumber
}

// appendNumber spells a number as Excel shows it in full: 19.99, where the file
// has 19.989999999999998, and 1 for 1.0. An integer keeps all its digits.
func (r *rowReader) appendNumber(dst []byte, m meaning) []byte {
	if m == plainNumber && isShortest(r.raw) {
		return append(dst, r.raw...)
	}
	value, err := strconv.ParseFloat(string(r.raw), 64)
	// Go also reads 1_000 and 0x1p4, which no workbook means as numbers.
	if err != nil || bytes.ContainsAny(r.raw, "_xX") {
		return append(dst, r.raw...)
	}
	return r.appendSerial(dst, value, m)
}

func (r *rowReader) appendSerial(dst []byte, value float64, m meaning) []byte {
	if m != plainNumber {
		if dst, ok := appendMoment(dst, value, m, r.is1904); ok {
			return dst
		}
		r.undated = cmp.Or(r.undated, r.last)
	}
	if size := math.Abs(value); size >= 1e15 || size < 1e-7 && size != 0 {
		return strconv.AppendFloat(dst, value, 'e', -1, 64)
	}
	return strconv.AppendFloat(dst, value, 'f', -1, 64)
}

// isShortest is true of an integer, and of a fraction that Excel would show as it stands.
func isShortest(spelling []byte) bool {
	whole, fraction, hasPoint := bytes.Cut(bytes.TrimPrefix(spelling, []byte("-")), []byte("."))
	isDigits := func(text []byte) bool {
		return len(text) > 0 && !slices.ContainsFunc(text, func(c byte) bool { return c-'0' > 9 })
	}
	if !isDigits(whole) || len(whole) > 1 && whole[0] == '0' {
		return false
	}
	return !hasPoint || isDigits(fraction) && fraction[len(fraction)-1] != '0' && significantDigits(spelling) <= excelDigits
}

// significantDigits counts those of a plain decimal, from its first that is not zero.
func significantDigits(spelling []byte) int {
	digits := bytes.TrimLeft(spelling, "-0.")
	return len(digits) - bytes.Count(digits, []byte("."))
}

// excelDigits is how many significant digits Excel keeps of what is typed.
const excelDigits = 15
