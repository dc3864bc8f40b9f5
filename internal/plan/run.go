package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/table"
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

// needs works back from what is needed last. Need i is what stage i must be given, so the
// first is what the table is asked for.
func (p Plan) needs(last Need) []Need {
	needs := make([]Need, len(p.stages)+1)
	needs[len(p.stages)] = last
	for i, stage := range slices.Backward(p.stages) {
		needs[i] = stage.Needs(needs[i+1])
	}
	return needs
}

// read starts the plan. Under a limit, sparse text takes its columns from the first rows, so
// if one is unknown it tries again with those of all rows.
func (p Plan) read(ctx context.Context, last Need, guess bool) (core.Reader, error) {
	r, err := p.apply(ctx, last, guess)
	if _, isUnknown := errors.AsType[*core.UnknownColumnError](err); isUnknown && !guess && p.limit() > 0 && p.Table.Describe().Sparse {
		p.seesAll = true
		return p.apply(ctx, last, guess)
	}
	return r, err
}

// apply asks the table for no more than the stages need, and applies them.
func (p Plan) apply(ctx context.Context, last Need, guess bool) (core.Reader, error) {
	needs := p.needs(last)
	rows, err := p.scan(ctx, needs[0], guess)
	if err != nil {
		return nil, p.Table.Named(err)
	}
	unread := union(rows.Unread, p.unreadOf(needs[0].Without))
	for i := 0; i < len(p.stages) && err == nil; i++ {
		rows.Unread = unread
		rows, err = p.stages[i].Apply(p.Table.Config.Env, rows, needs[i+1])
	}
	var r core.Reader
	if err == nil {
		r, err = rows.withKeys(p.Table.Config.Env, p.keys)
	}
	if err != nil {
		rows.Close()
		return nil, p.Table.Named(err)
	}
	return named{r, p.Table}, nil
}

// named has the table's name in the errors that stages find in its values.
type named struct {
	core.Reader
	table *table.Table
}

func (r named) Read(ctx context.Context) (arrow.RecordBatch, error) {
	batch, err := r.Reader.Read(ctx)
	if _, isOfValues := errors.AsType[*core.DataError](err); isOfValues {
		err = r.table.Named(err)
	}
	return batch, err
}
