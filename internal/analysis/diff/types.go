package diff

import (
	"context"
	"errors"
	"maps"
	"math/big"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/table"
	"github.com/rugo/rugo/internal/text"
)

// comparison reads two tables as if they had the same columns and types.
type comparison struct {
	sides   [2]comparedTable
	columns Schemas
	common  *arrow.Schema
	// retyped are the columns whose values are of different kinds, however alike they look.
	retyped []string
}

type comparedTable struct {
	plan.Plan
	schema *arrow.Schema
	// reopened is the file as it was opened again, with the other side's types.
	reopened *table.Table
}

func newComparison(ctx context.Context, left, right plan.Plan) (c *comparison, err error) {
	c = &comparison{sides: [2]comparedTable{{Plan: left.Typed()}, {Plan: right.Typed()}}}
	for i := range c.sides {
		if c.sides[i].schema, err = c.sides[i].Schema(ctx); err != nil {
			return c, err
		}
	}
	for i := range c.sides {
		if err := c.sides[i].adoptTypes(ctx, c.sides[1-i]); err != nil {
			return c, err
		}
	}
	c.columns = OfSchemas(c.sides[0].schema, c.sides[1].schema)
	var fields []arrow.Field
	for _, field := range c.sides[0].schema.Fields() {
		if others, found := c.sides[1].schema.FieldsByName(field.Name); found {
			wide, widens := lower.Widen(field.Type, others[0].Type)
			if !widens {
				wide = arrow.BinaryTypes.String
			}
			if !widens && !c.areNumbers(field.Name) && c.tellsKinds(field.Name) {
				c.retyped = append(c.retyped, field.Name)
			}
			fields = append(fields, arrow.Field{Name: field.Name, Type: wide, Nullable: true})
		}
	}
	c.common = arrow.NewSchema(fields, nil)
	return c, nil
}

// infers reports whether a column's type was worked out from text.
func (t comparedTable) infers(name string) bool {
	return t.Table.Describe().Infers || t.Table.IsFromPath(name)
}

// adoptTypes reads text with the other table's types wherever its values fit
// them: a JSON string may be a date, and 0.1 a float32.
func (t *comparedTable) adoptTypes(ctx context.Context, other comparedTable) error {
	types := map[string]arrow.DataType{}
	for _, field := range t.schema.Fields() {
		others, found := other.schema.FieldsByName(field.Name)
		if !found || !t.infers(field.Name) || text.IsSameType(field.Type, others[0].Type) || other.infers(field.Name) && field.Type.ID() != arrow.STRING {
			continue
		}
		if may, err := table.MayAdopt(ctx, t.Table, field, others[0].Type); err != nil {
			return err
		} else if may {
			types[field.Name] = others[0].Type
		}
	}
	for len(types) > 0 {
		err := t.retype(ctx, types)
		misfit, ok := errors.AsType[*core.DataError](err)
		if !ok {
			return err
		}
		if types[misfit.Column] == nil {
			return nil
		}
		delete(types, misfit.Column)
	}
	return nil
}

func (t *comparedTable) retype(ctx context.Context, types map[string]arrow.DataType) error {
	reopened, err := t.Table.Retyped(ctx, types)
	if err != nil {
		return err
	}
	retyped := t.On(reopened)
	// A stated type is checked only where its column is read.
	err = retyped.Picking(slices.Sorted(maps.Keys(types))).Once(ctx, func(r core.Reader) error {
		_, err := stream.Count(ctx, r)
		return err
	})
	if err != nil {
		reopened.Close()
		return err
	}
	t.Plan = retyped
	t.reopened = reopened
	t.schema, err = retyped.Schema(ctx)
	return err
}

func (c *comparison) close() {
	for _, side := range c.sides {
		if side.reopened != nil {
			side.reopened.Close()
		}
	}
}

// castError is a value that the common type does not hold.
type castError struct{ error }

// fallBackToText reports whether err was a failed cast, whose column is compared
// as text from now on.
func (c *comparison) fallBackToText(err error) bool {
	failed, ok := errors.AsType[*core.DataError](err)
	if _, cast := errors.AsType[castError](err); !ok || !cast {
		return false
	}
	fields := c.common.Fields()
	fields[c.common.FieldIndices(failed.Column)[0]].Type = arrow.BinaryTypes.String
	c.common = arrow.NewSchema(fields, nil)
	return true
}

func (c *comparison) read(ctx context.Context, side int, rows plan.Plan) (core.Reader, error) {
	t, common := c.sides[side], c.common
	r, err := rows.Picking(core.ColumnNames(common)).Read(ctx)
	if err != nil {
		return nil, err
	}
	env := t.Table.Config.Env
	return stream.Map(env.Pool, r, common, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		return stream.Build(common, int(batch.NumRows()), func(i int) (arrow.Array, error) {
			values, to := batch.Column(i), common.Field(i).Type
			name := common.Field(i).Name
			if to.ID() == arrow.STRING && text.LogicalName(values.DataType()) != "varchar" {
				return asText(env.Allocator, values, c.areNumbers(name), false)
			}
			if c.mayHoldNullMark(side, name) {
				return asText(env.Allocator, values, false, true)
			}
			cast, err := lower.Cast(env.Allocator, values, to)
			if err != nil {
				return nil, castError{err}
			}
			return cast, nil
		})
	}), nil
}

// asText spells values. Numbers that are compared with numbers are spelled by
// their value alone, so that 1, 1.0 and 1.00 are alike.
func asText(allocator memory.Allocator, values arrow.Array, asNumbers, emptyIsNull bool) (arrow.Array, error) {
	spell, err := text.Plain(values)
	if err != nil {
		return nil, err
	}
	builder := array.NewStringBuilder(allocator)
	defer builder.Release()
	isNull := arrays.NullTest(values)
	var (
		cell   []byte
		number big.Rat
	)
	for row := range values.Len() {
		if cell = spell(cell[:0], row); isNull(row) || emptyIsNull && len(cell) == 0 {
			builder.AppendNull()
			continue
		}
		if asNumbers && number.UnmarshalText(cell) == nil {
			digits, _ := number.FloatPrec()
			cell = append(cell[:0], number.FloatString(digits)...)
		}
		builder.BinaryBuilder.Append(cell)
	}
	return builder.NewArray(), nil
}

// mayHoldNullMark reports whether a side has, as CSV text, a column that is of some
// other type on the other side. An empty string there can only mark a row of nulls.
func (c *comparison) mayHoldNullMark(side int, name string) bool {
	typeIn := func(t comparedTable) arrow.DataType { return t.schema.Field(t.schema.FieldIndices(name)[0]).Type }
	own := c.sides[side]
	_, otherHasEmpty := arrays.ValueType(typeIn(c.sides[1-side])).(arrow.BinaryDataType)
	return own.Table.Describe().IsText() && !own.Table.Describe().QuotesText && typeIn(own).ID() == arrow.STRING && !otherHasEmpty
}

// tellsKinds reports whether both sides tell the number 1 from the text "1", which
// CSV and the names of folders do not.
func (c *comparison) tellsKinds(name string) bool {
	return !slices.ContainsFunc(c.sides[:], func(side comparedTable) bool { return side.infers(name) && !side.Table.Describe().QuotesText })
}

// areNumbers reports whether a column holds numbers on both sides.
func (c *comparison) areNumbers(name string) bool {
	return !slices.ContainsFunc(c.sides[:], func(side comparedTable) bool {
		return !table.IsNumber(side.schema.Field(side.schema.FieldIndices(name)[0]).Type)
	})
}
