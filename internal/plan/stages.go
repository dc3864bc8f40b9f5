package plan

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/filter"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Filter keeps the rows that satisfy every predicate.
type Filter []core.Predicate

// Keeps implements [Stage].
func (Filter) Keeps() Kept { return AllColumns | Values | RowByRow }

// Needs implements [Stage].
func (f Filter) Needs(after Need) Need { return after.reading(filter.Columns(f)) }

// Apply implements [Stage].
func (f Filter) Apply(env core.Env, in Rows, after Need) (Rows, error) {
	var tested layout
	for _, name := range filter.Columns(f) {
		index, err := in.Typed(name)
		if err != nil {
			return in, err
		}
		tested.add(in, index)
	}
	bound, err := filter.Bind(arrow.NewSchema(tested.fields, nil), f)
	if err != nil {
		return in, err
	}
	kept, err := in.layoutFor(after)
	if err != nil {
		return in, err
	}
	schema := kept.schema()
	out := stream.Map(env.Pool, in.Reader, schema, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		rows, err := bound.Select(stream.Columns(batch, tested.indexes), int(batch.NumRows()))
		if err != nil || len(rows) == 0 {
			return nil, err
		}
		picked := stream.Pick(batch, schema, kept.indexes)
		if int64(len(rows)) == batch.NumRows() {
			return picked, nil
		}
		defer picked.Release()
		return stream.Take(env.Allocator, picked, rows)
	})
	return Rows{Reader: out, Shown: kept.shown}, nil
}

// Limit keeps so many of the first rows, which is above zero.
type Limit int64

func isLimit(stage Stage) bool {
	_, is := stage.(Limit)
	return is
}

// Keeps implements [Stage].
func (Limit) Keeps() Kept { return AllColumns | Values }

// Needs implements [Stage].
func (Limit) Needs(after Need) Need { return after }

// Apply implements [Stage].
func (l Limit) Apply(_ core.Env, in Rows, _ Need) (Rows, error) {
	in.Reader = stream.Limit(in.Reader, int64(l))
	return in, nil
}

// Pick keeps some top-level columns, in the order given.
type Pick []string

// Keeps implements [Stage].
func (Pick) Keeps() Kept { return AllRows | Values | RowByRow }

// Needs implements [Stage].
func (p Pick) Needs(after Need) Need { return Need{Columns: p, Typed: after.Typed} }

// Apply implements [Stage].
func (p Pick) Apply(_ core.Env, in Rows, after Need) (Rows, error) {
	picked, err := in.layoutFor(p.Needs(after))
	if err != nil {
		return in, err
	}
	return picked.of(in), nil
}
