package jsonl

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/nested"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

type statedTypes struct {
	core.StatedTypes
	leniencies *text.Leniencies
}

func newStatedTypes(config core.OpenConfig, path string) (statedTypes, error) {
	leniencies, err := text.NewLeniencies(config.Stated, path, config.Env.Note)
	return statedTypes{StatedTypes: config.Stated, leniencies: leniencies}, err
}

// has reports whether a column's type is not for inference to decide.
func (s statedTypes) has(column string) bool {
	return s.Schema != nil || s.AllStrings || s.Columns[column] != nil
}

// reachesInto reports whether a type is stated for a field within one of the columns of a file.
func (s statedTypes) reachesInto(column string, whole *arrow.Schema) bool {
	for name := range s.Columns {
		if nested.IsWithin(name, column) && !whole.HasField(name) {
			return true
		}
	}
	return false
}

// hasFields reports whether a type is stated for anything but the columns of a file.
func (s statedTypes) hasFields(whole *arrow.Schema) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(s.Columns)), func(name string) bool { return !whole.HasField(name) })
}

// apply puts stated types in the place of inferred ones, in fields that it may change. It
// has a schema even if a stated column does not exist, which is an error.
func (s statedTypes) apply(fields []arrow.Field) (*arrow.Schema, error) {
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
	fields, err := nested.Retype(fields, s.Columns)
	return arrow.NewSchema(fields, &metadata), err
}

// override is apply without the check that each stated column exists.
func (s statedTypes) override(fields []arrow.Field) *arrow.Schema {
	schema, _ := s.apply(fields)
	return schema
}

// typed has the columns in which a value can be a misfit. Those with a stated field are among
// them once the whole file's schema is known.
func (s statedTypes) typed(whole *arrow.Schema) *arrow.Schema {
	var fields []arrow.Field
	for _, name := range slices.Sorted(maps.Keys(s.Columns)) {
		if whole == nil || whole.HasField(name) {
			fields = append(fields, arrow.Field{Name: name})
		}
	}
	for i := 0; whole != nil && i < whole.NumFields(); i++ {
		if field := whole.Field(i); s.Columns[field.Name] == nil && s.reachesInto(field.Name, whole) {
			fields = append(fields, field)
		}
	}
	return s.override(fields)
}

func everyColumn(string) bool { return true }

// checksFor returns the plan that finds all bad rows, and whether the given plan
// misses some. Every pass must set the same rows aside, whichever columns it builds.
func (f *file) checksFor(plan jsonvalue.Plan) (checks jsonvalue.Plan, missed bool) {
	typed := f.stated.typed(plan.Only)
	missed = slices.ContainsFunc(core.ColumnNames(typed), func(name string) bool {
		return plan.Build == nil || !plan.Build.HasField(name)
	})
	return jsonvalue.Plan{Build: typed, Stated: everyColumn, Only: f.stated.Schema, Leniencies: f.stated.leniencies}, missed
}

// settleSpellings checks the first rows alone, so that they give a stated column its currency
// and marks, and which rows are set aside does not depend on the order of jobs.
func (f *file) settleSpellings(ctx context.Context) {
	const headBytes = 16 << 10
	if f.reject == nil || f.firstRow == noRow || f.stated.typed(nil).NumFields() == 0 {
		return
	}
	p := f.newPass(jsonvalue.Plan{Stated: everyColumn}, f.firstRow, f.firstRow+headBytes, noLimit)
	defer p.Close()
	_ = p.Each(ctx, func(c *chunk) error { return c.err }) // The reading proper will meet it.
}
