// Package plan is the third step of every verb: it says which rows and columns of a table
// are wanted, and in which shape.
//
// A [Plan] is a list of stages. Each says what it keeps and what it needs, and from that
// alone the plan decides what the format is asked to skip, which shortcuts are safe, and
// when to read again. A stage that promises nothing turns them all off.
package plan

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/filter"
	"github.com/rugo/rugo/internal/arrays/nested"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/table"
	"github.com/rugo/rugo/internal/text/infer"
)

// Stage is a step from rows to rows.
type Stage interface {
	Keeps() Kept
	// Needs returns what the stage must be given, for it to yield what is needed after it.
	Needs(after Need) Need
	// Apply takes over in, unless it fails. It may leave out what is not needed after it.
	Apply(env core.Env, in Rows, after Need) (Rows, error)
}

// Kept is what a stage leaves as it is.
type Kept uint8

const (
	// AllRows says that every row passes, in order.
	AllRows Kept = 1 << iota
	// AllColumns says that every column passes, and none is added.
	AllColumns
	// Values says that a name gives the same values after it as before.
	Values
	// Spellings says that it can pass on text as it is spelled.
	Spellings
	// Contents says that a column that passes holds the same values, if under another name.
	Contents
	// RowByRow says that no row depends on another, so that row groups can be read apart.
	RowByRow
)

// Plan is a way of reading a table. It is a value: its methods leave it as it is.
type Plan struct {
	Table  *table.Table
	stages []Stage
	// rowGroups are those to read; nil is all of them.
	rowGroups []int
	// keys are what a split goes by. They follow the columns in each batch,
	// and are typed even if those are spelled.
	keys     []string
	spellFor *core.Destination
	pruned   *pruned
	// seesAll has the columns of text come from all its rows, though few are wanted.
	seesAll bool
}

// Open opens a table for some stages, so that it can leave out the files, and the end of
// a stream, that they would not look at.
func Open(ctx context.Context, name string, entries []table.Entry, config table.Config, stages []Stage) (p Plan, err error) {
	for _, stage := range stages {
		p = p.Then(stage)
	}
	config.Where = p.conditions()
	config.Reads = p.needs(Need{})[0].covers
	if at := slices.IndexFunc(stages, isLimit); at >= 0 && allKeep(stages[:at], RowByRow) {
		config.Suffices = func(ctx context.Context, start *table.Table, spare int64) (bool, error) {
			wanted := int64(stages[at].(Limit)) + spare
			before, err := Plan{stages: stages[:at]}.On(start).settled(ctx)
			if err != nil {
				return false, err
			}
			return before.hasRows(ctx, wanted)
		}
	}
	opened, err := table.Open(ctx, name, entries, config)
	if err != nil {
		return p, err
	}
	if p, err = p.On(opened).settled(ctx); err != nil {
		return p, errors.Join(err, opened.Close())
	}
	return p, nil
}

// settled decides, by the names of the columns, what each ambiguous condition means.
func (p Plan) settled(ctx context.Context) (Plan, error) {
	p.stages = slices.Clone(p.stages)
	for i, stage := range p.stages {
		if conditions, ok := stage.(Filter); ok {
			before := Plan{stages: p.stages[:i]}.On(p.Table)
			first := sync.OnceValue(func() []string { return before.names(ctx, false) })
			all := sync.OnceValue(func() []string { return before.names(ctx, true) })
			settled, err := filter.Settle(conditions, first, all)
			if err != nil {
				return p, err
			}
			p.stages[i] = Filter(settled)
		}
	}
	return p, nil
}

// HasColumn reports whether the plan yields a column or a field. It looks only at the first rows.
func (p Plan) HasColumn(ctx context.Context, name string) bool {
	return slices.Contains(p.names(ctx, false), name)
}

// names looks only at the first rows of text, unless all are wanted and later ones may have
// more. It has none after an error, which reading proper will meet.
func (p Plan) names(ctx context.Context, all bool) []string {
	if format := p.Table.Describe(); !format.Infers || all && format.Sparse {
		schema, err := p.Schema(ctx)
		if err != nil {
			return nil
		}
		return nested.Names(schema)
	}
	p.stages = slices.Concat([]Stage{Limit(infer.HeadRows)}, p.stages)
	head, err := p.Read(ctx)
	if err != nil {
		return nil
	}
	defer head.Close()
	return nested.Names(head.Schema())
}

// Reshapes reports whether the plan yields anything but some of the table's own columns.
func (p Plan) Reshapes() bool {
	return slices.ContainsFunc(p.stages, func(stage Stage) bool {
		_, picks := stage.(Pick)
		return !picks && stage.Keeps()&AllColumns == 0
	})
}

// IsField reports whether a name is that of a field in the table's structs, and of no column.
func (p Plan) IsField(ctx context.Context, name string) bool {
	if !isDotted(name) {
		return false
	}
	schema, err := p.Table.Schema(ctx)
	if err != nil {
		return false // Reading proper will meet it.
	}
	path, err := nested.Find(schema, name)
	return err == nil && !path.IsColumn()
}

// On is the same plan for another table.
func (p Plan) On(t *table.Table) Plan {
	p.Table = t
	p.pruned = &pruned{}
	return p
}

// Then adds a stage. A sort before a limit need hold no more rows than that.
func (p Plan) Then(stage Stage) Plan {
	p.stages = slices.Clone(p.stages)
	if limit, limits := stage.(Limit); limits {
		for i, before := range slices.Backward(p.stages) {
			if sort, sorts := before.(Sort); sorts && (sort.Limit == 0 || sort.Limit > int64(limit)) {
				p.stages[i] = Sort{Keys: sort.Keys, Limit: int64(limit)}
			}
			if before.Keeps()&AllRows == 0 && !isLimit(before) {
				break
			}
		}
	}
	p.stages = append(p.stages, stage)
	return p
}

// Picking yields these columns, in place of any that the plan ends by picking.
func (p Plan) Picking(columns []string) Plan {
	if last := len(p.stages) - 1; last >= 0 {
		if _, picks := p.stages[last].(Pick); picks {
			p.stages = p.stages[:last]
		}
	}
	return p.Then(Pick(columns))
}

// WithKeys has typed columns follow the others in each batch.
func (p Plan) WithKeys(keys []string) Plan {
	p.keys = keys
	return p
}

// InGroups reads only some ascending row groups; nil is all of them.
func (p Plan) InGroups(rowGroups []int) Plan {
	p.rowGroups = rowGroups
	return p
}

// For says which format the rows are bound for. Text that stays in its syntax keeps its
// spelling, unless a stage may change it.
func (p Plan) For(format core.Descriptor, options core.Options) Plan {
	p.spellFor = nil
	if format.IsText() && format.Syntax == p.Table.Describe().Syntax {
		p.spellFor = &core.Destination{Format: format.Name, Options: options}
	}
	return p
}

// Typed is the plan with no spelling kept.
func (p Plan) Typed() Plan { return p.For(core.Descriptor{}, nil) }

// KeepsSpelling reports whether text may be yielded as it is spelled.
func (p Plan) KeepsSpelling() bool {
	// A key's typed twin is known only by its name.
	return p.spellFor != nil && allKeep(p.stages, Spellings) && (p.keys == nil || allKeep(p.stages, Values))
}

// allKeep reports whether every stage keeps all of kept.
func allKeep(stages []Stage, kept Kept) bool {
	return !slices.ContainsFunc(stages, func(stage Stage) bool { return stage.Keeps()&kept != kept })
}

// Schema holds for every row, so for text it takes a pass over the file.
func (p Plan) Schema(ctx context.Context) (*arrow.Schema, error) {
	schema, err := p.Table.Schema(ctx)
	if err != nil {
		return nil, err
	}
	return p.schemaAfter(schema)
}

func (p Plan) schemaAfter(schema *arrow.Schema) (*arrow.Schema, error) {
	for _, stage := range p.stages {
		if stage.Keeps()&(AllColumns|Values) == AllColumns|Values {
			continue
		}
		unread := p.unreadOf(stage.Needs(Need{}).Without)
		none, err := stage.Apply(p.Table.Config.Env, Rows{Reader: stream.Empty(schema), Shown: schema, Unread: unread}, Need{})
		if err != nil {
			return nil, p.Table.Named(err)
		}
		schema = none.Shown
		none.Close()
	}
	return schema, nil
}

// unreadOf keeps the names that the table has left out of its schema.
func (p Plan) unreadOf(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !p.Table.HasUnread(name) })
}
