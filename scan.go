package rugo

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/filter"
	"github.com/rugo/rugo/internal/stream"
)

// request is one way of reading a table. Where always applies.
type request struct {
	columns []string
	// keys follow the columns in each batch, and are typed even if those are spelled.
	keys      []string
	rowGroups []int
	// limit, if above zero, is the most rows to yield.
	limit    int64
	guess    bool
	spellFor *core.Destination
}

// request is for the table as its options describe it.
func (t *Table) request() request {
	req := request{columns: t.job.Columns}
	if format := t.Format(); t.job.Spelled && format.IsText() {
		req.spellFor = &core.Destination{Format: format.Name}
	}
	return req
}

// consume calls use with a reader of the table. To spare text a pass, it lets
// the format guess the types, and calls use once more if the guess was wrong.
func (t *Table) consume(ctx context.Context, req request, use func(core.Reader) error) error {
	req.guess = t.Format().Infers
	err := t.consumeOnce(ctx, req, use)
	if errors.Is(err, core.ErrTypesChanged) {
		req.guess = false
		err = t.consumeOnce(ctx, req, use)
	}
	return err
}

func (t *Table) consumeOnce(ctx context.Context, req request, use func(core.Reader) error) error {
	r, err := t.scan(ctx, req)
	if err != nil {
		return err
	}
	t.job.progress.startPass()
	if err := use(r); err != nil {
		r.Close()
		return err
	}
	return r.Close()
}

func (t *Table) scan(ctx context.Context, req request) (core.Reader, error) {
	r, err := t.scanFiltered(ctx, req)
	if err != nil && req.guess && ctx.Err() == nil {
		// The sample may lack a column, or have too narrow a type for a literal.
		req.guess = false
		r, err = t.scanFiltered(ctx, req)
	}
	if err != nil {
		return nil, t.named(err)
	}
	if req.limit > 0 {
		r = stream.Limit(r, req.limit)
	}
	return r, nil
}

func (t *Table) scanFiltered(ctx context.Context, req request) (core.Reader, error) {
	where := t.job.Where
	scan := core.Scan{Columns: req.columns, RowGroups: req.rowGroups, Where: where, Guess: req.guess, SpellFor: req.spellFor}
	if len(where) == 0 {
		if scan.Limit = req.limit; len(req.keys) == 0 {
			return t.file.Scan(ctx, scan)
		}
	} else if err := t.prune(ctx, &scan); err != nil {
		return nil, err
	}
	wide, err := t.scanWith(ctx, scan, union(req.keys, filter.Columns(where)))
	if err != nil {
		return nil, err
	}
	r, err := t.narrow(wide, req)
	if err != nil {
		wide.Close()
	}
	return r, err
}

// prune leaves out the row groups that statistics rule out.
func (t *Table) prune(ctx context.Context, scan *core.Scan) (err error) {
	if t.possible == nil {
		if t.possible, err = t.possibleGroups(ctx); errors.Is(err, errors.ErrUnsupported) {
			return nil
		} else if err != nil {
			return err
		}
	}
	if scan.RowGroups == nil {
		scan.RowGroups = t.possible
		return nil
	}
	scan.RowGroups = slices.DeleteFunc(slices.Clone(scan.RowGroups), func(group int) bool {
		_, possible := slices.BinarySearch(t.possible, group)
		return !possible
	})
	return nil
}

func (t *Table) possibleGroups(ctx context.Context) ([]int, error) {
	groups, err := t.file.RowGroups(ctx, filter.Columns(t.job.Where))
	if err != nil {
		return nil, err
	}
	schema, err := t.file.Schema(ctx)
	if err != nil {
		return nil, err
	}
	bound, err := filter.Bind(schema, t.job.Where)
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

// wideReader yields the wanted columns, and among or after them typed ones.
type wideReader struct {
	core.Reader
	// wanted is the schema of the first columns, and typed that of those from typedAt on.
	wanted, typed *arrow.Schema
	typedAt       int
}

// scanWith reads the named columns, typed, beside those of the scan.
func (t *Table) scanWith(ctx context.Context, scan core.Scan, typed []string) (wideReader, error) {
	if scan.SpellFor != nil {
		return t.scanTwice(ctx, scan, typed)
	}
	wanted := scan.Columns
	if wanted != nil {
		scan.Columns = union(wanted, typed)
	}
	r, err := t.file.Scan(ctx, scan)
	if err != nil {
		return wideReader{}, err
	}
	schema, _, err := core.Project(r.Schema(), wanted)
	if err != nil {
		r.Close()
		return wideReader{}, err
	}
	return wideReader{Reader: r, wanted: schema, typed: r.Schema()}, nil
}

// scanTwice reads spelled and typed columns side by side.
func (t *Table) scanTwice(ctx context.Context, scan core.Scan, typed []string) (wideReader, error) {
	scan.Where = nil // both readers must yield the same rows
	spelled, err := t.file.Scan(ctx, scan)
	if err != nil {
		return wideReader{}, err
	}
	scan.Columns, scan.SpellFor = typed, nil
	values, err := t.file.Scan(ctx, scan)
	if err != nil {
		spelled.Close()
		return wideReader{}, err
	}
	wanted := spelled.Schema()
	return wideReader{Reader: stream.NewZip(spelled, values), wanted: wanted, typed: values.Schema(), typedAt: wanted.NumFields()}, nil
}

// narrow filters the rows, and keeps the wanted columns and then the keys.
func (t *Table) narrow(wide wideReader, req request) (core.Reader, error) {
	bound, err := filter.Bind(wide.typed, t.job.Where)
	if err != nil {
		return nil, err
	}
	_, indexes, _ := core.Project(wide.wanted, nil)
	fields, metadata := wide.wanted.Fields(), wide.wanted.Metadata()
	for _, key := range req.keys {
		index, err := core.ColumnIndex(wide.typed, key)
		if err != nil {
			return nil, err
		}
		fields, indexes = append(fields, wide.typed.Field(index)), append(indexes, wide.typedAt+index)
	}
	schema := arrow.NewSchema(fields, &metadata)
	env := t.job.env
	return stream.Map(env.Pool, wide, schema, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		rows, err := bound.Select(batch.Columns()[wide.typedAt:], int(batch.NumRows()))
		if err != nil || len(rows) == 0 {
			return nil, err
		}
		picked := stream.Pick(batch, schema, indexes)
		if int64(len(rows)) == batch.NumRows() {
			return picked, nil
		}
		defer picked.Release()
		return stream.Take(env.Allocator, picked, rows)
	}), nil
}

// union is a followed by what b adds to it.
func union(a, b []string) []string {
	all := slices.Clone(a)
	for _, name := range b {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}
