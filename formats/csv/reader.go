package csv

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/infer"
)

// reader is the file's side of a [chunks.Reader].
type reader struct {
	file    *file
	scan    core.Scan
	columns []int // those that are read, as shown or typed; nil is all
	pass    *pass

	// While the types are a guess, gathered has the evidence of the open columns in
	// the rows so far, and guessed has that of the samples too.
	gathered, guessed *infer.Table
	open              []int
}

var errFileChanged = errors.New("a value does not fit the type that was found for it; did the file change while it was being read?")

func (r *reader) Judge(c *chunk) (bool, error) {
	err := r.pass.accept(c)
	isMisfit := errors.Is(err, core.ErrTypesChanged)
	switch {
	case isMisfit && r.gathered != nil:
		return false, nil
	case isMisfit:
		located, _ := errors.AsType[*core.DataError](err)
		return false, &core.DataError{Line: located.Line, Column: located.Column, Err: errFileChanged}
	case err != nil || r.gathered == nil:
		return true, err
	}
	r.pass.merge(r.gathered, c)
	isNews := r.pass.merge(r.guessed, c)
	return !isNews || r.builds(r.guessed.Settle()), nil
}

func (r *reader) Yield(c *chunk) (arrow.RecordBatch, error) {
	for _, bad := range c.faults {
		reason := bad.reason.Error()
		if bad.column != "" {
			reason = fmt.Sprintf("column %q: %s", bad.column, reason)
		}
		r.file.reject(core.RejectedRow{Path: r.file.src.Name(), Line: c.linesBefore + bad.line, Reason: reason, Text: r.file.asWritten(bad.text)})
	}
	return c.batch, nil
}

// builds reports whether the pass builds just what the evidence calls for.
func (r *reader) builds(evidence *infer.Evidence) bool {
	outputs, _ := r.outputs(evidence)
	return slices.EqualFunc(outputs, r.pass.task.outputs, output.isLike)
}

func (o output) isLike(other output) bool {
	return o.spelled == other.spelled && o.plan.Equal(other.plan)
}

func (r *reader) Unchanged() (names []string) {
	settled, _ := r.outputs(r.file.known.Settle())
	for i, guessed := range r.pass.task.outputs {
		if i < len(settled) && guessed.column == settled[i].column && guessed.isLike(settled[i]) {
			names = append(names, guessed.plan.Field.Name)
		}
	}
	return names
}

func (r *reader) SurveyRest(ctx context.Context) error {
	table, err := r.file.observe(ctx, r.gathered, r.open, r.pass.at, 0)
	if err != nil {
		return err
	}
	r.file.learn(table, r.open)
	return r.file.settle(ctx, r.columns)
}

func (r *reader) End(ctx context.Context) (bool, error) {
	f := r.file
	if r.gathered != nil {
		f.learn(r.gathered, r.open)
		if err := f.settle(ctx, r.columns); err != nil {
			return false, err
		}
		evidence := f.known.Settle()
		if !r.builds(evidence) {
			return false, nil
		}
		f.note(evidence.Notes("", r.columns)...)
	}
	if r.pass.exhausted {
		f.rows = r.pass.rows
	}
	f.noteEnd(r.pass)
	return true, nil
}

func (r *reader) Locate(ctx context.Context, err error) error { return r.file.located(ctx, err) }

func (r *reader) Close() { r.pass.close() }
