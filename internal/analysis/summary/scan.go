package summary

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/rowhash"
)

// maxLanes groups the columns of a wide table into jobs that are worth starting.
const maxLanes = 32

// Scan works out every figure from the values of r.
func Scan(ctx context.Context, env core.Env, r core.Reader) ([]Column, error) {
	tallies := make([]tally, r.Schema().NumFields())
	for i := range tallies {
		tallies[i].Field, tallies[i].distinct = r.Schema().Field(i), newDistinctCounter(env.Allocator, len(tallies))
		defer tallies[i].distinct.release()
	}
	if len(tallies) == 0 {
		return nil, nil
	}
	lanes := make([]lane, min(len(tallies), maxLanes))
	queue := pipeline.NewQueue[struct{}](env.Pool, 2*len(lanes), nil)
	defer queue.Close()
	drain := func(until func() bool) (err error) {
		for err == nil && !until() {
			_, err = queue.Pop(ctx)
		}
		return err
	}
	for batch, err := range core.Batches(ctx, r) {
		if err != nil {
			return nil, err
		}
		bytes := column.BatchSize(batch) / int64(len(lanes))
		for i := range lanes {
			if err := drain(func() bool { return queue.HasRoom(bytes) }); err != nil {
				return nil, err
			}
			from, to := i*len(tallies)/len(lanes), (i+1)*len(tallies)/len(lanes)
			batch.Retain()
			queue.Push(pipeline.Job[struct{}]{Bytes: bytes, Lane: &lanes[i].Lane, Skip: batch.Release, Run: func() (struct{}, error) {
				defer batch.Release()
				for c := from; c < to; c++ {
					lanes[i].add(&tallies[c], batch.Column(c))
				}
				return struct{}{}, nil
			}})
		}
	}
	if err := drain(func() bool { return queue.Len() == 0 }); err != nil {
		return nil, err
	}
	columns := make([]Column, len(tallies))
	for i := range tallies {
		columns[i] = tallies[i].finish()
	}
	return columns, nil
}

// lane tallies some columns, one batch after another, in buffers that it reuses.
type lane struct {
	pipeline.Lane
	places []int32
	hashes []uint64
	floats []float64
}

type tally struct {
	Column
	distinct distinctCounter
	numbers  numbers
}

func (l *lane) add(t *tally, values arrow.Array) {
	plain, places := filled(l.places[:0], values)
	l.places = places
	t.NullCount += int64(values.Len() - len(places))
	l.floats = appendFloats(l.floats[:0], plain)
	inside := len(l.floats) > 0 && t.numbers.add(gather(l.floats, places, plain == values))
	l.hashes = slices.Grow(l.hashes[:0], plain.Len())[:plain.Len()]
	rowhash.Seed(0).Values(l.hashes, plain.Data())
	// Only a value that has not been seen can be a new extreme.
	unseen := t.distinct.add(gather(l.hashes, places, plain == values), places)
	if inside && !arrow.IsDecimal(plain.DataType().ID()) { // a decimal's float may be out of order by a rounding
		return
	}
	if bounds, _, _ := extremes(plain, unseen); t.Bounds == nil {
		t.Bounds = bounds
	} else if bounds != nil {
		t.Bounds, _, _ = widest(t.Bounds, bounds)
	}
}

// gather picks values by place. It reuses their memory if the places ascend.
func gather[T any](values []T, places []int32, ascending bool) []T {
	picked := values
	if !ascending {
		picked = make([]T, len(places))
	} else if len(places) == len(values) {
		return values
	}
	for i, place := range places {
		picked[i] = values[place]
	}
	return picked[:len(places)]
}

func (t *tally) finish() Column {
	t.DistinctCount, t.DistinctEstimated = t.distinct.count()
	t.Mean, t.Histogram = t.numbers.mean(), t.numbers.histogram.bars()
	return t.Column
}
