package arrange

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// Sort orders the rows by one or more keys, and leaves equal ones in their order. With a
// limit above zero it yields only so many. The first Read takes in all of the input.
func Sort(env core.Env, in Input, keys []Key, limit int64) core.Reader {
	s := &sorted{schema: in.Schema, sorter: newSorter(env, in.Schema, env.Pool.Memory()/2, cmp.Or(limit, noLimit))}
	s.keyed = in.mapKeyed(env, keys, s.sorter.schema, s.sorter.keyed)
	return s
}

type sorted struct {
	schema *arrow.Schema
	keyed  core.Reader
	sorter *sorter
	// The first Read sets one of these.
	out core.Reader
	err error
}

func (s *sorted) Schema() *arrow.Schema { return s.schema }

func (s *sorted) Read(ctx context.Context) (arrow.RecordBatch, error) {
	if s.out == nil && s.err == nil {
		s.out, s.err = s.sort(ctx)
	}
	if s.err != nil {
		return nil, s.err
	}
	return s.out.Read(ctx)
}

func (s *sorted) sort(ctx context.Context) (core.Reader, error) {
	layouts := newTidiers(s.schema.Fields())
	for batch, err := range core.Batches(ctx, s.keyed) {
		if err != nil {
			return nil, err
		}
		if err := cmp.Or(layouts.observe(batch), s.sorter.add(ctx, batch)); err != nil {
			return nil, err
		}
	}
	return s.sorter.finish(ctx, s.schema, layouts)
}

func (s *sorted) Close() error {
	if s.out != nil {
		s.out.Close()
	}
	defer s.sorter.close() // after the jobs that use it have stopped
	return s.keyed.Close()
}
