// Package filter applies predicates: exactly to rows, and to row groups by their
// statistics. It is the one implementation, above every format.
package filter

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
)

// Filter is predicates bound to a schema. It may be used concurrently.
//
// Negations are moved down to the tests, where a null fails either way. What is above
// them can then be true or false alone, and still follow SQL's rules.
type Filter struct{ node }

type node interface {
	// narrow keeps, in place, those of some ascending rows that pass.
	narrow(columns []arrow.Array, rows []int32) ([]int32, error)
	excludes(group core.RowGroup, lacks Lacks) bool
}

// Lacks reports whether a column is sure to have none of some values.
type Lacks func(column string, values arrow.Array) bool

// Excludes reports whether a row group's statistics prove that no row passes.
func (f Filter) Excludes(group core.RowGroup) bool { return f.excludes(group, nil) }

// ExcludesLacking is [Filter.Excludes] for a row group of which more can be found out.
func (f Filter) ExcludesLacking(group core.RowGroup, lacks Lacks) bool {
	return f.excludes(group, lacks)
}

// Bind fails on an unknown column, and on a literal that its column cannot hold. A row
// must satisfy every predicate.
func Bind(schema *arrow.Schema, predicates []core.Predicate) (Filter, error) {
	root, err := bindNode(schema, core.Predicate{Op: core.And, Operands: predicates}, false)
	return Filter{root}, err
}

func bindNode(schema *arrow.Schema, p core.Predicate, isNegated bool) (_ node, err error) {
	switch {
	case p.Op == core.Not && len(p.Operands) == 1:
		return bindNode(schema, p.Operands[0], !isNegated)
	case p.Op != core.And && p.Op != core.Or:
		return bindTest(schema, p, isNegated)
	}
	operands := make([]node, len(p.Operands))
	for i, operand := range p.Operands {
		if operands[i], err = bindNode(schema, operand, isNegated); err != nil {
			return nil, err
		}
	}
	if (p.Op == core.And) != isNegated {
		return allOf(operands), nil
	}
	return anyOf(operands), nil
}

// Select returns the rows that pass, of columns that have the bound schema.
func (f Filter) Select(columns []arrow.Array, numRows int) ([]int32, error) {
	scratch := scratches.Get().(*[]int32)
	defer scratches.Put(scratch)
	*scratch = slices.Grow((*scratch)[:0], numRows)
	rows, err := f.narrow(columns, arrays.Numbered((*scratch)[:numRows]))
	return slices.Clone(rows), err
}

// scratches spares each batch the page faults of a fresh list of all its rows. They outlive
// any one Filter, so they are in a pool that collections empty, and not in a spare.Stock.
var scratches = sync.Pool{New: func() any { return new([]int32) }}

type allOf []node

func (all allOf) narrow(columns []arrow.Array, rows []int32) (_ []int32, err error) {
	for i := 0; i < len(all) && err == nil; i++ {
		rows, err = all[i].narrow(columns, rows)
	}
	return rows, err
}

func (all allOf) excludes(group core.RowGroup, lacks Lacks) bool {
	return slices.ContainsFunc(all, func(operand node) bool { return operand.excludes(group, lacks) })
}

type anyOf []node

func (choices anyOf) narrow(columns []arrow.Array, rows []int32) ([]int32, error) {
	if len(rows) == 0 {
		return rows, nil
	}
	passed := make([]bool, rows[len(rows)-1]+1)
	for _, choice := range choices {
		left := marked(slices.Clone(rows), passed, false)
		passing, err := choice.narrow(columns, left)
		if err != nil {
			return nil, err
		}
		for _, row := range passing {
			passed[row] = true
		}
	}
	return marked(rows, passed, true), nil
}

// marked keeps, in place, the rows that have a mark. It does not branch, as marks follow no pattern.
func marked(rows []int32, marks []bool, mark bool) []int32 {
	kept := 0
	for _, row := range rows {
		rows[kept] = row
		kept += arrays.OneIf(marks[row] == mark)
	}
	return rows[:kept]
}

func (choices anyOf) excludes(group core.RowGroup, lacks Lacks) bool {
	return !slices.ContainsFunc(choices, func(choice node) bool { return !choice.excludes(group, lacks) })
}
