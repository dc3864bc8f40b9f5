package ipcbatch

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

var (
	errShort   = errors.New("a buffer is too short for its rows")
	errNulls   = errors.New("the count of nulls is wrong")
	errOffsets = errors.New("an offset or index is out of range")
	errUTF8    = errors.New("a string is not valid UTF-8")
	errDigits  = errors.New("a decimal has more digits than its type")
	errNullKey = errors.New("a map has a null key")
)

func unless(ok bool, err error) error {
	if ok {
		return nil
	}
	return err
}

// validate checks a newly loaded array, whose children are valid. It works on
// the data because arrow-go panics when it wraps an invalid array.
func validate(data arrow.ArrayData) error {
	if err := validateNulls(data); err != nil {
		return err
	}
	switch t := column.StorageType(data.DataType()).(type) {
	case *arrow.StringType, *arrow.BinaryType:
		return validateStrings[int32](data)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return validateStrings[int64](data)
	case arrow.BinaryViewDataType:
		return validateViews(data, t.IsUtf8())
	case arrow.FixedWidthDataType:
		return validateFixed(data, t)
	case arrow.ListLikeType:
		return validateLists(data, t)
	case *arrow.StructType:
		return validateChildren(data, data.Len())
	case arrow.UnionType:
		return validateUnion(data, t)
	case *arrow.RunEndEncodedType:
		return validateRuns(data)
	}
	return nil
}

func validateNulls(data arrow.ArrayData) error {
	t, bitmap := column.StorageType(data.DataType()), data.Buffers()[0]
	switch {
	case data.NullN() == 0 || t.ID() == arrow.NULL:
		return nil
	case bitmap == nil || arrow.IsUnion(t.ID()) || t.ID() == arrow.RUN_END_ENCODED:
		return errNulls
	case bitmap.Len()*8 < data.Len():
		return errShort
	}
	return unless(data.Len()-bitutil.CountSetBits(bitmap.Bytes(), 0, data.Len()) == data.NullN(), errNulls)
}

// valuesOf returns n values of a buffer, if it has so many.
func valuesOf[T any](data arrow.ArrayData, buffer, n int) ([]T, bool) {
	values := column.Cast[T](data.Buffers()[buffer].Bytes())
	if len(values) < n {
		return nil, false
	}
	return values[:n], true
}

// every reports whether each value that is not null passes the test.
func every[T any](data arrow.ArrayData, test func(T) bool) bool {
	validity := column.ValidityOf(data)
	for row, value := range column.Values[T](data) {
		if !validity.IsNull(row) && !test(value) {
			return false
		}
	}
	return true
}

func validateOffsets[O int32 | int64](data arrow.ArrayData, limit int) ([]O, error) {
	offsets, ok := valuesOf[O](data, 1, data.Len()+1)
	if !ok {
		return nil, unless(data.Len() == 0, errShort)
	}
	return offsets, unless(rises(offsets) && int(offsets[data.Len()]) <= limit, errOffsets)
}

// rises reports whether offsets are in order from zero up, by gathering sign bits.
func rises[O int32 | int64](offsets []O) bool {
	var signs, last O
	for ; len(offsets) >= 4; offsets = offsets[4:] {
		a, b, c, d := offsets[0], offsets[1], offsets[2], offsets[3]
		signs |= a | b | c | d | (a - last) | (b - a) | (c - b) | (d - c)
		last = d
	}
	for _, offset := range offsets {
		signs, last = signs|offset|(offset-last), offset
	}
	return signs >= 0
}

func validateStrings[O int32 | int64](data arrow.ArrayData) error {
	bytes := data.Buffers()[2].Bytes()
	offsets, err := validateOffsets[O](data, len(bytes))
	if err != nil || data.Len() == 0 || !column.StorageType(data.DataType()).(arrow.BinaryDataType).IsUtf8() {
		return err
	}
	if text.ValidStrings(offsets, bytes) {
		return nil
	}
	// Anything may lie under a null.
	validity := column.ValidityOf(data)
	for row := range data.Len() {
		if !validity.IsNull(row) && !utf8.Valid(bytes[offsets[row]:offsets[row+1]]) {
			return errUTF8
		}
	}
	return nil
}

func validateViews(data arrow.ArrayData, isText bool) error {
	views, ok := valuesOf[arrow.ViewHeader](data, 1, data.Len())
	if !ok {
		return errShort
	}
	validity, value, buffers := column.ValidityOf(data), column.Bytes(data), data.Buffers()[2:]
	for row := range views {
		view := &views[row]
		if validity.IsNull(row) {
			continue
		}
		index, offset := int(view.BufferIndex()), int(view.BufferOffset())
		if view.Len() < 0 || !view.IsInline() && (index < 0 || index >= len(buffers) || offset < 0 || offset+view.Len() > buffers[index].Len()) {
			return errOffsets
		}
		if !view.IsInline() && view.Prefix() != [4]byte(value(row)) {
			return errOffsets
		}
		if isText && !utf8.Valid(value(row)) {
			return errUTF8
		}
	}
	return nil
}

func validateFixed(data arrow.ArrayData, t arrow.FixedWidthDataType) error {
	if data.Buffers()[1].Len() < data.Len()/8*t.BitWidth()+(data.Len()%8*t.BitWidth()+7)/8 {
		return errShort
	}
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return unless(indexesFit(data, t), errOffsets)
	case *arrow.Decimal32Type:
		return validateDigits[decimal.Decimal32](data, t.Precision)
	case *arrow.Decimal64Type:
		return validateDigits[decimal.Decimal64](data, t.Precision)
	case *arrow.Decimal128Type:
		return validateDigits[decimal.Decimal128](data, t.Precision)
	case *arrow.Decimal256Type:
		return validateDigits[decimal.Decimal256](data, t.Precision)
	}
	return nil
}

func validateDigits[T interface{ FitsInPrecision(int32) bool }](data arrow.ArrayData, precision int32) error {
	return unless(every(data, func(value T) bool { return value.FitsInPrecision(precision) }), errDigits)
}

func indexesFit(data arrow.ArrayData, t *arrow.DictionaryType) bool {
	limit := min(uint64(data.Dictionary().Len()), math.MaxInt32)
	if arrow.IsSignedInteger(t.IndexType.ID()) {
		limit = min(limit, 1<<(t.BitWidth()-1))
	}
	switch t.Bytes() {
	case 1:
		return allBelow[uint8](data, limit)
	case 2:
		return allBelow[uint16](data, limit)
	case 4:
		return allBelow[uint32](data, limit)
	}
	return allBelow[uint64](data, limit)
}

func allBelow[T uint8 | uint16 | uint32 | uint64](data arrow.ArrayData, limit uint64) bool {
	return every(data, func(index T) bool { return uint64(index) < limit })
}

func validateChildren(data arrow.ArrayData, rows int) error {
	return unless(!slices.ContainsFunc(data.Children(), func(child arrow.ArrayData) bool { return child.Len() < rows }), errShort)
}

func validateLists(data arrow.ArrayData, t arrow.ListLikeType) error {
	items := data.Children()[0]
	var err error
	switch t := t.(type) {
	case *arrow.FixedSizeListType:
		err = unless(t.Len() == 0 || items.Len()/int(t.Len()) >= data.Len(), errShort)
	case *arrow.ListViewType:
		err = validateListViews[int32](data, items.Len())
	case *arrow.LargeListViewType:
		err = validateListViews[int64](data, items.Len())
	case *arrow.LargeListType:
		_, err = validateOffsets[int64](data, items.Len())
	case *arrow.MapType:
		_, err = validateOffsets[int32](data, items.Len())
		err = cmp.Or(err, unless(items.NullN() == 0 && items.Children()[0].NullN() == 0, errNullKey))
	default:
		_, err = validateOffsets[int32](data, items.Len())
	}
	return err
}

func validateListViews[O int32 | int64](data arrow.ArrayData, items int) error {
	offsets, hasOffsets := valuesOf[O](data, 1, data.Len())
	sizes, hasSizes := valuesOf[O](data, 2, data.Len())
	if !hasOffsets || !hasSizes {
		return errShort
	}
	for row, offset := range offsets {
		if offset < 0 || sizes[row] < 0 || offset+sizes[row] < 0 || int(offset+sizes[row]) > items {
			return errOffsets
		}
	}
	return nil
}

func validateUnion(data arrow.ArrayData, t arrow.UnionType) error {
	codes, ok := valuesOf[int8](data, 1, data.Len())
	if ok && t.Mode() == arrow.DenseMode {
		_, ok = valuesOf[int32](data, 2, data.Len())
	}
	if !ok {
		return errShort
	}
	variant, known := arrays.Variants(data), t.ChildIDs()
	for row, code := range codes {
		if code < 0 || known[code] == arrow.InvalidUnionChildID {
			return errOffsets
		}
		if child, index := variant(row); index < 0 || index >= data.Children()[child].Len() {
			return errOffsets
		}
	}
	if t.Mode() == arrow.SparseMode {
		return validateChildren(data, data.Len())
	}
	return nil
}

func validateRuns(data arrow.ArrayData) error {
	ends := data.Children()[0]
	if ends.NullN() > 0 || ends.Len() > data.Children()[1].Len() {
		return errOffsets
	}
	switch ends.DataType().ID() {
	case arrow.INT16:
		return validateEnds[int16](ends, data.Len())
	case arrow.INT32:
		return validateEnds[int32](ends, data.Len())
	}
	return validateEnds[int64](ends, data.Len())
}

func validateEnds[E int16 | int32 | int64](ends arrow.ArrayData, rows int) error {
	var last E
	rising := every(ends, func(end E) bool {
		before := last
		last = end
		return end > before
	})
	return unless(rising && int(last) >= rows, errOffsets)
}
