package meta

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// maxNesting is far beyond the depth of any structure in parquet.thrift.
const maxNesting = 32

var errMalformed = errors.New("malformed Thrift data")

// skip returns where the compact-protocol value that starts at data[at] ends. It
// allocates nothing, and its time is linear in the bytes that it passes.
func skip(data []byte, at int, kind thrift.Type, depth int) (int, error) {
	if depth > maxNesting {
		return 0, errMalformed
	}
	switch kind {
	case thrift.TRUE, thrift.FALSE, thrift.I8:
		return advance(data, at, 1)
	case thrift.I16, thrift.I32, thrift.I64:
		_, at, err := uvarint(data, at)
		return at, err
	case thrift.DOUBLE:
		return advance(data, at, 8)
	case thrift.UUID:
		return advance(data, at, 16)
	case thrift.BINARY:
		size, at, err := uvarint(data, at)
		if err != nil {
			return 0, err
		}
		return advance(data, at, size)
	case thrift.LIST, thrift.SET:
		return skipList(data, at, depth)
	case thrift.MAP:
		return skipMap(data, at, depth)
	case thrift.STRUCT:
		return skipStruct(data, at, depth)
	}
	return 0, errMalformed
}

func skipStruct(data []byte, at, depth int) (_ int, err error) {
	for at < len(data) {
		header := data[at]
		at++
		if header == 0 {
			return at, nil
		}
		if header>>4 == 0 { // The field's number follows in full.
			if _, at, err = uvarint(data, at); err != nil {
				return 0, err
			}
		}
		switch kind := thrift.Type(header & 0xf); kind {
		case thrift.TRUE, thrift.FALSE: // A field's header holds its bool.
		case thrift.I32, thrift.I64:
			for at < len(data) && data[at] >= 0x80 {
				at++
			}
			at++
		default:
			if at, err = skip(data, at, kind, depth+1); err != nil {
				return 0, err
			}
		}
	}
	return 0, io.ErrUnexpectedEOF
}

func skipList(data []byte, at, depth int) (_ int, err error) {
	if at >= len(data) {
		return 0, io.ErrUnexpectedEOF
	}
	size, kind := uint64(data[at]>>4), thrift.Type(data[at]&0xf)
	at++
	if size == 0xf {
		size, at, err = uvarint(data, at)
	}
	for ; size > 0 && err == nil; size-- {
		at, err = skip(data, at, kind, depth+1)
	}
	return at, err
}

func skipMap(data []byte, at, depth int) (int, error) {
	size, at, err := uvarint(data, at)
	if err != nil || size == 0 {
		return at, err
	}
	if at >= len(data) {
		return 0, io.ErrUnexpectedEOF
	}
	key, value := thrift.Type(data[at]>>4), thrift.Type(data[at]&0xf)
	for at++; size > 0 && err == nil; size-- {
		if at, err = skip(data, at, key, depth+1); err == nil {
			at, err = skip(data, at, value, depth+1)
		}
	}
	return at, err
}

func advance(data []byte, at int, size uint64) (int, error) {
	if size > uint64(len(data)-at) {
		return 0, io.ErrUnexpectedEOF
	}
	return at + int(size), nil
}

func uvarint(data []byte, at int) (value uint64, end int, err error) {
	value, size := binary.Uvarint(data[at:])
	switch {
	case size == 0:
		return 0, 0, io.ErrUnexpectedEOF
	case size < 0:
		return 0, 0, errMalformed
	}
	return value, at + size, nil
}
