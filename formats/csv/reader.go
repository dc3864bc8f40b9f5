package csv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
)

type reader struct {
	file    *file
	scan    core.Scan
	columns []int // nil is all
	pass    *pass
	err     error

	// While the types are a guess, gathered has the evidence of the open columns in
	// the rows so far, and hoped has that of the samples too.
	gathered, hoped *infer.Table
	open            []int
}

var errFileChanged = errors.New("a value does not fit the type that was found for it; did the file change while it was being read?")

func (r *reader) Schema() *arrow.Schema { return r.pass.task.schema }

func (r *reader) Close() error {
	r.pass.close()
	if r.err == nil {
		r.err = errors.New("the reader is closed")
	}
	return nil
}

func (r *reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	for r.err == nil {
		var batch arrow.RecordBatch
		if batch, r.err = r.readChunk(ctx); batch != nil {
			return batch, nil
		}
		if r.err != io.EOF && r.err != core.ErrTypesChanged { //nolint:errorlint // only these very errors go unwrapped
			r.err = r.file.located(ctx, r.err)
		}
	}
	return nil, r.err
}

// readChunk returns no batch for a chunk that has no rows.
func (r *reader) readChunk(ctx context.Context) (arrow.RecordBatch, error) {
	c, err := r.pass.next(ctx)
	switch misfit := errors.Is(err, core.ErrTypesChanged); {
	case err == io.EOF: //nolint:errorlint // a wrapped EOF is a file cut short
		return nil, r.finish(ctx)
	case misfit && r.gathered != nil:
		return nil, r.giveUpGuess(ctx)
	case misfit:
		located, _ := errors.AsType[*core.DataError](err)
		return nil, &core.DataError{Line: located.Line, Column: located.Column, Err: errFileChanged}
	case err != nil:
		return nil, err
	}
	if r.gathered != nil {
		r.pass.merge(r.gathered, c)
		if r.pass.merge(r.hoped, c) && !r.foresaw(r.hoped.Settle()) {
			c.release()
			return nil, r.giveUpGuess(ctx)
		}
	}
	for _, bad := range c.faults {
		reason := bad.reason.Error()
		if bad.column != "" {
			reason = fmt.Sprintf("column %q: %s", bad.column, reason)
		}
		r.file.reject(core.RejectedRow{Path: r.file.src.Name(), Line: c.linesBefore + bad.line, Reason: reason, Text: r.file.asWritten(bad.text)})
	}
	return c.batch, nil
}

// foresaw reports whether the pass builds just what the evidence calls for.
func (r *reader) foresaw(evidence *infer.Evidence) bool {
	outputs, _ := r.outputs(evidence)
	return slices.EqualFunc(outputs, r.pass.task.outputs, func(a, b output) bool {
		return a.spelled == b.spelled && a.plan.Equal(b.plan)
	})
}

// giveUpGuess gathers the evidence of the rows that are left.
func (r *reader) giveUpGuess(ctx context.Context) error {
	r.pass.close()
	table, err := r.file.observe(ctx, r.gathered, r.open, r.pass.at, 0)
	if err != nil {
		return err
	}
	r.file.learn(table, r.open)
	if err := r.file.settle(ctx, r.columns); err != nil {
		return err
	}
	return core.ErrTypesChanged
}

// finish returns io.EOF if the types were the right ones.
func (r *reader) finish(ctx context.Context) error {
	f := r.file
	if r.gathered != nil {
		f.learn(r.gathered, r.open)
		if err := f.settle(ctx, r.columns); err != nil {
			return err
		}
		evidence := f.known.Settle()
		if !r.foresaw(evidence) {
			return core.ErrTypesChanged
		}
		f.note(evidence.Notes("", r.columns)...)
	}
	if r.pass.exhausted {
		f.rows = r.pass.rows
	}
	f.noteEnd(r.pass)
	return io.EOF
}
