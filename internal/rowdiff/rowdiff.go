// Package rowdiff finds the rows in which two tables of the same types differ.
//
// Rows are compared by 64-bit hashes, and keys by 128-bit ones, under a random
// seed. The chance of missing a changed row is about one in 2^64.
package rowdiff

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/rowhash"
	"github.com/rugo/rugo/internal/stream"
)

// Absent stands for the row of the side that lacks it.
const Absent = -1

// Pair is the numbers, from 0, of two rows that differ.
type Pair struct{ Left, Right int64 }

// Result counts the differences.
type Result struct {
	Added, Removed, Changed int64
	// First lists the first few, in the left table's order, and added rows last.
	First []Pair

	keep int
}

func (r *Result) add(pair Pair) {
	switch {
	case pair.Left == Absent:
		r.Added++
	case pair.Right == Absent:
		r.Removed++
	default:
		r.Changed++
	}
	r.remember(pair)
}

func (r *Result) remember(pair Pair) {
	// As unsigned numbers, absent rows come last.
	order := func(a, b Pair) int {
		return cmp.Or(cmp.Compare(uint64(a.Left), uint64(b.Left)), cmp.Compare(a.Right, b.Right))
	}
	if len(r.First) == r.keep && (r.keep == 0 || order(pair, r.First[r.keep-1]) > 0) {
		return
	}
	at, _ := slices.BinarySearchFunc(r.First, pair, order)
	r.First = slices.Insert(r.First, at, pair)
	r.First = r.First[:min(len(r.First), r.keep)]
}

func (r *Result) merge(other Result) {
	r.Added, r.Removed, r.Changed = r.Added+other.Added, r.Removed+other.Removed, r.Changed+other.Changed
	for _, pair := range other.First {
		r.remember(pair)
	}
}

func randomSeed() rowhash.Seed { return rowhash.Seed(rand.Uint64()) }

// ByPosition compares the nth row of left with the nth of right, and keeps so
// many differences. It takes over both readers.
func ByPosition(ctx context.Context, env core.Env, left, right core.Reader, keep int) (Result, error) {
	both := stream.NewZip(left, right)
	defer both.Close()
	seed, width := randomSeed(), left.Schema().NumFields()
	result := Result{keep: keep}
	var common int64
	type compared struct {
		Result
		rows int64
	}
	err := stream.Reduce(ctx, env.Pool, both, func(batch arrow.RecordBatch, firstRow int64) (compared, error) {
		c := compared{Result{keep: keep}, batch.NumRows()}
		rightHashes := seed.Rows(batch.Columns()[width:], int(c.rows))
		for i, hash := range seed.Rows(batch.Columns()[:width], int(c.rows)) {
			if row := firstRow + int64(i); hash != rightHashes[i] {
				c.add(Pair{row, row})
			}
		}
		return c, nil
	}, func(c compared) error {
		common += c.rows
		result.merge(c.Result)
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
		result.add(Pair{common + row, Absent})
	}
	added, err := stream.Count(ctx, both.Right)
	for row := range added {
		result.add(Pair{Absent, common + row})
	}
	return result, err
}
