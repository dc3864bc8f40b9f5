package text

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// An Appender adds the text of one cell to dst. One goroutine uses it at a time,
// while its array is alive. Like Arrow's accessors, it panics if the array is
// invalid, and so it does for a cell of gigabytes. [Column] and [Rows] return
// errors, and are much faster for many cells.
type Appender func(dst []byte, row int) []byte

// Plain writes cells without quotes, nested ones as JSON, and nulls as nothing.
func Plain(values arrow.Array) (Appender, error) { return style{}.appender(values) }

// JSON writes cells as JSON values.
func JSON(values arrow.Array) (Appender, error) { return jsonStyle().appender(values) }

func (st style) appender(values arrow.Array) (Appender, error) {
	encode, err := st.encoder(values.DataType())
	if err != nil {
		return nil, err
	}
	s := &scratch{allocator: memory.NewGoAllocator()}
	return func(dst []byte, row int) []byte {
		s.reset(rowLimit)
		c, err := encode(s, values.Data(), row, row+1)
		if err != nil {
			panic(err)
		}
		return append(dst, c.row(0)...)
	}, nil
}

// An encoder writes the rows from one up to another, at least one, of an array.
// Working a column at a time keeps every choice out of the loop over cells.
type encoder func(s *scratch, data arrow.ArrayData, from, to int) (cells, error)

// style is the syntax that cells are written for. The zero value is bare text.
type style struct {
	json bool
	// copy is PostgreSQL's text, which has escapes where the others have quotes.
	copy bool
	// quoter is for text, and for nested values outside JSON.
	quoter *quoter
	// quotesAll says that even numbers may hold the delimiter.
	quotesAll bool
	depth     int
}

func jsonStyle() style { return style{json: true, quoter: newJSONQuoter()} }

func (st style) null() string {
	switch {
	case st.json:
		return "null"
	case st.copy:
		return `\N`
	}
	return ""
}

func (st style) encoder(t arrow.DataType) (encoder, error) {
	switch storage := column.StorageType(t).(type) {
	case *arrow.NullType:
		return st.encodeNulls, nil
	case *arrow.DictionaryType:
		return st.entriesEncoder(storage.ValueType)
	case *arrow.RunEndEncodedType:
		return st.entriesEncoder(storage.Encoded())
	}
	encode, err := st.valueEncoder(t)
	return withNulls(encode, st.null()), err
}

// valueEncoder pays no heed to nulls.
func (st style) valueEncoder(t arrow.DataType) (encoder, error) {
	extension, isExtension := t.(arrow.ExtensionType)
	switch storage := column.StorageType(t).(type) {
	case arrow.NestedType:
		encode, err := st.nestedEncoder(storage)
		if st.json {
			return encode, err
		}
		return st.quoted(encode), err
	case *arrow.FixedSizeBinaryType:
		if isExtension && isUUID(extension) {
			return st.guarded(appendEncoder(st, 36, appendUUID)), nil
		}
		return st.bytesEncoder(), nil
	case arrow.BinaryDataType:
		switch {
		case st.json && isExtension && isJSON(extension):
			return st.rawJSONEncoder(false), nil
		case storage.IsUtf8():
			return st.quoted(encodeStrings), nil
		}
		return st.bytesEncoder(), nil
	}
	encode := st.numberEncoder(column.StorageType(t))
	if encode == nil {
		encode = st.temporalEncoder(column.StorageType(t))
	}
	if encode == nil {
		return nil, core.Unsupported("%s cannot be written as text", TypeName(t))
	}
	return st.guarded(encode), nil
}

func (st style) bytesEncoder() encoder {
	if st.copy {
		return encodeBytea
	}
	return st.quoted(encodeBase64)
}

func (st style) numberEncoder(t arrow.DataType) encoder {
	decimal, isDecimal := t.(arrow.DecimalType)
	if isDecimal && (decimal.GetScale() > maxScale || decimal.GetScale() < -maxScale) {
		return nil
	}
	switch t.ID() {
	case arrow.BOOL:
		return encodeBools
	case arrow.INT8:
		return encodeIntegers[int8]
	case arrow.INT16:
		return encodeIntegers[int16]
	case arrow.INT32:
		return encodeIntegers[int32]
	case arrow.INT64:
		return encodeIntegers[int64]
	case arrow.UINT8:
		return encodeIntegers[uint8]
	case arrow.UINT16:
		return encodeIntegers[uint16]
	case arrow.UINT32:
		return encodeIntegers[uint32]
	case arrow.UINT64:
		return encodeIntegers[uint64]
	case arrow.FLOAT16:
		return appendEncoder(style{}, floatWidth, st.appendFloat16)
	case arrow.FLOAT32:
		return slotEncoder(floatWidth, st.fillFloat32s)
	case arrow.FLOAT64:
		return st.encodeFloat64s
	case arrow.DECIMAL32:
		return decimalEncoder(decimal, widenInteger[int32])
	case arrow.DECIMAL64:
		return decimalEncoder(decimal, widenInteger[int64])
	case arrow.DECIMAL128:
		return decimalEncoder(decimal, widen128)
	case arrow.DECIMAL256:
		return decimalEncoder(decimal, widen256)
	}
	return nil
}

func (st style) temporalEncoder(t arrow.DataType) encoder {
	const timeWidth, periodWidth = 32, 56
	switch t := t.(type) {
	case *arrow.Date32Type:
		return slotEncoder(dateWidth, st.fillDates)
	case *arrow.Date64Type:
		return st.timestampEncoder(arrow.Millisecond, false, true)
	case *arrow.TimestampType:
		return st.timestampEncoder(t.Unit, t.TimeZone != "", false)
	case *arrow.Time32Type:
		return appendEncoder(st, timeWidth, func(dst []byte, count int32) []byte { return appendTime(dst, int64(count), t.Unit) })
	case *arrow.Time64Type:
		return appendEncoder(st, timeWidth, func(dst []byte, count int64) []byte { return appendTime(dst, count, t.Unit) })
	case *arrow.DurationType:
		spell := appendDuration
		if st.copy {
			spell = appendCopyDuration
		}
		return appendEncoder(st, periodWidth, func(dst []byte, count int64) []byte { return spell(dst, count, t.Unit) })
	case *arrow.MonthIntervalType:
		return appendEncoder(st, periodWidth, func(dst []byte, months int32) []byte {
			return appendInterval(dst, arrow.MonthDayNanoInterval{Months: months})
		})
	case *arrow.DayTimeIntervalType:
		return appendEncoder(st, periodWidth, func(dst []byte, v arrow.DayTimeInterval) []byte {
			return appendInterval(dst, arrow.MonthDayNanoInterval{Days: v.Days, Nanoseconds: int64(v.Milliseconds) * 1e6})
		})
	case *arrow.MonthDayNanoIntervalType:
		return appendEncoder(st, periodWidth, appendInterval)
	}
	return nil
}

// slotEncoder gives fill so many bytes for each value.
func slotEncoder[T any](width int, fill func(cells, []T)) encoder {
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		return fillSlots(s, column.Values[T](data)[from:to], width, fill)
	}
}

func fillSlots[T any](s *scratch, values []T, width int, fill func(cells, []T)) (cells, error) {
	c, err := s.newCells(len(values), len(values)*width)
	if err == nil {
		fill(c, values)
	}
	return c, err
}

// appendEncoder is for values of at most width bytes, which are strings in JSON
// and need no escapes.
func appendEncoder[T any](st style, width int, add func(dst []byte, value T) []byte) encoder {
	margin := st.margin()
	return slotEncoder(width+2, func(c cells, values []T) {
		text := c.bytes[:0]
		for i, value := range values {
			c.starts[i] = uint32(len(text)) + margin
			text = append(add(append(text, '"'), value), '"')
			c.ends[i] = uint32(len(text)) - margin
		}
	})
}

func (st style) quoted(encode encoder) encoder {
	if st.copy {
		return copyEscaped(encode)
	}
	if st.quoter == nil {
		return encode
	}
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		c, err := encode(s, data, from, to)
		if err != nil {
			return c, err
		}
		validity := column.ValidityOf(data)
		validity.Offset += from
		return st.quoter.apply(s, c, validity)
	}
}

// guarded quotes a value that is not text only where the delimiter may be in it.
func (st style) guarded(encode encoder) encoder {
	if !st.quotesAll {
		return encode
	}
	nothing := newLiteral("")
	return st.quoted(func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		c, err := encode(s, data, from, to)
		if err != nil {
			return c, err
		}
		return s.join(to-from, nothing, part{prefix: nothing, cells: c})
	})
}
