package table

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/filter"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/arrays/nested"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/hive"
	"github.com/rugo/rugo/internal/text/infer"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// castFile gives stated types to a file whose format does not.
type castFile struct {
	core.File
	env       core.Env
	stated    core.StatedTypes
	statement lower.Statement
	// fields are the columns that change, as they are once cast.
	fields map[string]arrow.Field
}

// castTo makes the file yield the stated types, if it does not already. It need not hold the
// columns that its folders name.
func (f *File) castTo(ctx context.Context, stated core.StatedTypes, folders []hive.Pair, env core.Env) error {
	if stated.Schema == nil && len(stated.Columns) == 0 && !stated.AllStrings {
		return nil
	}
	own, err := f.columns(ctx)
	if err != nil {
		return err
	}
	for _, pair := range folders {
		if !own.HasField(pair.Key) {
			stated = without(stated, pair.Key)
		}
	}
	leniencies, err := text.NewLeniencies(stated, f.name, env.Note)
	if err != nil {
		return err
	}
	statement := lower.Statement{Leniencies: leniencies, Columns: own, FromJSON: jsonvalue.Appenders(env.Allocator, leniencies)}
	cast := &castFile{File: f.inner, env: env, stated: stated, statement: statement}
	if err := cast.plan(own); err != nil {
		return core.InFile(f.name, err)
	}
	if len(cast.fields) > 0 {
		f.inner = cast
	}
	return nil
}

// columns spares a format that infers the reading of every row.
func (f *File) columns(ctx context.Context) (*arrow.Schema, error) {
	if f.format.Infers {
		return headSchema(ctx, f)
	}
	return f.Schema(ctx)
}

func (f *File) isCast() bool {
	_, is := f.inner.(*castFile)
	return is
}

func (f *castFile) plan(own *arrow.Schema) error {
	fields := own.Fields()
	for i, field := range fields {
		var err error
		if fields[i], err = f.statedField(field); err != nil {
			return err
		}
	}
	fields, err := nested.Retype(fields, f.stated.Columns)
	if err != nil {
		return err
	}
	f.fields = map[string]arrow.Field{}
	for i, field := range fields {
		before := own.Field(i)
		isSame := arrow.TypeEqual(before.Type, field.Type) && before.Nullable == field.Nullable
		if isSame && !f.statement.Leniencies.HasFormWithin(field.Name) {
			continue
		}
		if _, err := core.ColumnIndex(own, field.Name); err != nil {
			return err
		}
		if !lower.HasCategories(before.Type) || !lower.HasCategories(field.Type) {
			field.Type = lower.Unordered(field.Type)
		}
		f.fields[field.Name] = field
		// Casting no rows refuses a pair of types that no value could bridge.
		none, err := f.cast(column.NewArray(arrays.Empty(before.Type)), field, func(int) int64 { return 0 })
		if err != nil {
			return &core.DataError{Column: field.Name, Err: err}
		}
		none.Release()
	}
	return nil
}

func (f *castFile) statedField(own arrow.Field) (arrow.Field, error) {
	schema := f.stated.Schema
	switch t := f.stated.Columns[own.Name]; {
	case t != nil:
		field := nested.WithType(own, t)
		field.Nullable = own.Nullable || schema != nil
		return field, nil
	case schema != nil && schema.HasField(own.Name):
		listed := schema.Field(schema.FieldIndices(own.Name)[0])
		field := nested.WithType(own, listed.Type)
		field.Nullable = listed.Nullable
		return field, nil
	case f.stated.AllStrings:
		return nested.WithType(own, arrow.BinaryTypes.String), nil
	case schema != nil:
		return own, infer.NotInSchema(own.Name)
	}
	return own, nil
}

// isOnlyText reports whether it is for AllStrings alone that a column is cast.
func (f *castFile) isOnlyText(name string) bool {
	return f.stated.AllStrings && f.statement.Leniencies.Of(name) == nil
}

func (f *castFile) retyped(own *arrow.Schema) *arrow.Schema {
	fields := own.Fields()
	for i, field := range fields {
		if cast, ok := f.fields[field.Name]; ok {
			fields[i] = cast
		}
	}
	return metadata.Follow(own, fields)
}

func (f *castFile) Schema(ctx context.Context) (*arrow.Schema, error) {
	own, err := f.File.Schema(ctx)
	if err != nil {
		return nil, err
	}
	return f.retyped(own), nil
}

// Evidence is unsupported, since the format's own would be of other types.
func (*castFile) Evidence(context.Context) (core.Evidence, error) { return nil, errors.ErrUnsupported }

// RowGroups forgets what a cast may make untrue. Another type has another order, and may
// make one value of two.
func (f *castFile) RowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	groups, err := f.File.RowGroups(ctx, columns)
	groups = slices.Clone(groups)
	for g := range groups {
		groups[g].Chunks = slices.Clone(groups[g].Chunks)
		for i := range groups[g].Chunks {
			chunk := &groups[g].Chunks[i]
			field, isCast := f.fields[chunk.Column]
			if !isCast {
				continue
			}
			chunk.Bounds, chunk.LooseBounds, chunk.DistinctCount = nil, false, core.Unknown
			if arrow.IsNested(field.Type.ID()) || core.TypeKey(arrays.ResolvedType(chunk.Type)) == core.JSONKey {
				chunk.NullCount = core.Unknown // The JSON text null becomes a null.
			}
			if chunk.Leaf == "" {
				chunk.Type = field.Type
			}
		}
	}
	return groups, err
}

func (f *castFile) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	isCast := func(name string) bool { return f.fields[name].Type != nil }
	testsCast := slices.ContainsFunc(filter.Columns(scan.Where), func(name string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(f.fields)), func(cast string) bool { return nested.IsWithin(name, cast) })
	})
	readsCast := scan.Columns == nil || slices.ContainsFunc(scan.Unspelled().Columns, isCast)
	if !readsCast && !testsCast {
		return f.File.Scan(ctx, scan)
	}
	// A hint would be read in the stored types, and rows that it left out would spoil the count.
	scan.Where, scan.Rows = nil, nil
	scan.Pruned = maps.Clone(scan.Pruned)
	maps.DeleteFunc(scan.Pruned, func(name string, _ arrow.DataType) bool { return isCast(name) })
	place, err := f.places(ctx, scan.RowGroups)
	if err != nil {
		return nil, err
	}
	r, err := f.File.Scan(ctx, scan)
	if err != nil {
		return nil, err
	}
	if scan.Limit > 0 {
		// A misfit in a row that is not wanted is no error.
		r = stream.Limit(r, scan.Limit)
	}
	schema := f.retyped(r.Schema())
	return stream.MapCounted(f.env.Pool, r, schema, func(batch arrow.RecordBatch, firstRow int64) (arrow.RecordBatch, error) {
		return stream.Build(schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
			return f.cast(batch.Column(i), schema.Field(i), func(row int) int64 { return place(firstRow + int64(row)) })
		})
	}), nil
}

func (f *castFile) cast(values arrow.Array, field arrow.Field, place func(row int) int64) (arrow.Array, error) {
	switch _, isCast := f.fields[field.Name]; {
	case !isCast:
		values.Retain()
		return values, nil
	case f.isOnlyText(field.Name):
		// Any bytes have a text in base64.
		return lower.Cast(f.env.Allocator, values, field.Type)
	}
	return f.statement.Cast(f.env.Allocator, values, field, place)
}

// places returns a function from a row's index in some row groups to that in the file.
func (f *castFile) places(ctx context.Context, wanted []int) (func(row int64) int64, error) {
	if wanted == nil {
		return func(row int64) int64 { return row }, nil
	}
	groups, err := f.File.RowGroups(ctx, []string{})
	return func(row int64) int64 {
		var start int64
		for index, group := range groups {
			if start > row {
				break
			}
			if !slices.Contains(wanted, index) {
				row += group.NumRows
			}
			start += group.NumRows
		}
		return row
	}, err
}

// apart divides stated types for a format that takes no forms: it is asked for the text of
// the columns that have one, which is then cast.
func apart(stated core.StatedTypes) (asked, cast core.StatedTypes) {
	asked = stated
	asked.Columns, asked.Forms = maps.Clone(stated.Columns), nil
	cast = core.StatedTypes{Columns: map[string]arrow.DataType{}, Forms: stated.Forms}
	for name := range stated.Forms {
		asked.Columns[name], cast.Columns[name] = arrow.BinaryTypes.String, stated.Columns[name]
	}
	return asked, cast
}

// unordered is for text, which has no categories for an ordered dictionary. Nor has a type.
func unordered(stated core.StatedTypes) core.StatedTypes {
	stated.Columns = maps.Clone(stated.Columns)
	for name, t := range stated.Columns {
		stated.Columns[name] = lower.Unordered(t)
	}
	if stated.Schema != nil {
		fields := stated.Schema.Fields()
		for i := range fields {
			fields[i].Type = lower.Unordered(fields[i].Type)
		}
		stated.Schema = arrow.NewSchema(fields, new(stated.Schema.Metadata()))
	}
	return stated
}
