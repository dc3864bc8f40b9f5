package jsonl

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/decode"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

type file struct {
	core.NoMetadata
	text   *decode.Text
	env    core.Env
	stated statedTypes
	reject func(core.RejectedRow)

	layout
	firstRow int64

	// sampleBytes of the head are the ground for a guess, and a chunk's window
	// reaches overhang bytes into the next. Tests shrink both, and set chunkBytes.
	sampleBytes, overhang, chunkBytes int64

	// whole is the survey of every row, once there has been one.
	whole *survey
}

// survey is what has been learnt from the first rows of a file.
type survey struct {
	evidence *jsonvalue.Evidence
	rows     int64
	// next is the first row that has not been seen.
	next int64
}

func newFile(text *decode.Text, config core.OpenConfig, options core.Options) (*file, error) {
	f := &file{
		text: text, env: config.Env, reject: config.Reject,
		sampleBytes: 2 << 20, overhang: 16 << 10,
	}
	var err error
	if f.stated, err = newStatedTypes(config, text.Name()); err != nil {
		return nil, err
	}
	if err := f.findRows(options); err != nil {
		return nil, f.locate(err)
	}
	return f, nil
}

func (f *file) newSurvey() *survey {
	evidence := jsonvalue.NewEvidence()
	if h := f.header; h != nil {
		evidence.AddColumns(h.Names[:len(h.Names)-h.Unnamed], f.stated.has)
	}
	return &survey{evidence: evidence, next: f.firstRow}
}

// extend surveys the rows that start before stop, but no more than limit of them.
func (f *file) extend(ctx context.Context, s *survey, stop, limit int64) error {
	p := f.newPass(jsonvalue.Plan{Stated: f.stated.has, Only: f.stated.Schema}, s.next, stop, limit)
	defer p.Close()
	err := p.Each(ctx, func(c *chunk) error {
		if c.err != nil {
			return c.err
		}
		_, err := s.learn(c)
		p.accept(c)
		return err
	})
	if err != nil {
		return f.locate(err)
	}
	if err := s.evidence.CheckSize(); err != nil {
		return f.locate(err)
	}
	if p.IsWhole() {
		if f.whole == nil {
			f.noteRecords(s)
		}
		f.whole = s
	}
	return nil
}

// learn takes in the chunk that follows, and reports whether it held any news.
func (s *survey) learn(c *chunk) (bool, error) {
	s.rows, s.next = s.rows+c.rows, c.next
	return s.evidence.Learn(c.decoder)
}

// settle surveys the whole file, once.
func (f *file) settle(ctx context.Context) (*survey, error) {
	if f.whole == nil {
		if err := f.extend(ctx, f.newSurvey(), noRow, noLimit); err != nil {
			return nil, err
		}
	}
	return f.whole, nil
}

func (f *file) Schema(ctx context.Context) (*arrow.Schema, error) {
	if f.stated.Schema != nil {
		return f.stated.apply(nil)
	}
	whole, err := f.settle(ctx)
	if err != nil {
		return nil, err
	}
	return f.stated.apply(whole.evidence.Fields())
}

// NumRows checks every row, so that a damaged file has no count.
func (f *file) NumRows(ctx context.Context) (int64, error) {
	if f.reject != nil {
		// Only a Scan tells of the rows that it leaves out.
		return 0, errors.ErrUnsupported
	}
	whole, err := f.settle(ctx)
	if err != nil {
		return 0, err
	}
	return whole.rows, nil
}

func (f *file) Close() error { return f.text.Close() }
