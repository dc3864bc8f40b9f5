package rugo

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/plan"
)

// Table is an open file, or several, seen through the stages of its
// [Options]. It can be read any number of times, by one goroutine at a time.
type Table struct {
	job  *job
	plan plan.Plan
}

// Name is the path that the table was opened by.
func (t *Table) Name() string { return t.plan.Table.Name }

// Format describes the format of the table's first file.
func (t *Table) Format() core.Descriptor { return t.plan.Table.Describe() }

// Size is how many bytes the table's files take. It waits for a stream to end.
func (t *Table) Size(ctx context.Context) (int64, error) { return t.plan.Table.Size(ctx) }

// Close follows the closing of the table's readers. A second call does nothing.
func (t *Table) Close() error { return t.plan.Table.Close() }

// Schema holds for every row, so for text it takes a pass over the file.
func (t *Table) Schema(ctx context.Context) (*arrow.Schema, error) { return t.plan.Schema(ctx) }

// Count is the number of rows that satisfy Where. Without Where it comes from
// metadata, if the format has any.
func (t *Table) Count(ctx context.Context) (int64, error) { return t.plan.Count(ctx) }

// RowGroups describes the stored chunks of the table's columns, from metadata.
func (t *Table) RowGroups(ctx context.Context) ([]core.RowGroup, error) {
	if err := t.refuseReshaped(ctx); err != nil {
		return nil, err
	}
	return t.rowGroups(ctx, t.job.Columns)
}

// refuseReshaped is for what describes the columns as they are stored.
func (t *Table) refuseReshaped(ctx context.Context) error {
	isField := func(name string) bool { return t.plan.IsField(ctx, name) }
	if !t.plan.Reshapes() && !slices.ContainsFunc(t.job.Columns, isField) {
		return nil
	}
	return core.Unsupported("this shows the columns as they are stored, so %s can pick only whole ones, and no other stage applies", core.Flag("columns"))
}

// RowGroupSizes is the number of rows in each row group, Where aside.
func (t *Table) RowGroupSizes(ctx context.Context) ([]int64, error) {
	groups, err := t.rowGroups(ctx, []string{})
	if err != nil {
		return nil, err
	}
	sizes := make([]int64, len(groups))
	for i, group := range groups {
		sizes[i] = group.NumRows
	}
	return sizes, nil
}

func (t *Table) rowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	groups, err := t.plan.Table.RowGroups(ctx, columns)
	if errors.Is(err, errors.ErrUnsupported) {
		err = core.Unsupported("no row groups or statistics are recorded; `rugo describe %s` computes the figures", core.Flag("scan"))
	}
	return groups, t.plan.Table.Named(err)
}

// View makes one of the tables that the format's descriptor lists, such as "pages".
func (t *Table) View(ctx context.Context, name string) (arrow.RecordBatch, error) {
	if err := t.refuseReshaped(ctx); err != nil {
		return nil, err
	}
	format := t.Format()
	if !slices.ContainsFunc(format.Views, func(view core.View) bool { return view.Name == name }) {
		return nil, t.plan.Table.Named(core.Unsupported("%s files have no %s view", format.Name, name))
	}
	view, err := t.plan.Table.View(ctx, name, t.job.Columns)
	return view, t.plan.Table.Named(err)
}

// Explain says which dialect a text file has, and why each column has its type.
func (t *Table) Explain(ctx context.Context) (core.Explanation, error) {
	if err := t.refuseReshaped(ctx); err != nil {
		return core.Explanation{}, err
	}
	evidence, err := t.plan.Table.Evidence(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		err = core.Unsupported("nothing to explain: only the types of a single text file are inferred")
	}
	if err != nil {
		return core.Explanation{}, t.plan.Table.Named(err)
	}
	_, indexes, err := core.Project(evidence.Schema(), t.job.Columns)
	all := evidence.Explain()
	picked := core.Explanation{Dialect: all.Dialect}
	for _, index := range indexes {
		picked.Reasons = append(picked.Reasons, all.Reasons[index])
	}
	return picked, t.plan.Table.Named(err)
}
