package jsonl

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

type statedTypes core.StatedTypes

// has reports whether a column's type is not for inference to decide.
func (s statedTypes) has(column string) bool {
	return s.Schema != nil || s.AllStrings || s.Columns[column] != nil
}

// apply puts stated types in the place of inferred ones, in fields that it may change.
func (s statedTypes) apply(fields []arrow.Field) (*arrow.Schema, error) {
	schema := s.override(fields)
	for _, name := range slices.Sorted(maps.Keys(s.Columns)) {
		if _, err := core.ColumnIndex(schema, name); err != nil {
			return nil, err
		}
	}
	return schema, nil
}

// override is apply without the check that each stated column exists.
func (s statedTypes) override(fields []arrow.Field) *arrow.Schema {
	var metadata arrow.Metadata
	if s.Schema != nil {
		fields, metadata = s.Schema.Fields(), s.Schema.Metadata()
	}
	for i, field := range fields {
		if t := s.Columns[field.Name]; t != nil {
			fields[i] = arrow.Field{Name: field.Name, Type: t, Nullable: true}
		} else if s.AllStrings && s.Schema == nil {
			fields[i].Type = arrow.BinaryTypes.String
		}
	}
	return arrow.NewSchema(fields, &metadata)
}

// typed has the columns in which a value can be a misfit.
func (s statedTypes) typed() *arrow.Schema {
	var fields []arrow.Field
	for _, name := range slices.Sorted(maps.Keys(s.Columns)) {
		fields = append(fields, arrow.Field{Name: name})
	}
	return s.override(fields)
}

func everyColumn(string) bool { return true }

// checksFor returns the plan that finds all bad rows, and whether the given plan
// misses some. Every pass must set the same rows aside, whichever columns it builds.
func (f *file) checksFor(plan jsonvalue.Plan) (checks jsonvalue.Plan, missed bool) {
	typed := f.stated.typed()
	missed = slices.ContainsFunc(core.ColumnNames(typed), func(name string) bool {
		return plan.Build == nil || !plan.Build.HasField(name)
	})
	return jsonvalue.Plan{Build: typed, Stated: everyColumn, Only: f.stated.Schema}, missed
}
