package plan

import (
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/arrange"
	"github.com/rugo/rugo/internal/arrays/nested"
)

// Distinct keeps the first of the rows that are equal in what a [Pick] of Columns, unless that
// is nil, and then Drop would leave. It passes on the other columns too.
type Distinct struct {
	Columns []string
	Drop    Drop
}

// Keeps implements [Stage].
func (Distinct) Keeps() Kept { return AllColumns | Values }

// Needs implements [Stage].
func (d Distinct) Needs(after Need) Need {
	if d.Columns != nil {
		return after.Reading(d.Columns...)
	}
	isCompared := func(name string) bool { return !slices.Contains(d.Drop, name) }
	return Need{Without: slices.DeleteFunc(slices.Clone(after.Without), isCompared), Typed: after.Typed}
}

// Apply implements [Stage].
func (d Distinct) Apply(env core.Env, in Rows, after Need) (Rows, error) {
	compared, err := in.Picked(d.Columns)
	if err == nil && len(d.Drop) > 0 {
		compared, err = d.Drop.From(in, compared)
	}
	if err != nil {
		return in, err
	}
	return distinctBy(env, in, after, compared)
}

// DistinctOn keeps the first of the rows that are equal in some columns or fields.
type DistinctOn []string

// Keeps implements [Stage].
func (DistinctOn) Keeps() Kept { return AllColumns | Values | Spellings }

// Needs implements [Stage].
func (d DistinctOn) Needs(after Need) Need { return after.Reading(d...) }

// Apply implements [Stage].
func (d DistinctOn) Apply(env core.Env, in Rows, after Need) (Rows, error) {
	compared, err := in.TypedAll(d)
	if err != nil {
		return in, err
	}
	return distinctBy(env, in, after, compared)
}

func distinctBy(env core.Env, in Rows, after Need, compared []nested.Path) (Rows, error) {
	keys := make([]arrange.Key, len(compared))
	for i, path := range compared {
		keys[i].Path = path
	}
	return arranged(env, in, after, func(input arrange.Input) core.Reader { return arrange.Distinct(env, input, keys) })
}
