package plan

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/filter"
	"github.com/rugo/rugo/internal/arrays/nested"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/table"
)

// scan reads what is needed of the table, or more.
func (p Plan) scan(ctx context.Context, need Need, guess bool) (_ Rows, err error) {
	if need.Columns != nil && len(need.Columns) == 0 {
		need = Need{Columns: need.Typed} // No format yields rows without columns.
	}
	scan := core.Scan{Limit: p.limit(), Rows: p.sampled(ctx), Guess: guess, SpellFor: p.spellFor}
	if scan.RowGroups, err = p.prune(ctx, p.conditions()); err != nil {
		return Rows{}, err
	}
	scan.Where = p.conditions()
	hasPaths := slices.ContainsFunc(slices.Concat(need.Columns, need.Without, need.Typed), isDotted)
	format := p.Table.Describe()
	switch {
	case !format.Infers && (hasPaths || need.Without != nil):
		return p.scanPruned(ctx, scan, need)
	case !hasPaths:
		return p.scanColumns(ctx, scan, need)
	case !format.Sparse:
		// In text that has a header, a name with a dot is most likely a column's own.
		rows, err := p.scanColumns(ctx, scan, need)
		if _, isUnknown := errors.AsType[*core.UnknownColumnError](err); !isUnknown && (err != nil || rows.hasAll(slices.Concat(need.Without, need.Typed))) {
			return rows, err
		} else if err == nil {
			rows.Close()
		}
	}
	// Which columns the names lie in shows only once they are read.
	whole, err := p.open(ctx, scan.Unspelled(), Need{})
	if err != nil || !p.KeepsSpelling() || !whole.hasAll(slices.Concat(need.Columns, need.Without)) {
		return whole, err
	}
	// No struct is taken apart, so all can stay as they are spelled.
	own, err := need.inColumnsOf(whole.Schema())
	whole.Close()
	if err != nil {
		return Rows{}, err
	}
	return p.scanColumns(ctx, scan, own)
}

func (r Rows) hasAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !r.Schema().HasField(name) })
}

// scanPruned is for a table whose schema costs nothing to ask for.
func (p Plan) scanPruned(ctx context.Context, scan core.Scan, need Need) (Rows, error) {
	schema, err := p.Table.Schema(ctx)
	if err != nil {
		return Rows{}, err
	}
	unread := slices.DeleteFunc(slices.Clone(need.Without), func(name string) bool {
		_, err := nested.Find(schema, name)
		return err != nil && !p.Table.HasUnread(name)
	})
	need.Without = unread
	own, err := need.inColumnsOf(schema)
	if err != nil {
		return Rows{}, err
	}
	names := core.ColumnNames(schema)
	if own.Columns == nil && len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names) {
		if left := slices.DeleteFunc(names, func(name string) bool { return !need.covers(name) }); len(left) > 0 {
			own.Columns = left
		}
	}
	// A column takes its name from a field that has it too.
	isColumn := func(name string) bool { return schema.HasField(name) || p.Table.HasUnread(name) }
	need.Without = slices.DeleteFunc(slices.Clone(unread), isColumn)
	scan.Pruned = need.prunedIn(schema, union(own.Columns, own.Typed))
	rows, err := p.scanColumns(ctx, scan, own)
	if err == nil {
		rows.Unread = slices.DeleteFunc(unread, func(name string) bool {
			_, err := rows.Typed(name)
			return rows.Shown.HasField(name) || err == nil && !isColumn(name)
		})
	}
	return rows, err
}

// scanColumns takes a need that names whole columns.
func (p Plan) scanColumns(ctx context.Context, scan core.Scan, need Need) (Rows, error) {
	scan.Columns, scan.Typed = need.Columns, need.Typed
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
		path, err := r.Typed(name)
		return err != nil || core.IsSpelled(path.Field)
	})
}

// conditions are those that hold for the table's own rows and values, so that a format
// may skip what fails them.
func (p Plan) conditions() (where []core.Predicate) {
	for i, stage := range p.stages {
		if !allKeep(p.stages[i:i+1], Values|RowByRow) {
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
	if at := slices.IndexFunc(p.stages, isLimit); at >= 0 && !p.seesAll && allKeep(p.stages[:at], AllRows|RowByRow) {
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
	if !reflect.DeepEqual(p.pruned.where, where) {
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

func possibleGroups(ctx context.Context, file *table.Table, where []core.Predicate) ([]int, error) {
	if file.Describe().Infers {
		return nil, errors.ErrUnsupported
	}
	schema, err := file.Schema(ctx)
	if err != nil {
		return nil, err
	}
	paths, err := Rows{Reader: stream.Empty(schema), Shown: schema}.TypedAll(filter.Columns(where))
	if err != nil {
		return nil, err
	}
	columns, _ := columnsOf(schema, filter.Columns(where))
	groups, err := file.RowGroups(ctx, columns)
	if err != nil {
		return nil, err
	}
	bound, err := filter.Bind(arrow.NewSchema(nested.Fields(paths), nil), where)
	if err != nil {
		return nil, err
	}
	possible := []int{}
	for i, group := range groups {
		if !bound.Excludes(byPath(schema, group, paths)) {
			possible = append(possible, i)
		}
	}
	return possible, nil
}

// byPath has each field's chunk describe it as if it were a column.
func byPath(schema *arrow.Schema, group core.RowGroup, paths []nested.Path) core.RowGroup {
	group.Chunks = slices.Clone(group.Chunks)
	for _, path := range paths {
		for i, chunk := range group.Chunks {
			isOwn := chunk.Column == schema.Field(path.Indexes[0]).Name && chunk.Leaf == path.Field.Name
			if isOwn && !path.IsColumn() && arrow.TypeEqual(chunk.Type, path.Field.Type) {
				group.Chunks[i].Column, group.Chunks[i].Leaf = chunk.Leaf, ""
			}
		}
	}
	return group
}
