package parquet

import (
	"encoding/base64"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/metadata"
)

// Other readers trust the recorded Arrow schema, and refuse the file or misread a
// column if it names a type that they would not have stored that way. Such a column
// is recorded as it is stored, with a schema of its true field under this key.
const trueFieldKey = "rugo.field"

func (o *output) recordSchema(plan *lower.Plan, entries arrow.Metadata) (meta.KeyValue, error) {
	fields := plan.Original().Fields()
	for i, field := range fields {
		told := o.dictionaries.fitted(i, field)
		if plan.Changed() && misleads(field, o.hasNulls[i]) {
			told = plan.Schema().Field(i)
		} else if o.dictionaries == nil || arrow.TypeEqual(told.Type, field.Type) {
			continue
		}
		encoded, err := encodeSchema(arrow.NewSchema([]arrow.Field{field}, nil))
		if err != nil {
			return meta.KeyValue{}, err
		}
		fields[i] = told
		fields[i].Metadata = withEntries(arrow.NewMetadata([]string{trueFieldKey}, []string{encoded}), fields[i].Metadata)
	}
	encoded, err := encodeSchema(arrow.NewSchema(fields, &entries))
	return meta.KeyValue{Key: meta.ArrowSchemaKey, Value: encoded}, err
}

func misleads(field arrow.Field, hasNulls bool) (found bool) {
	arrays.MapFields(field, func(inner arrow.Field) arrow.Field {
		if extension, ok := inner.Type.(arrow.ExtensionType); ok {
			found = found || misleads(arrow.Field{Type: extension.StorageType()}, hasNulls)
		} else {
			found = found || !isWellKnown(inner.Type, hasNulls)
		}
		return inner
	})
	return found
}

// isWellKnown leaves the type's children aside.
func isWellKnown(t arrow.DataType, hasNulls bool) bool {
	switch t := t.(type) {
	case *arrow.TimestampType, *arrow.Date64Type, *arrow.StringViewType, *arrow.BinaryViewType:
		return true
	case *arrow.DictionaryType:
		return arrow.IsBaseBinary(t.ValueType.ID()) || t.ValueType.ID() == arrow.STRING_VIEW
	case *arrow.FixedSizeListType:
		return !hasNulls // pyarrow cannot read a null one.
	case *arrow.StructType:
		return t.NumFields() > 0
	case *arrow.FixedSizeBinaryType:
		return t.ByteWidth > 0
	case arrow.DecimalType:
		return directTypes().Holds(t) && t.GetScale() >= 0 && t.GetScale() <= t.GetPrecision()
	}
	return directTypes().Holds(t)
}

// recordedSchema is nil if there is none that can be read.
func recordedSchema(entries []meta.KeyValue) *arrow.Schema {
	i := slices.IndexFunc(entries, func(entry meta.KeyValue) bool { return entry.Key == meta.ArrowSchemaKey })
	if i < 0 {
		return nil
	}
	schema := decodeSchema(entries[i].Value)
	if schema == nil {
		return nil
	}
	fields, changed := schema.Fields(), false
	for i, field := range fields {
		encoded, ok := field.Metadata.GetValue(trueFieldKey)
		if !ok {
			continue
		}
		fields[i].Metadata, changed = metadata.Without(field.Metadata, trueFieldKey), true
		if one := decodeSchema(encoded); one != nil && one.NumFields() == 1 {
			fields[i] = one.Field(0)
		}
	}
	if !changed {
		return schema
	}
	return arrow.NewSchema(fields, new(schema.Metadata()))
}

func encodeSchema(schema *arrow.Schema) (string, error) {
	encoded, err := lower.EncodeSchema(schema)
	return base64.StdEncoding.EncodeToString(encoded), err
}

func decodeSchema(text string) *arrow.Schema {
	encoded, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil
	}
	schema, err := lower.DecodeSchema(encoded)
	if err != nil {
		return nil
	}
	return schema
}
