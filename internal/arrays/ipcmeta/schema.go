package ipcmeta

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/metadata"
)

// Schema is a decoded schema message.
type Schema struct {
	*arrow.Schema
	// DictionaryIDs has the id of each dictionary-encoded field, parents first.
	DictionaryIDs []int64
	BigEndian     bool
}

// ParseSchema decodes the FlatBuffer of a schema message.
func ParseSchema(encoded []byte) (Schema, error) {
	buffer := &flatBuffer{bytes: encoded}
	message := buffer.root()
	// Strings may be shared, but not so often that a small message is a huge schema.
	walk := schemaWalk{budget: 16 * int64(len(encoded))}
	header := message.child(2)
	if message.scalar(1, 1) != int64(ipc.MessageSchema) || header.at == 0 {
		return Schema{}, ErrDamaged
	}
	walk.keyValues(header, 2)
	if err := walk.fields(header, 1, 0); err != nil {
		return Schema{}, err
	}
	if walk.leaves > core.MaxColumns {
		return Schema{}, fmt.Errorf("%d columns are %w of %d", walk.leaves, core.ErrLimit, core.MaxColumns)
	}
	reader, err := ipc.NewReaderFromMessageReader(oneMessage(encoded))
	if err != nil {
		return Schema{}, ErrDamaged // The library says only where it stumbled.
	}
	defer reader.Release()
	fields, keyValues := reader.Schema().Fields(), reader.Schema().Metadata()
	for i, field := range fields {
		if err := CheckType(field.Type); err != nil {
			return Schema{}, &core.DataError{Column: field.Name, Err: err}
		}
		fields[i] = arrays.MapFields(field, withKnownExtension)
	}
	return Schema{arrow.NewSchema(fields, &keyValues), walk.dictionaryIDs, header.scalar(0, 2) != 0}, nil
}

// withKnownExtension gives JSON and UUID their types, which are not registered
// with arrow-go. Other extensions stay as storage and metadata.
func withKnownExtension(field arrow.Field) arrow.Field {
	var known arrow.ExtensionType
	switch name, _ := field.Metadata.GetValue(ipc.ExtensionTypeKeyName); name {
	case core.JSONKey:
		known = core.JSONType()
	case core.UUIDKey:
		known = core.UUIDType()
	default:
		return field
	}
	isText := field.Type.ID() == arrow.LARGE_STRING || field.Type.ID() == arrow.STRING_VIEW
	if !arrow.TypeEqual(field.Type, known.StorageType()) && (!isText || known.ExtensionName() != core.JSONKey) {
		return field
	}
	if extension, err := known.Deserialize(field.Type, ""); err == nil {
		field.Type, field.Metadata = extension, WithoutExtension(field.Metadata)
	}
	return field
}

// WithoutExtension returns a field's metadata less the keys that name an extension.
func WithoutExtension(all arrow.Metadata) arrow.Metadata {
	return metadata.Without(all, ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName)
}

// schemaWalk visits all that arrow-go will allocate for.
type schemaWalk struct {
	budget        int64
	leaves        int
	dictionaryIDs []int64
}

const (
	timestampTag = 10
	unionTag     = 14
	tableCost    = 64
)

var errTooDeep = fmt.Errorf("the nesting is %w of %d levels", core.ErrLimit, core.MaxDepth)

func (w *schemaWalk) fields(parent table, slot int64, depth int) error {
	// A map takes two levels.
	if depth > 2*core.MaxDepth+1 {
		return errTooDeep
	}
	fields := parent.tables(slot)
	if len(fields) == 0 {
		w.leaves++
	}
	for _, field := range fields {
		w.budget -= tableCost
		if !utf8.Valid(w.text(field, 0)) || w.budget < 0 {
			return ErrDamaged
		}
		w.keyValues(field, 6)
		switch field.scalar(2, 1) {
		case timestampTag:
			w.text(field.child(3), 1)
		case unionTag:
			_, codes := field.child(3).vector(1, 4)
			w.budget -= codes
		}
		if encoding := field.child(4); encoding.at != 0 {
			w.dictionaryIDs = append(w.dictionaryIDs, encoding.scalar(0, 8))
		}
		if err := w.fields(field, 5, depth+1); err != nil {
			return err
		}
	}
	if w.budget < 0 {
		return ErrDamaged
	}
	return parent.err()
}

func (w *schemaWalk) keyValues(parent table, slot int64) {
	for _, pair := range parent.tables(slot) {
		w.budget -= tableCost
		w.text(pair, 0)
		w.text(pair, 1)
	}
}

func (w *schemaWalk) text(parent table, slot int64) []byte {
	at, size := parent.vector(slot, 1)
	w.budget -= size
	return parent.span(at, size)
}

// oneMessage is an ipc.MessageReader of a message with no body.
type oneMessage []byte

func (m oneMessage) Message() (*ipc.Message, error) {
	return ipc.NewMessage(memory.NewBufferBytes(m), memory.NewBufferBytes(nil)), nil
}

func (oneMessage) Retain()  {}
func (oneMessage) Release() {}

// CheckType refuses types that arrow-go can express but Arrow does not allow,
// and those that are nested too deeply.
func CheckType(t arrow.DataType) error { return checkType(t, 0) }

func checkType(t arrow.DataType, depth int) error {
	if depth > core.MaxDepth {
		return errTooDeep
	}
	valid := true
	switch t := t.(type) {
	case arrow.ExtensionType:
		return checkType(t.StorageType(), depth)
	case *arrow.DictionaryType:
		return checkType(t.ValueType, depth)
	case *arrow.MapType:
		return cmp.Or(checkType(t.KeyType(), depth+1), checkType(t.ItemType(), depth+1))
	case arrow.DecimalType:
		valid = t.GetPrecision() >= 1 && t.GetPrecision() <= arrays.MaxDigits(t.ID()) && t.GetScale() >= -128 && t.GetScale() <= 127
	case *arrow.FixedSizeBinaryType:
		valid = t.ByteWidth >= 0 && t.ByteWidth <= core.MaxValueBytes
	case *arrow.FixedSizeListType:
		valid = t.Len() >= 0
	case *arrow.RunEndEncodedType:
		valid = t.ValidRunEndsType(t.RunEnds())
	}
	if !valid {
		return fmt.Errorf("%s is not a valid type", t)
	}
	for _, field := range arrays.ChildFields(t) {
		if err := checkType(field.Type, depth+1); err != nil {
			return err
		}
	}
	return nil
}
