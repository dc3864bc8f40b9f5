package rowhash

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
)

// Digest sums up each column of a table, in parallel. The sums depend on every
// value and its row, and not on how the rows were cut into batches.
type Digest struct {
	queue *pipeline.Queue[[]uint64]
	sums  []uint64
	rows  int64
}

// NewDigest is for a table of so many columns.
func NewDigest(pool *pipeline.Pool, columns int) *Digest {
	return &Digest{queue: pipeline.NewQueue[[]uint64](pool, 2, nil), sums: make([]uint64, columns)}
}

// Add takes the table's next rows.
func (d *Digest) Add(ctx context.Context, batch arrow.RecordBatch) error {
	size := column.BatchSize(batch)
	for !d.queue.HasRoom(size) {
		if err := d.collect(ctx); err != nil {
			return err
		}
	}
	firstRow := d.rows
	d.rows += batch.NumRows()
	batch.Retain()
	d.queue.Push(pipeline.Job[[]uint64]{Bytes: size, Skip: batch.Release, Run: func() ([]uint64, error) {
		defer batch.Release()
		return sums(batch, firstRow), nil
	}})
	return nil
}

func sums(batch arrow.RecordBatch, firstRow int64) []uint64 {
	sums, hashes := make([]uint64, batch.NumCols()), make([]uint64, batch.NumRows())
	for i, values := range batch.Columns() {
		Seed(0).Values(hashes, values.Data())
		var sum uint64
		for row, hash := range hashes {
			sum += join(uint64(firstRow)+uint64(row), hash)
		}
		sums[i] = sum
	}
	return sums
}

func (d *Digest) collect(ctx context.Context) error {
	sums, err := d.queue.Pop(ctx)
	for i, sum := range sums {
		d.sums[i] += sum
	}
	return err
}

// Rows is how many have been added.
func (d *Digest) Rows() int64 { return d.rows }

// Sums waits for the work, and returns a sum for each column.
func (d *Digest) Sums(ctx context.Context) ([]uint64, error) {
	for d.queue.Len() > 0 {
		if err := d.collect(ctx); err != nil {
			return nil, err
		}
	}
	return d.sums, nil
}

// Close stops the work.
func (d *Digest) Close() { d.queue.Close() }
