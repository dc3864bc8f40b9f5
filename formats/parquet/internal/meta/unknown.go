package meta

import (
	"reflect"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// UnknownType is an annotation newer than rugo, kept so that it can be written back.
type UnknownType struct {
	// Thrift is the whole union, encoded.
	Thrift []byte `json:"thrift"`
	// It says nothing of values of another physical type or length.
	Physical Type  `json:"physical"`
	Length   int32 `json:"length,omitempty"`
}

// Annotates reports whether the type can be written for such values.
func (u *UnknownType) Annotates(physical Type, length int) bool {
	if u == nil || u.Physical != physical || int(u.Length) != length {
		return false
	}
	end, err := skip(u.Thrift, 0, thrift.STRUCT, 0)
	return err == nil && end == len(u.Thrift)
}

// knownType is a LogicalType as the library would code it.
type knownType LogicalType

// Type implements [thrift.Value].
func (*LogicalType) Type() thrift.Type { return thrift.STRUCT }

// NullFunc implements [thrift.Value].
func (*LogicalType) NullFunc() thrift.NullFunc { return reflect.Value.IsNil }

// EncodeFunc implements [thrift.Value].
func (*LogicalType) EncodeFunc(cache thrift.EncodeFuncCache) thrift.EncodeFunc {
	encodeKnown := thrift.EncodeFuncFor[knownType](cache)
	return func(w thrift.Writer, value reflect.Value, flags thrift.Flags) error {
		logical := value.Interface().(*LogicalType)
		if logical.Unknown == nil {
			return encodeKnown(w, reflect.ValueOf((*knownType)(logical)).Elem(), flags)
		}
		_, err := w.Writer().Write(logical.Unknown.Thrift)
		return err
	}
}

// DecodeFunc implements [thrift.Value].
func (*LogicalType) DecodeFunc(cache thrift.DecodeFuncCache) thrift.DecodeFunc {
	decodeKnown := thrift.DecodeFuncFor[knownType](cache)
	return func(from thrift.Reader, value reflect.Value, flags thrift.Flags) error {
		r, logical := from.(*reader), new(LogicalType)
		start := r.BytesRead()
		err := decodeKnown(r, reflect.ValueOf((*knownType)(logical)).Elem(), flags)
		if *logical == (LogicalType{}) {
			logical.Unknown = &UnknownType{Thrift: r.data[start:r.BytesRead()]}
		}
		value.Set(reflect.ValueOf(logical))
		return err
	}
}
