package text

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// Builder makes an array of a stated type from the text of its cells.
type Builder struct {
	Notation

	dataType  arrow.DataType
	allocator memory.Allocator
	store     store
	rows      int
}

// store holds the values of one physical layout.
type store interface {
	// add leaves the store as it was if the text does not fit.
	add(text []byte) bool
	addNull(row int)
	finish(t arrow.DataType, rows int) arrow.ArrayData
	release()
}

// NewBuilder takes any type that is not a list, struct, map or union.
func NewBuilder(t arrow.DataType, allocator memory.Allocator) (*Builder, error) {
	b := &Builder{dataType: t, allocator: allocator}
	var err error
	if b.store, err = b.newStore(t); err != nil {
		return nil, err
	}
	return b, nil
}

// Append adds a value, or returns an error and adds nothing if the type does not
// hold it exactly. The text is UTF-8, without quotes or padding, and is copied.
func (b *Builder) Append(text []byte) error {
	if !b.store.add(text) {
		return b.misfit(text)
	}
	b.rows++
	return nil
}

// Put is Append for a type of fixed width, that writes the value to slot in place of adding it.
// A bool takes a byte.
func (b *Builder) Put(slot, text []byte) error {
	if !b.store.(putter).put(slot, text) {
		return b.misfit(text)
	}
	return nil
}

type putter interface{ put(slot, text []byte) bool }

// AppendNull adds a null.
func (b *Builder) AppendNull() {
	b.store.addNull(b.rows)
	b.rows++
}

// Finish hands the cells over, and leaves the Builder empty.
func (b *Builder) Finish() arrow.ArrayData {
	rows := b.rows
	b.rows = 0
	return b.store.finish(b.dataType, rows)
}

// Release frees the cells that were not finished.
func (b *Builder) Release() {
	b.rows = 0
	b.store.release()
}

func (b *Builder) misfit(text []byte) error {
	const shown = 60
	quoted := fmt.Sprintf("%q", text[:min(len(text), shown)])
	if len(text) > shown {
		quoted += "..."
	}
	misfit := &MisfitError{Value: quoted, Type: TypeName(b.dataType), Hint: b.refusal}
	if b.refusal = ""; b.Leniency.HasForm() {
		misfit.Type += ":" + b.Leniency.form.name
	} else if misfit.Hint == "" {
		misfit.Hint = b.hint(text)
	}
	return misfit
}

// MisfitError is a value that a type does not hold.
type MisfitError struct {
	// Value is as a message shows it, and Hint reads on from Type.
	Value, Type, Hint string
}

func (e *MisfitError) Error() string { return e.Value + " does not fit " + e.Type + e.Hint }

func (b *Builder) hint(text []byte) string {
	id := b.dataType.ID()
	switch {
	case id == arrow.BINARY || id == arrow.LARGE_BINARY || id == arrow.BINARY_VIEW || id == arrow.FIXED_SIZE_BINARY:
		return ", which is written in base64"
	case id != arrow.DATE32 && id != arrow.DATE64 && id != arrow.TIMESTAMP:
		return ""
	}
	scan := ScanMoment
	if b.Leniency != nil {
		scan = ScanExportedMoment
	}
	m, ok := scan(text, DayFirst)
	if !ok {
		m, ok = scan(text, MonthFirst)
	}
	timestamp, _ := b.dataType.(*arrow.TimestampType)
	switch {
	case ok && m.Parts&Ordered != 0 && b.Order == NoOrder:
		return ", since the order of day and month is not known"
	case ok && m.Parts&HasZone != 0 && (timestamp == nil || timestamp.TimeZone == ""):
		return ", which has no time zone"
	}
	return ""
}

// ParseValue reads one value as an array of one row, which needs no releasing.
func ParseValue(t arrow.DataType, literal string) (arrow.Array, error) {
	b, err := NewBuilder(t, memory.NewGoAllocator())
	if err != nil {
		return nil, err
	}
	if err := b.Append([]byte(literal)); err != nil {
		return nil, err
	}
	return column.NewArray(b.Finish()), nil
}

func (b *Builder) newStore(t arrow.DataType) (store, error) {
	switch t := t.(type) {
	case arrow.ExtensionType:
		if isJSON(t) {
			return newBytesStore(b.allocator, t.StorageType(), copyJSON), nil
		}
		if isUUID(t) {
			return newFixed(b, parseUUID), nil
		}
		return b.newStore(t.StorageType())
	case *arrow.DictionaryType:
		values, err := b.newStore(t.ValueType)
		return newDictionaryStore(b.allocator, t, values), err
	case *arrow.RunEndEncodedType:
		if t.RunEnds().ID() == arrow.INT16 {
			return nil, core.Unsupported("%s cannot count the rows of a batch; use int32 run ends", TypeName(t))
		}
		values, err := b.newStore(t.Encoded())
		return &runStore{store: values, layout: t, ends: newCounts(b.allocator, t.RunEnds())}, err
	case *arrow.NullType:
		return nullStore{}, nil
	case *arrow.BooleanType:
		return boolStore{newFixed(b, b.readBool)}, nil
	case *arrow.FixedSizeBinaryType:
		return newBytesStore(b.allocator, t, decodeBase64), nil
	case arrow.BinaryDataType:
		if t.IsUtf8() {
			return newBytesStore(b.allocator, t, copyText), nil
		}
		return newBytesStore(b.allocator, t, decodeBase64), nil
	}
	if s := b.numberStore(t); s != nil {
		return s, nil
	}
	if s := b.temporalStore(t); s != nil {
		return s, nil
	}
	return nil, core.Unsupported("%s is not a type of single values", TypeName(t))
}

func isJSON(t arrow.ExtensionType) bool {
	storage, ok := t.StorageType().(arrow.BinaryDataType)
	return ok && storage.IsUtf8() && t.ExtensionName() == core.JSONKey
}

func isUUID(t arrow.ExtensionType) bool {
	storage, ok := t.StorageType().(*arrow.FixedSizeBinaryType)
	return ok && storage.ByteWidth == 16 && t.ExtensionName() == core.UUIDKey
}
