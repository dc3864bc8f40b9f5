package diff

import (
	"cmp"
	"context"
	"errors"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/rowhash"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// byKey pairs the rows whose key columns are equal, in any order, and keeps so
// many differences. Among rows that share a key, equal ones are paired first. It
// takes over both readers.
func byKey(ctx context.Context, env core.Env, left, right core.Reader, keys []int, keep int) (tally, error) {
	defer left.Close()
	defer right.Close()
	h := hasher{keys: keys, seeds: [2]rowhash.Seed{randomSeed(), randomSeed()}}
	var sides [2]*spread
	for i, r := range []core.Reader{left, right} {
		sides[i] = newSpread(env, func(r *record) uint64 { return r.key[0] })
		defer sides[i].file.Close()
		if err := stream.Reduce(ctx, env.Pool, r, h.records, sides[i].add); err != nil {
			return tally{}, err
		}
	}
	result := tally{keep: keep}
	var mutex sync.Mutex
	err := env.Pool.Each(ctx, buckets, func(bucket int) error {
		found := tally{keep: keep}
		var err error
		if sides[0].isCrowded(bucket) || sides[1].isCrowded(bucket) {
			err = found.matchCrowd(ctx, env, bucket, sides)
		} else {
			leftRecords, leftErr := sides[0].load(bucket)
			rightRecords, rightErr := sides[1].load(bucket)
			found.match(sortRecords(leftRecords), sortRecords(rightRecords))
			err = errors.Join(leftErr, rightErr)
		}
		mutex.Lock()
		defer mutex.Unlock()
		result.merge(found)
		return err
	})
	return result, err
}

type hasher struct {
	keys  []int
	seeds [2]rowhash.Seed
}

func (h hasher) records(batch arrow.RecordBatch, firstRow int64) ([]record, error) {
	var keys, others []arrow.Array
	for i, values := range batch.Columns() {
		if slices.Contains(h.keys, i) {
			keys = append(keys, values)
		} else {
			others = append(others, values)
		}
	}
	records := make([]record, batch.NumRows())
	high, low := h.seeds[0].Rows(keys, len(records)), h.seeds[1].Rows(keys, len(records))
	for i, value := range h.seeds[0].Rows(others, len(records)) {
		records[i] = record{key: [2]uint64{high[i], low[i]}, value: value, row: firstRow + int64(i)}
	}
	return records, nil
}

// sortRecords deals the records out by the next bits of their keys, which are
// random, so that hardly any are left to compare.
func sortRecords(records []record) []record {
	shift := 64 - bits.Len(uint(len(records)))
	slot := func(r *record) uint64 { return r.key[0] << bucketBits >> shift }
	ends := make([]int, 1<<(64-shift)+1)
	for i := range records {
		ends[slot(&records[i])+1]++
	}
	for i := range ends[1:] {
		ends[i+1] += ends[i]
	}
	sorted := make([]record, len(records))
	for i := range records {
		end := &ends[slot(&records[i])]
		sorted[*end] = records[i]
		*end++
	}
	start := 0
	for _, end := range ends {
		if end-start > 1 {
			slices.SortFunc(sorted[start:end], compareRecords)
		}
		start = end
	}
	return sorted
}

func compareRecords(a, b record) int {
	if order := compareKeys(a, b); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.value, b.value), compareRows(a, b))
}

func compareKeys(a, b record) int {
	if a.key[0] != b.key[0] {
		return cmp.Compare(a.key[0], b.key[0])
	}
	return cmp.Compare(a.key[1], b.key[1])
}

func compareRows(a, b record) int { return cmp.Compare(a.row, b.row) }

// match walks two sorted buckets a key at a time.
func (r *tally) match(left, right []record) {
	for len(left) > 0 || len(right) > 0 {
		if len(left) > 0 && len(right) > 0 && left[0].key == right[0].key && left[0].value == right[0].value {
			left, right = left[1:], right[1:]
			continue
		}
		var next record
		if len(right) == 0 || len(left) > 0 && compareKeys(left[0], right[0]) < 0 {
			next = left[0]
		} else {
			next = right[0]
		}
		l, k := runLength(left, next), runLength(right, next)
		r.matchKey(withoutEqual(left[:l], right[:k]))
		left, right = left[l:], right[k:]
	}
}

func runLength(records []record, like record) (n int) {
	for n < len(records) && records[n].key == like.key {
		n++
	}
	return n
}

// withoutEqual drops, in place, the pairs of records that have the same value.
func withoutEqual(left, right []record) (leftOver, rightOver []record) {
	leftOver, rightOver = left[:0], right[:0]
	for len(left) > 0 && len(right) > 0 {
		switch cmp.Compare(left[0].value, right[0].value) {
		case -1:
			leftOver, left = append(leftOver, left[0]), left[1:]
		case 1:
			rightOver, right = append(rightOver, right[0]), right[1:]
		default:
			left, right = left[1:], right[1:]
		}
	}
	return append(leftOver, left...), append(rightOver, right...)
}

// matchKey pairs, in file order, the unequal rows of one key.
func (r *tally) matchKey(left, right []record) {
	if len(left) > 1 || len(right) > 1 {
		slices.SortFunc(left, compareRows)
		slices.SortFunc(right, compareRows)
	}
	for i := range max(len(left), len(right)) {
		pair := rowPair{absent, absent}
		if i < len(left) {
			pair.Left = left[i].row
		}
		if i < len(right) {
			pair.Right = right[i].row
		}
		r.add(pair)
	}
}
