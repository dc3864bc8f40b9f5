// Package diff finds how two tables differ, in their columns and in their rows.
//
// Rows are compared by 64-bit hashes, and keys by 128-bit ones, under a random
// seed. The chance of missing a changed row is about one in 2^64.
package diff

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/rowhash"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// absent stands for the row of the side that lacks it.
const absent = -1

// rowPair is the numbers, from 0, of two rows that differ.
type rowPair struct{ Left, Right int64 }

// tally counts the differences.
type tally struct {
	Added, Removed, Changed int64
	// First lists the first few, in the left table's order, and added rows last.
	First []rowPair

	keep int
}

func (r *tally) add(pair rowPair) {
	switch {
	case pair.Left == absent:
		r.Added++
	case pair.Right == absent:
		r.Removed++
	default:
		r.Changed++
	}
	r.remember(pair)
}

func (r *tally) remember(pair rowPair) {
	// As unsigned numbers, absent rows come last.
	order := func(a, b rowPair) int {
		return cmp.Or(cmp.Compare(uint64(a.Left), uint64(b.Left)), cmp.Compare(a.Right, b.Right))
	}
	if len(r.First) == r.keep && (r.keep == 0 || order(pair, r.First[r.keep-1]) > 0) {
		return
	}
	at, _ := slices.BinarySearchFunc(r.First, pair, order)
	r.First = slices.Insert(r.First, at, pair)
	r.First = r.First[:min(len(r.First), r.keep)]
}

func (r *tally) merge(other tally) {
	r.Added, r.Removed, r.Changed = r.Added+other.Added, r.Removed+other.Removed, r.Changed+other.Changed
	for _, pair := range other.First {
		r.remember(pair)
	}
}

func randomSeed() rowhash.Seed { return rowhash.Seed(rand.Uint64()) }

// byPosition compares the nth row of left with the nth of right, and keeps so
// many differences. It takes over both readers.
func byPosition(ctx context.Context, env core.Env, left, right core.Reader, keep int) (tally, error) {
	both := stream.NewZip(left, right)
	defer both.Close()
	seed, width := randomSeed(), left.Schema().NumFields()
	result := tally{keep: keep}
	var common int64
	type compared struct {
		tally
		rows int64
	}
	err := stream.Reduce(ctx, env.Pool, both, func(batch arrow.RecordBatch, firstRow int64) (compared, error) {
		c := compared{tally{keep: keep}, batch.NumRows()}
		rightHashes := seed.Rows(batch.Columns()[width:], int(c.rows))
		for i, hash := range seed.Rows(batch.Columns()[:width], int(c.rows)) {
			if row := firstRow + int64(i); hash != rightHashes[i] {
				c.add(rowPair{row, row})
			}
		}
		return c, nil
	}, func(c compared) error {
		common += c.rows
		result.merge(c.tally)
		return nil
	})
	if err != nil {
		return result, err
	}
	removed, err := stream.Count(ctx, both.Left)
	if err != nil {
		return result, err
	}
	for row := range removed {
		result.add(rowPair{common + row, absent})
	}
	added, err := stream.Count(ctx, both.Right)
	for row := range added {
		result.add(rowPair{absent, common + row})
	}
	return result, err
}
