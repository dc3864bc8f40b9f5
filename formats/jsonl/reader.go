package jsonl

import (
	"cmp"
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// reader is the file's side of a [chunks.Reader].
type reader struct {
	file   *file
	scan   core.Scan
	schema *arrow.Schema
	pass   *pass
	// known is set while the types are a guess.
	known *survey
	lines lineCounter
}

func (r *reader) Judge(c *chunk) (bool, error) {
	isRefuted := errors.Is(c.err, jsonvalue.ErrGuessFailed)
	if r.known == nil || c.err != nil && !isRefuted {
		return true, cmp.Or(c.err, c.twinErr)
	}
	isNews, err := r.known.learn(c)
	if err != nil || !isNews && !isRefuted {
		return true, cmp.Or(err, c.twinErr)
	}
	schema, err := r.knownSchema()
	if err != nil || isRefuted || !schema.Equal(r.schema) {
		return false, err
	}
	return true, c.twinErr
}

func (r *reader) knownSchema() (*arrow.Schema, error) {
	return r.wanted(r.file.stated.override(r.known.evidence.Fields()))
}

func (r *reader) Unchanged() (names []string) {
	settled, err := r.knownSchema()
	if err != nil {
		return nil // The next scan will meet it.
	}
	for _, guessed := range r.schema.Fields() {
		if same, _ := settled.FieldsByName(guessed.Name); len(same) == 1 && same[0].Equal(guessed) {
			names = append(names, guessed.Name)
		}
	}
	return names
}

func (r *reader) Yield(c *chunk) (arrow.RecordBatch, error) {
	if err := r.file.report(c.rejects, &r.lines); err != nil {
		c.Release()
		return nil, err
	}
	r.pass.accept(c)
	return c.batch, nil
}

func (r *reader) SurveyRest(ctx context.Context) error {
	return r.file.extend(ctx, r.known, noRow, noLimit)
}

// End keeps the evidence of a guess that held.
func (r *reader) End(context.Context) (bool, error) {
	if r.known != nil && r.known.evidence.CheckSize() == nil {
		r.file.whole = r.known
	}
	return true, nil
}

func (r *reader) Locate(_ context.Context, err error) error { return r.file.locate(err) }

func (r *reader) Close() { r.pass.idle = nil }
