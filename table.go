package rugo

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/filter"
	"github.com/rugo/rugo/internal/dataset"
	"github.com/rugo/rugo/internal/stream"
)

// Table is an open file, or several, seen through the Columns and Where of its
// [Options]. It can be read any number of times, by one goroutine at a time.
type Table struct {
	name   string
	job    *job
	inputs *inputs
	file   dataset.Member
	// possible lists, once known, the row groups that Where does not rule out.
	possible []int
}

// Name is the path that the table was opened by.
func (t *Table) Name() string { return t.name }

// Format describes the format of the table's first file.
func (t *Table) Format() core.Descriptor { return t.file.Describe() }

// Size is how many bytes the table's files take. It waits for a stream to end.
func (t *Table) Size(ctx context.Context) (int64, error) { return t.inputs.size(ctx) }

// Close follows the closing of the table's readers. A second call does nothing.
func (t *Table) Close() error {
	inputs := t.inputs
	if t.inputs = nil; inputs == nil {
		return nil
	}
	return errors.Join(t.file.Close(), inputs.close())
}

// Schema holds for every row, so for text it takes a pass over the file.
func (t *Table) Schema(ctx context.Context) (*arrow.Schema, error) {
	schema, err := t.file.Schema(ctx)
	if err != nil {
		return nil, err
	}
	schema, _, err = core.Project(schema, t.job.Columns)
	return schema, t.named(err)
}

func (t *Table) named(err error) error {
	if t.name == "-" {
		return inFile(stdinName, err)
	}
	return inFile(t.name, err)
}

// Count is the number of rows that satisfy Where. Without Where it comes from
// metadata, if the format has any.
func (t *Table) Count(ctx context.Context) (rows int64, err error) {
	if len(t.job.Where) == 0 && t.job.Columns == nil && t.job.Reject == nil {
		if rows, err = t.file.NumRows(ctx); !errors.Is(err, errors.ErrUnsupported) {
			return rows, err
		}
	}
	request := t.request()
	if request.columns == nil && len(t.job.Where) > 0 {
		request.columns = filter.Columns(t.job.Where)
	}
	err = t.consume(ctx, request, func(r core.Reader) (err error) {
		rows, err = stream.Count(ctx, r)
		return err
	})
	return rows, err
}

// RowGroups describes the stored chunks of the table's columns, from metadata.
func (t *Table) RowGroups(ctx context.Context) ([]core.RowGroup, error) {
	return t.rowGroups(ctx, t.job.Columns)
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
	groups, err := t.file.RowGroups(ctx, columns)
	if errors.Is(err, errors.ErrUnsupported) {
		err = core.Unsupported("no row groups or statistics are recorded; `rugo describe --scan` computes the figures")
	}
	return groups, t.named(err)
}

// View makes one of the tables that the format's descriptor lists, such as "pages".
func (t *Table) View(ctx context.Context, name string) (arrow.RecordBatch, error) {
	format := t.Format()
	if !slices.ContainsFunc(format.Views, func(view core.View) bool { return view.Name == name }) {
		return nil, t.named(core.Unsupported("%s files have no %s view", format.Name, name))
	}
	view, err := t.file.View(ctx, name, t.job.Columns)
	return view, t.named(err)
}

// Explain says which dialect a text file has, and why each column has its type.
func (t *Table) Explain(ctx context.Context) (core.Explanation, error) {
	evidence, err := t.file.Evidence(ctx)
	if errors.Is(err, errors.ErrUnsupported) {
		err = core.Unsupported("nothing to explain: only the types of a single text file are inferred")
	}
	if err != nil {
		return core.Explanation{}, t.named(err)
	}
	_, indexes, err := core.Project(evidence.Schema(), t.job.Columns)
	all := evidence.Explain()
	picked := core.Explanation{Dialect: all.Dialect}
	for _, index := range indexes {
		picked.Reasons = append(picked.Reasons, all.Reasons[index])
	}
	return picked, t.named(err)
}
