// Package metadata keeps a table's key-value metadata true. Other engines trust
// some entries above the file's own schema, so an entry that describes columns is
// rewritten when they change, or dropped where that cannot be done.
package metadata

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// A rule returns an entry as it holds after a change, or false if none can.
type rule func(entry string, c *change) (string, bool)

func ruleFor(key string) rule {
	switch key {
	case sparkSchemaKey:
		return followSpark
	case sparkVersionKey:
		return followSparkVersion
	case sparkLegacyKey, sparkLegacyInt96Key:
		return never // Arrow's dates are Gregorian, whatever the source's were.
	case pandasKey:
		return followPandas
	case geoKey:
		return followGeo
	case "avro.schema", AvroSchemaKey, "iceberg.schema":
		return whileFieldsMatch
	case "r", "huggingface", "gdal:schema", "parquet.proto.descriptor", "parquet.proto.class", "thrift.descriptor", "thrift.class", "pig.schema":
		return whileUnchanged
	}
	return nil
}

// AvroSchemaKey is where parquet-avro records a schema, down to how each value is stored.
const AvroSchemaKey = "parquet.avro.schema"

// change is a table's columns, seen beside those that its metadata was written for.
type change struct {
	fields []arrow.Field
	// kept has the names of the columns that were there before, with the same type.
	kept map[string]bool
	// none says that the same columns stand in the same order.
	none bool
}

func changeOf(from *arrow.Schema, fields []arrow.Field) *change {
	c := &change{fields: fields, kept: make(map[string]bool, len(fields)), none: len(fields) == from.NumFields()}
	for i, field := range fields {
		before := from.FieldIndices(field.Name)
		kept := slices.ContainsFunc(before, func(index int) bool { return arrow.TypeEqual(from.Field(index).Type, field.Type) })
		c.kept[field.Name] = kept
		c.none = c.none && kept && slices.Contains(before, i)
	}
	return c
}

// Follow returns a schema of the fields, with as much of from's metadata as holds for them.
func Follow(from *arrow.Schema, fields []arrow.Field) *arrow.Schema {
	var c *change
	followed := rewrite(from.Metadata(), func(key, entry string) (string, bool) {
		follow := ruleFor(key)
		if follow == nil {
			return entry, true
		}
		if c == nil {
			c = changeOf(from, fields)
		}
		return follow(entry, c)
	})
	return arrow.NewSchema(fields, &followed)
}

// Checked mends the entries that came stale, as from a tool that copies them blindly.
func Checked(schema *arrow.Schema) *arrow.Schema {
	if !slices.ContainsFunc(schema.Metadata().Keys(), func(key string) bool { return ruleFor(key) != nil }) {
		return schema
	}
	return Follow(schema, schema.Fields())
}

// Join returns an entry that holds for the rows of two files together, if there is
// one. Entries may differ in what they say of their own rows.
func Join(key, a, b string) (string, bool) {
	if a == b {
		return a, true
	}
	first, second := parse(a), parse(b)
	switch {
	case first == nil || second == nil:
		return "", false
	case key == geoKey:
		joinGeo(first, second)
	case key == pandasKey:
		return joinPandas(first, second).String(), true
	}
	joined := first.String()
	return joined, joined == second.String()
}

// Without leaves out the entries that have the keys.
func Without(all arrow.Metadata, keys ...string) arrow.Metadata {
	return rewrite(all, func(key, entry string) (string, bool) { return entry, !slices.Contains(keys, key) })
}

func rewrite(all arrow.Metadata, each func(key, entry string) (string, bool)) arrow.Metadata {
	var keys, entries []string
	for i, key := range all.Keys() {
		if entry, keep := each(key, all.Values()[i]); keep {
			keys = append(keys, key)
			entries = append(entries, entry)
		}
	}
	return arrow.NewMetadata(keys, entries)
}

func never(string, *change) (string, bool) { return "", false }

// whileUnchanged is for an entry that rugo cannot read.
func whileUnchanged(entry string, c *change) (string, bool) { return entry, c.none }

// whileFieldsMatch is for an entry that lists each column under "fields".
func whileFieldsMatch(entry string, c *change) (string, bool) {
	return entry, c.none && c.areListedIn(parse(entry).objects("fields"))
}

func (c *change) areListedIn(listed []object) bool {
	return slices.EqualFunc(listed, c.fields, func(one object, field arrow.Field) bool { return one.text("name") == field.Name })
}

// object is part of an entry that is JSON. What is missing, or of another kind, reads as empty.
type object map[string]any

// parse keeps the digits of numbers, as of a projection's parameters.
func parse(entry string) (parsed object) {
	decoder := json.NewDecoder(strings.NewReader(entry))
	decoder.UseNumber()
	if decoder.Decode(&parsed) != nil {
		return nil
	}
	return parsed
}

func (o object) String() string {
	entry, _ := json.Marshal(o) // It holds only what JSON can.
	return string(entry)
}

func (o object) text(key string) string {
	value, _ := o[key].(string)
	return value
}

func (o object) object(key string) object {
	value, _ := o[key].(map[string]any)
	return value
}

func (o object) list(key string) []any {
	value, _ := o[key].([]any)
	return value
}

func (o object) objects(key string) (found []object) {
	for _, item := range o.list(key) {
		if one, ok := item.(map[string]any); ok {
			found = append(found, one)
		}
	}
	return found
}
