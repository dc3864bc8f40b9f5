package jsonl

import (
	"context"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

type reader struct {
	file   *file
	scan   core.Scan
	schema *arrow.Schema
	pass   *pass
	// known is set while the types are a guess.
	known *survey
	lines lineCounter
	err   error
}

func (r *reader) Schema() *arrow.Schema { return r.schema }

func (r *reader) Read(ctx context.Context) (arrow.RecordBatch, error) {
	for r.err == nil {
		var c *chunk
		if c, r.err = r.next(ctx); r.err == nil && c.batch != nil {
			return c.batch, nil
		}
	}
	return nil, r.err
}

func (r *reader) next(ctx context.Context) (*chunk, error) {
	c, err := r.pass.next(ctx)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		return nil, r.end()
	}
	if err != nil {
		return nil, r.file.locate(err)
	}
	if r.known != nil {
		err = r.checkGuess(ctx, c)
	}
	if err == nil {
		err = r.file.locate(r.file.report(c.rejects, &r.lines))
	}
	if err != nil {
		c.discard()
		return nil, err
	}
	r.pass.recycle(c)
	return c, nil
}

// checkGuess adds a chunk to the evidence. If that changes a type, it surveys the
// rest of the file, so that the next scan is the last.
func (r *reader) checkGuess(ctx context.Context, c *chunk) error {
	f := r.file
	news, err := r.known.learn(c)
	if err != nil || !news && c.err == nil {
		return f.locate(err)
	}
	schema, err := r.wanted(f.stated.override(r.known.evidence.Fields()))
	if err != nil || c.err == nil && schema.Equal(r.schema) {
		return err
	}
	r.pass.close()
	if err := f.extend(ctx, r.known, noRow, noLimit); err != nil {
		return err
	}
	return core.ErrTypesChanged
}

// end keeps the evidence of a guess that held.
func (r *reader) end() error {
	if r.known != nil && r.known.evidence.CheckSize() == nil {
		r.file.whole = r.known
	}
	return io.EOF
}

func (r *reader) Close() error {
	r.pass.close()
	r.err = os.ErrClosed
	return nil
}
