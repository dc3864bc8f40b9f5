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

// encodeStrings gives strings as they are, where they lie if that is safe.
func encodeStrings(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
	if column.StorageType(data.DataType()).ID() != arrow.STRING {
		return copyValues(s, data, from, to, sameLength, appendBytes)
	}
	offsets, text := column.Strings(data)
	offsets = offsets[from : to+1]
	// The assembly trusts spans, so an offset that is negative or falls must stop here.
	previous, signs := int64(0), int64(0)
	for _, offset := range offsets {
		signs, previous = signs|(int64(offset)-previous), int64(offset)
	}
	if signs < 0 || previous > int64(len(text)) {
		return cells{}, errors.New("a string array has invalid offsets")
	}
	if cap(text)-int(previous) >= column.Slack {
		return packedCells(column.Cast[uint32](offsets), text), nil
	}
	moved, room, err := s.room(len(offsets), int(previous)-int(offsets[0]))
	if err != nil {
		return cells{}, err
	}
	for i, offset := range offsets {
		moved[i] = uint32(offset - offsets[0])
	}
	copy(room, text[offsets[0]:])
	return packedCells(moved, room), nil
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

// rawJSONEncoder writes strings that hold JSON, each on one line. One that is not
// valid is written as the string that it is. Trusted strings are not checked.
func (st style) rawJSONEncoder(trusted bool) encoder {
	asStrings := st.quoted(encodeStrings)
	return func(s *scratch, data arrow.ArrayData, from, to int) (cells, error) {
		source, err := encodeStrings(s, data, from, to)
		if err != nil {
			return cells{}, err
		}
		all := source.bytes[source.starts[0]:]
		if trusted && !hasLineBreak(all) {
			return source, nil
		}
		validity, size := column.ValidityOf(data), source.size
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
