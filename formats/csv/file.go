package csv

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/store/spool"
	"github.com/rugo/rugo/internal/text/decode"
	"github.com/rugo/rugo/internal/text/infer"
)

type file struct {
	core.NoMetadata
	format Format
	env    core.Env
	given  settings
	stated core.StatedTypes
	reject func(core.RejectedRow)

	// src is the decoded text, or a shortened copy if the delimiter is long, less any footer.
	src           core.Source
	decoded       *decode.Text
	shortened     *spool.Spool
	longDelimiter string
	// rival is another delimiter that fits the first rows, or "".
	rival string
	// isTrial marks an opening that only tries some advice out.
	isTrial bool

	layout    layout
	header    infer.Header
	start     place // of the first row of values
	empty     bool
	multiline bool
	firstRow  *infer.FirstRow
	// firstValues are the first rows below the header.
	firstValues []infer.Row

	// blank has seen no value. known has seen the first rows, and every row of
	// the columns that are complete. Neither changes: known is replaced.
	blank, known *infer.Table
	complete     []bool
	checks       []output
	rows         int64
	sawEnd       bool
}

func (f *file) Close() error {
	if f.shortened != nil {
		f.shortened.Close()
	}
	return f.decoded.Close()
}

// FirstRow implements [infer.HeaderGuesser].
func (f *file) FirstRow() *infer.FirstRow { return f.firstRow }

func (f *file) note(notes ...core.Note) {
	for _, note := range notes {
		note.Path = f.src.Name()
		f.env.Note(note)
	}
}

// located makes an error name the file, unless it is the caller's own doing.
func (f *file) located(ctx context.Context, err error) error {
	if err != nil && err == ctx.Err() { //nolint:errorlint // only the context's very error
		return err
	}
	return core.InFile(f.src.Name(), f.advised(ctx, err))
}

func (f *file) Schema(ctx context.Context) (*arrow.Schema, error) {
	if err := f.settle(ctx, nil); err != nil {
		return nil, f.located(ctx, err)
	}
	evidence := f.known.Settle()
	f.note(evidence.Notes("", nil)...)
	return evidence.Schema(), nil
}

// Evidence gives no notes on columns, for other files may settle what this one does not.
func (f *file) Evidence(ctx context.Context) (core.Evidence, error) {
	if err := f.settle(ctx, nil); err != nil {
		return nil, f.located(ctx, err)
	}
	return f.known.Settle(), nil
}

// HeadEvidence implements [infer.HeadSurveyor].
func (f *file) HeadEvidence(ctx context.Context, rows int64) (core.Evidence, error) {
	if err := f.prepare(ctx); err != nil {
		return nil, f.located(ctx, err)
	}
	table, err := f.observe(ctx, f.known, f.unsettled(nil), f.start, rows)
	if err != nil {
		return nil, f.located(ctx, err)
	}
	return table.Settle(), nil
}

func (f *file) NumRows(ctx context.Context) (int64, error) {
	var err error
	if f.reject != nil {
		err = f.prepare(ctx)
	}
	if err == nil && f.rows == core.Unknown {
		_, err = f.observe(ctx, f.blank, nil, f.start, 0)
	}
	return f.rows, f.located(ctx, err)
}

// all lists every column, the unnamed ones too.
func (f *file) all() []int {
	columns := make([]int, len(f.blank.Columns))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// prepare gathers the evidence of the first rows.
func (f *file) prepare(ctx context.Context) error {
	if f.known != nil {
		return ctx.Err()
	}
	f.complete = make([]bool, len(f.blank.Columns))
	if f.reject != nil {
		if err := f.planChecks(ctx); err != nil {
			return err
		}
	}
	f.known = f.observeHead()
	return ctx.Err()
}

// observeHead passes over bad rows, which are for a pass that reaches them to report.
func (f *file) observeHead() *infer.Table {
	table := f.blank.Clone()
	if f.empty {
		return table
	}
	size := min(int64(f.layout.rowBytes)*infer.HeadRows+1, headBytes)
	t := &task{basis: f.blank, watched: f.all(), checks: f.checks, keepGoing: true}
	w := f.newWorker()
	defer w.release()
	c := w.run(t, stretch{from: f.start.offset, to: f.start.offset + size, confirmed: true, tentative: true, rows: infer.HeadRows})
	for i := range c.seen {
		table.Columns[i].Merge(&c.seen[i], f.start.line-1)
	}
	return table
}

// planChecks settles how the stated columns are read, for a row that one of them
// cannot read is set aside in every pass.
func (f *file) planChecks(ctx context.Context) (err error) {
	stated := slices.DeleteFunc(f.all(), func(column int) bool { return !f.blank.IsStated(column) })
	if len(stated) == 0 {
		return nil
	}
	table := f.observeHead()
	if doubtful := slices.DeleteFunc(slices.Clone(stated), func(column int) bool { return !table.IsOpen(column) }); len(doubtful) > 0 {
		if table, err = f.observe(ctx, table, doubtful, f.start, 0); err != nil {
			return err
		}
	}
	plans := table.Settle().Plans
	for _, column := range stated {
		if column < len(plans) && (!plans[column].IsText() || !plans[column].Field.Nullable) {
			f.checks = append(f.checks, output{column: column, plan: &plans[column]})
		}
	}
	f.rows = core.Unknown
	return nil
}

// unsettled returns those of the columns, or of all, that more rows could change.
func (f *file) unsettled(columns []int) []int {
	if columns == nil {
		columns = f.all()
	}
	return slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return f.complete[column] || !f.known.IsOpen(column) })
}

// settle reads as much as it takes to know the types of the columns; nil is all.
func (f *file) settle(ctx context.Context, columns []int) error {
	if err := f.prepare(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(columns, f.known.DependsOnOthers) {
		columns = nil
	}
	if open := f.unsettled(columns); len(open) > 0 {
		table, err := f.observe(ctx, f.known, open, f.start, 0)
		if err != nil {
			return err
		}
		f.learn(table, open)
		return f.settle(ctx, columns)
	}
	return nil
}

// learn takes from a table the columns of which it has seen every row. Another
// reader may have completed others meanwhile.
func (f *file) learn(table *infer.Table, columns []int) {
	f.known = f.known.Clone()
	for _, column := range columns {
		f.known.Columns[column], f.complete[column] = table.Columns[column], true
	}
}

// observe returns basis with the evidence of the columns from a place on, in up
// to limit rows if that is set.
func (f *file) observe(ctx context.Context, basis *infer.Table, columns []int, from place, limit int64) (*infer.Table, error) {
	p := f.newPass(&task{basis: basis, watched: columns, checks: f.checks, keepGoing: f.reject != nil}, from, limit)
	defer p.close()
	table := basis.Clone()
	err := p.Each(ctx, func(c *chunk) error {
		if err := p.accept(c); err != nil {
			return err
		}
		p.merge(table, c)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if from == f.start && p.exhausted {
		f.rows = p.rows
		f.noteEnd(p)
	}
	return table, nil
}
