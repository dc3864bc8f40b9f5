package core

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// The names of the canonical extensions that rugo understands. Recognise them by
// [TypeKey], since a caller's batches may use the types of arrow/extensions.
const (
	JSONKey = "arrow.json"
	UUIDKey = "arrow.uuid"
)

// JSONType is the type of strings that each hold one JSON value.
func JSONType() arrow.ExtensionType { return newExtension(JSONKey, arrow.BinaryTypes.String) }

// UUIDType is the type of 16-byte identifiers.
func UUIDType() arrow.ExtensionType {
	return newExtension(UUIDKey, &arrow.FixedSizeBinaryType{ByteWidth: 16})
}

// extension stands in for the types of arrow/extensions, a package that would
// link arrow-go's Parquet code and net/http into every program.
type extension struct {
	arrow.ExtensionBase
	name string
}

type extensionArray struct{ array.ExtensionArrayBase }

func newExtension(name string, storage arrow.DataType) *extension {
	return &extension{ExtensionBase: arrow.ExtensionBase{Storage: storage}, name: name}
}

func (e *extension) ExtensionName() string { return e.name }
func (e *extension) String() string        { return fmt.Sprintf("extension<%s>", e.name) }
func (*extension) ArrayType() reflect.Type { return reflect.TypeFor[extensionArray]() }
func (*extension) Serialize() string       { return "" }

func (e *extension) Deserialize(storage arrow.DataType, _ string) (arrow.ExtensionType, error) {
	return newExtension(e.name, storage), nil
}

func (e *extension) ExtensionEquals(other arrow.ExtensionType) bool {
	return e.name == other.ExtensionName() && arrow.TypeEqual(e.Storage, other.StorageType())
}
