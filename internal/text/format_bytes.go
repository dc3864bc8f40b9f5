package text

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
)

// encodeStrings gives strings as they are, and where they lie if that is safe.
func encodeStrings(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	switch column.StorageType(data.DataType()).ID() {
	case arrow.STRING:
		return stringsBetween[int32](s, data, from, to)
	case arrow.LARGE_STRING:
		return stringsBetween[int64](s, data, from, to)
	}
	return copyValues(s, data, from, to, sameLength, appendBytes)
}

func stringsBetween[T int32 | int64](s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	offsets := column.Buffer[T](data, 1, to+1)[from:]
	text := column.RawBuffer(data, 2)
	moved, _, err := s.room(len(offsets), 0)
	if err != nil {
		return cells{}, err
	}
	// The assembly trusts spans, so an offset that is negative or falls must stop here.
	first := offsets[0]
	var last, signs T
	for i, offset := range offsets {
		moved[i] = uint32(offset - first)
		signs, last = signs|offset|(offset-last), offset
	}
	if signs < 0 || int64(last) > int64(len(text)) {
		return cells{}, errors.New("a string array has invalid offsets")
	}
	text = text[first:last]
	if cap(text)-len(text) < column.Slack || len(text) > s.limit {
		_, room, err := s.room(0, len(text))
		if err != nil {
			return cells{}, err
		}
		text = append(room[:0], text...)
	}
	return packedCells(moved, text), nil
}

func sameLength(length int) int            { return length }
func appendBytes(dst, value []byte) []byte { return append(dst, value...) }

func encodeBase64(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	return copyValues(s, data, from, to, base64.StdEncoding.EncodedLen, base64.StdEncoding.AppendEncode)
}

// copyValues writes each value of a string or binary array that is not null, in
// no more bytes than bound gives for its length.
func copyValues(s *scratch, data arrow.ArrayData, from, to int, bound func(int) int, add func(dst, value []byte) []byte) (cells, error) {
	value, validity, size := column.Bytes(data), column.ValidityOf(data), 0
	for row := from; row < to; row++ {
		if !validity.IsNull(row) {
			size += bound(len(value(row)))
		}
	}
	offsets, text, err := s.room(to-from+1, size)
	if err != nil {
		return cells{}, err
	}
	text, offsets[0] = text[:0], 0
	for row := from; row < to; row++ {
		if !validity.IsNull(row) {
			text = add(text, value(row))
		}
		offsets[row-from+1] = uint32(len(text))
	}
	return packedCells(offsets, text), nil
}

// JSONNullMark follows a null that is the value of a json cell, to tell it from a
// cell that has none. To other readers it is white space.
const JSONNullMark = '\t'

// rawJSONEncoder writes strings that hold JSON, each on one line. One that is not
// valid is written as the string that it is. Trusted strings are not checked.
func (st style) rawJSONEncoder(trusted bool) encoder {
	asStrings := st.quoted(encodeStrings)
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		source, err := encodeStrings(s, data, from, to)
		if err != nil {
			return cells{}, err
		}
		if trusted && !hasLineBreak(source.bytes) {
			return source, nil
		}
		validity, size := column.ValidityOf(data), source.size+to-from
		var quoted cells
		var invalid []int
		for i := range source.starts {
			if !validity.IsNull(from+i) && !json.Valid(source.row(i)) {
				invalid = append(invalid, i)
			}
		}
		if invalid != nil {
			if quoted, err = asStrings(s, data, from, to); err != nil {
				return cells{}, err
			}
			size += quoted.size
		}
		offsets, text, err := s.room(to-from+1, size)
		if err != nil {
			return cells{}, err
		}
		text, offsets[0] = text[:0], 0
		for i := range source.starts {
			if len(invalid) > 0 && invalid[0] == i {
				text, invalid = append(text, quoted.row(i)...), invalid[1:]
			} else {
				text = appendOneLine(text, source.row(i))
			}
			if !trusted && string(text[offsets[i]:]) == "null" {
				text = append(text, JSONNullMark)
			}
			offsets[i+1] = uint32(len(text))
		}
		return packedCells(offsets, text), nil
	}
}

func hasLineBreak(text []byte) bool {
	return bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0
}

func appendOneLine(dst, value []byte) []byte {
	if !hasLineBreak(value) {
		return append(dst, value...)
	}
	compact := bytes.NewBuffer(dst)
	// Only what lies under a null can fail, and then nothing is added.
	_ = json.Compact(compact, value)
	return compact.Bytes()
}

func appendUUID(dst []byte, id [16]byte) []byte {
	dst = hex.AppendEncode(dst, id[:4])
	for at := 4; at < 10; at += 2 {
		dst = hex.AppendEncode(append(dst, '-'), id[at:at+2])
	}
	return hex.AppendEncode(append(dst, '-'), id[10:])
}
