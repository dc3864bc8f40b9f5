// Package lower fits a table to the types that a format holds, without loss, and
// raises it again.
//
// A file records only the schema that it was lowered from, and its reader makes
// the same [Plan] again. The rules, which docs/lowering.md lists, are therefore
// part of the file formats: a change to one makes old files unreadable.
package lower

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Plan turns batches of one schema into batches that a format holds, and back.
// It may be used concurrently.
type Plan struct {
	original, lowered *arrow.Schema
	columns           []columnPlan
	changed           bool
}

// columnPlan casts a column to its fitted type, and then perhaps flattens it.
type columnPlan struct {
	fitted    arrow.Field
	flattened bool
	// The column becomes count lowered ones, from first on.
	first, count int
	// categories start each raised dictionary.
	categories [][]byte
}

// NewPlan refuses, by name, a column that cannot be held without loss.
func NewPlan(schema *arrow.Schema, holds core.TypeSet) (*Plan, error) {
	rules := newRules(holds)
	plan := &Plan{columns: make([]columnPlan, schema.NumFields())}
	originals := schema.Fields()
	var lowered []arrow.Field
	for i, field := range originals {
		if err := ipcmeta.CheckType(field.Type); err != nil {
			return nil, inColumn(field, err)
		}
		categories, ordered := takeCategories(&field)
		fitted, err := rules.fitField(field)
		if err != nil {
			return nil, inColumn(field, err)
		}
		one := columnPlan{fitted: fitted, flattened: rules.flattens && hasStruct(fitted.Type), first: len(lowered), categories: categories}
		if one.flattened {
			lowered = append(lowered, leavesOf(fitted, false)...)
		} else {
			lowered = append(lowered, fitted)
		}
		one.count = len(lowered) - one.first
		if !ordered {
			field = rules.restorable(field)
		}
		plan.columns[i], originals[i] = one, field
	}
	if len(lowered) > core.MaxColumns {
		return nil, fmt.Errorf("%d columns are %w of %d", len(lowered), core.ErrLimit, core.MaxColumns)
	}
	if !rules.holdsStructs {
		escapeNames(lowered, plan.columns)
	}
	plan.finish(originals, lowered, schema.Metadata())
	return plan, nil
}

func (p *Plan) finish(originals, lowered []arrow.Field, metadata arrow.Metadata) {
	p.original, p.lowered = arrow.NewSchema(originals, &metadata), arrow.NewSchema(lowered, &metadata)
	p.changed = !slices.EqualFunc(originals, lowered, func(a, b arrow.Field) bool {
		return a.Name == b.Name && sameType(a.Type, b.Type)
	})
}

func sameType(a, b arrow.DataType) bool { return a == b || arrow.TypeEqual(a, b) }

func inColumn(field arrow.Field, err error) error {
	return &core.DataError{Column: field.Name, Err: err}
}

// Original is the schema of raised batches. It is the schema that the plan was
// made for, but that a lowered dictionary stays ordered only [WithCategories].
func (p *Plan) Original() *arrow.Schema { return p.original }

// Schema is that of lowered batches.
func (p *Plan) Schema() *arrow.Schema { return p.lowered }

// Changed reports whether lowering changes any name or type.
func (p *Plan) Changed() bool { return p.changed }

// AnnotationKey is a field's entry for a logical type that Arrow has no type for.
const AnnotationKey = "PARQUET:logical_type"

// IsAnnotated reports whether the type of some field, at any depth, is partly in
// its metadata.
func (p *Plan) IsAnnotated() bool { return slices.ContainsFunc(p.original.Fields(), isAnnotated) }

func isAnnotated(field arrow.Field) bool {
	nested, ok := field.Type.(arrow.NestedType)
	return field.Metadata.FindKey(AnnotationKey) >= 0 || ok && slices.ContainsFunc(nested.Fields(), isAnnotated)
}

// Project returns the plan for some of the original columns, in the order given,
// and the indexes in p.Schema() of the lowered columns that it raises them from.
func (p *Plan) Project(columns []int) (*Plan, []int) {
	var originals, lowered []arrow.Field
	projected, indexes := &Plan{}, make([]int, 0, len(columns))
	for _, index := range columns {
		one := p.columns[index]
		for i := one.first; i < one.first+one.count; i++ {
			indexes, lowered = append(indexes, i), append(lowered, p.lowered.Field(i))
		}
		one.first = len(lowered) - one.count
		projected.columns, originals = append(projected.columns, one), append(originals, p.original.Field(index))
	}
	projected.finish(originals, lowered, metadata.Follow(p.original, originals).Metadata())
	return projected, indexes
}

var errNotNull = errors.New("there is a null where the schema allows none")

func checkNulls(field arrow.Field, data arrow.ArrayData, excused int) error {
	if !field.Nullable && arrays.NullCount(data) > excused {
		return errNotNull
	}
	return nil
}

// Lower returns a batch of the lowered schema, which the caller releases. It
// refuses a null in a column that allows none.
func (p *Plan) Lower(allocator memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if int(batch.NumCols()) != len(p.columns) {
		return nil, fmt.Errorf("a batch has %d columns, but the schema has %d", batch.NumCols(), len(p.columns))
	}
	lowered := make([]arrow.Array, 0, p.lowered.NumFields())
	for i, one := range p.columns {
		var err error
		if lowered, err = one.lower(caster{allocator: allocator}, lowered, batch.Column(i), p.original.Field(i).Type); err != nil {
			column.ReleaseAll(lowered)
			return nil, inColumn(one.fitted, err)
		}
	}
	return column.NewBatch(p.lowered, lowered, int(batch.NumRows())), nil
}

func (one columnPlan) lower(c caster, dst []arrow.Array, values arrow.Array, original arrow.DataType) ([]arrow.Array, error) {
	if err := checkKind(values.DataType(), original); err != nil {
		return dst, err
	}
	fitted, err := c.cast(values.Data(), one.fitted.Type)
	if err != nil {
		return dst, err
	}
	defer fitted.Release()
	if err := checkNulls(one.fitted, fitted, 0); err != nil {
		return dst, err
	}
	if !one.flattened {
		return append(dst, arrayOf(fitted, values)), nil
	}
	leaves, err := c.split(one.fitted, fitted)
	for _, leaf := range leaves {
		dst = append(dst, column.NewArray(leaf))
	}
	return dst, err
}

func checkKind(got, want arrow.DataType) error {
	if got.ID() != want.ID() {
		return fmt.Errorf("its values are %s, but the schema says %s", got, want)
	}
	return nil
}

// arrayOf wraps data, unless source wraps it already.
func arrayOf(data arrow.ArrayData, source arrow.Array) arrow.Array {
	if data == source.Data() {
		source.Retain()
		return source
	}
	data.Retain()
	return column.NewArray(data)
}

// Raise returns a batch of the original schema, which the caller releases. It
// refuses values that lowering could not have made. Nested values that became
// JSON text are not raised here: package jsonvalue reads them.
func (p *Plan) Raise(allocator memory.Allocator, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if int(batch.NumCols()) != p.lowered.NumFields() {
		return nil, fmt.Errorf("a batch has %d columns, but the schema has %d", batch.NumCols(), p.lowered.NumFields())
	}
	return stream.Build(p.original, int(batch.NumRows()), func(i int) (arrow.Array, error) {
		return p.raise(caster{allocator: allocator}, i, batch)
	})
}

func (p *Plan) raise(c caster, index int, batch arrow.RecordBatch) (arrow.Array, error) {
	one := p.columns[index]
	stored := batch.Columns()[one.first:][:one.count]
	leaves := make([]arrow.ArrayData, len(stored))
	for i, values := range stored {
		if err := checkKind(values.DataType(), p.lowered.Field(one.first+i).Type); err != nil {
			return nil, err
		}
		leaves[i] = values.Data()
	}
	fitted := leaves[0]
	if one.flattened {
		var err error
		if fitted, err = c.join(one.fitted, leaves); err != nil {
			return nil, err
		}
		defer fitted.Release()
	}
	data, err := c.cast(fitted, p.original.Field(index).Type)
	if len(one.categories) > 0 {
		data, err = then(data, err, func(data arrow.ArrayData) (arrow.ArrayData, error) { return Reorder(c.allocator, data, one.categories) })
	}
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return arrayOf(data, stored[0]), nil
}

// RaiseAll is Raise that cuts the batch up when it has more than a type can
// count: 200 distinct values, say, for a dictionary with 8-bit indexes.
func (p *Plan) RaiseAll(allocator memory.Allocator, batch arrow.RecordBatch) ([]arrow.RecordBatch, error) {
	var all []arrow.RecordBatch
	for from, step := int64(0), batch.NumRows(); from < batch.NumRows(); {
		part := stream.Slice(batch, from, from+step)
		raised, err := p.Raise(allocator, part)
		part.Release()
		switch {
		case err == nil:
			all, from = append(all, raised), from+step
		case errors.Is(err, arrays.ErrOverflow) && step > 1:
			step /= 2
		default:
			column.ReleaseAll(all)
			return nil, err
		}
	}
	return all, nil
}

// RaiseBounds raises the least and greatest values of a plan's only column. It
// returns nil if they cannot be raised. The result needs no release.
func (p *Plan) RaiseBounds(bounds arrow.Array) arrow.Array {
	raised, err := p.Raise(memory.NewGoAllocator(), array.NewRecordBatch(p.Schema(), []arrow.Array{bounds}, 2))
	if err != nil {
		return nil
	}
	return raised.Column(0)
}
