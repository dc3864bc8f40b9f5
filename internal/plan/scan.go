package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/filter"
)

// Read starts reading. Text has its types settled first, since a batch cannot be taken back.
func (p Plan) Read(ctx context.Context) (core.Reader, error) {
	return p.read(ctx, Need{Typed: p.keys}, false)
}

// Once calls use with a reader, for output that cannot be taken back.
func (p Plan) Once(ctx context.Context, use func(core.Reader) error) error {
	r, err := p.Read(ctx)
	if err != nil {
		return err
	}
	return p.pass(r, use)
}

// Run calls use with a reader. To spare text a pass, it lets the format guess the
// types, and calls use once more if the guess was wrong.
func (p Plan) Run(ctx context.Context, use func(core.Reader) error) error {
	return p.run(ctx, Need{Typed: p.keys}, use)
}

func (p Plan) run(ctx context.Context, need Need, use func(core.Reader) error) error {
	if p.Table.Describe().Infers {
		// A failure to start is tried again too: the sample may lack a column, or have
		// too narrow a type for a literal.
		if r, err := p.read(ctx, need, true); err == nil {
			if err := p.pass(r, use); !errors.Is(err, core.ErrTypesChanged) {
				return err
			}
		}
	}
	r, err := p.read(ctx, need, false)
	if err != nil {
		return err
	}
	return p.pass(r, use)
}

func (p Plan) pass(r core.Reader, use func(core.Reader) error) error {
	p.Table.Config.Progress.StartPass()
	if err := use(r); err != nil {
		r.Close()
		return err
	}
	return r.Close()
}

// read asks the table for no more than the stages need, and applies them.
func (p Plan) read(ctx context.Context, last Need, guess bool) (core.Reader, error) {
	needs := make([]Need, len(p.stages)+1)
	needs[len(p.stages)] = last
	for i, stage := range slices.Backward(p.stages) {
		needs[i] = stage.Needs(needs[i+1])
	}
	rows, err := p.scan(ctx, needs[0], guess)
	if err != nil {
		return nil, p.Table.Named(err)
	}
	for i := 0; i < len(p.stages) && err == nil; i++ {
		rows, err = p.stages[i].Apply(p.Table.Config.Env, rows, needs[i+1])
	}
	var r core.Reader
	if err == nil {
		r, err = rows.withKeys(p.keys)
	}
	if err != nil {
		rows.Close()
		return nil, p.Table.Named(err)
	}
	return r, nil
}

func (p Plan) scan(ctx context.Context, need Need, guess bool) (_ Rows, err error) {
	if need.Columns != nil && len(need.Columns) == 0 {
		need = Need{Columns: need.Typed} // No format yields rows without columns.
	}
	scan := core.Scan{Columns: need.Columns, Typed: need.Typed, Where: p.conditions(), Limit: p.limit(), Guess: guess, SpellFor: p.spellFor}
	if scan.RowGroups, err = p.prune(ctx, scan.Where); err != nil {
		return Rows{}, err
	}
	if p.KeepsSpelling() {
		rows, err := p.open(ctx, scan, need)
		if err != nil || rows.hasTyped(need.Typed) {
			return rows, err
		}
		rows.Close() // The format keeps spellings, but cannot give values beside them.
	}
	return p.open(ctx, scan.Unspelled(), need)
}

func (p Plan) open(ctx context.Context, scan core.Scan, need Need) (Rows, error) {
	r, err := p.Table.Scan(ctx, scan)
	if err != nil {
		return Rows{}, err
	}
	schema := r.Schema()
	switch {
	case len(need.Typed) == 0:
	case scan.SpellFor == nil:
		schema, _, err = core.Project(schema, need.Columns)
	default:
		schema = arrow.NewSchema(schema.Fields()[:countShown(schema, need)], new(schema.Metadata()))
	}
	if err != nil {
		r.Close()
	}
	return Rows{Reader: r, Shown: schema}, err
}

// countShown leaves out the columns that [core.Scan.Typed] has added.
func countShown(schema *arrow.Schema, need Need) int {
	if need.Columns != nil {
		return len(need.Columns)
	}
	count := schema.NumFields()
	for _, name := range need.Typed {
		if len(schema.FieldIndices(name)) > 1 {
			count--
		}
	}
	return count
}

func (r Rows) hasTyped(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		index, err := r.Typed(name)
		return err != nil || core.IsSpelled(r.Schema().Field(index))
	})
}

// conditions are those that hold for the table's own rows and values, so that a format
// may skip what fails them.
func (p Plan) conditions() (where []core.Predicate) {
	for i, stage := range p.stages {
		if !keep(p.stages[i:i+1], Values|RowByRow) {
			break
		}
		if predicates, ok := stage.(Filter); ok {
			where = append(where, predicates...)
		}
	}
	return where
}

// limit is how many of the table's own rows are looked at, or zero if that is not known.
func (p Plan) limit() int64 {
	if at := slices.IndexFunc(p.stages, isLimit); at >= 0 && keep(p.stages[:at], AllRows|RowByRow) {
		return int64(p.stages[at].(Limit))
	}
	return 0
}

// pruned remembers which row groups some conditions leave, as a plan may be read group by group.
type pruned struct {
	where  []core.Predicate
	groups []int
}

// prune leaves out of the plan's row groups those that statistics rule out.
func (p Plan) prune(ctx context.Context, where []core.Predicate) ([]int, error) {
	if len(where) == 0 {
		return p.rowGroups, nil
	}
	if !slices.Equal(p.pruned.where, where) {
		groups, err := possibleGroups(ctx, p.Table, where)
		if errors.Is(err, errors.ErrUnsupported) {
			return p.rowGroups, nil
		} else if err != nil {
			return nil, err
		}
		*p.pruned = pruned{where: where, groups: groups}
	}
	if p.rowGroups == nil {
		return p.pruned.groups, nil
	}
	return slices.DeleteFunc(slices.Clone(p.rowGroups), func(group int) bool {
		_, possible := slices.BinarySearch(p.pruned.groups, group)
		return !possible
	}), nil
}

func possibleGroups(ctx context.Context, file core.File, where []core.Predicate) ([]int, error) {
	groups, err := file.RowGroups(ctx, filter.Columns(where))
	if err != nil {
		return nil, err
	}
	schema, err := file.Schema(ctx)
	if err != nil {
		return nil, err
	}
	bound, err := filter.Bind(schema, where)
	if err != nil {
		return nil, err
	}
	possible := []int{}
	for i, group := range groups {
		if !bound.Excludes(group) {
			possible = append(possible, i)
		}
	}
	return possible, nil
}
