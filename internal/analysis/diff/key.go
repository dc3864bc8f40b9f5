package diff

import (
	"cmp"
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/rowhash"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/spare"
)

// byKey pairs the rows whose key columns are equal, in any order, and keeps so
// many differences. Among rows that share a key, equal ones are paired first. It
// takes over both readers.
func byKey(ctx context.Context, env core.Env, left, right core.Reader, keys []int, keep int) (tally, error) {
	defer left.Close()
	defer right.Close()
	h := hasher{allocator: env.Allocator, keys: keys, seeds: [2]rowhash.Seed{randomSeed(), randomSeed()}}
	var sides [2]*spread
	for i, r := range []core.Reader{left, right} {
		sides[i] = newSpread(env, func(r *record) uint64 { return r.key[0] })
		defer sides[i].aside.Close()
		if err := h.addAll(ctx, env, r, sides[i]); err != nil {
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
			err = found.matchBucket(env.Allocator, bucket, sides)
		}
		mutex.Lock()
		defer mutex.Unlock()
		result.merge(found)
		return err
	})
	return result, err
}

type hasher struct {
	allocator memory.Allocator
	keys      []int
	seeds     [2]rowhash.Seed
}

// addAll uses the records' memory again, as fresh pages cost more than the hashing.
func (h hasher) addAll(ctx context.Context, env core.Env, r core.Reader, to *spread) error {
	var spares spare.Stock[[]record]
	return stream.Reduce(ctx, env.Pool, r, func(batch arrow.RecordBatch, firstRow int64) ([]record, error) {
		return h.appendRecords(spares.Take()[:0], batch, firstRow), nil
	}, func(records []record) error {
		defer spares.Put(records)
		return to.add(records)
	})
}

func (h hasher) appendRecords(records []record, batch arrow.RecordBatch, firstRow int64) []record {
	var keys, others []arrow.Array
	for i, values := range batch.Columns() {
		if slices.Contains(h.keys, i) {
			keys = append(keys, values)
		} else {
			others = append(others, values)
		}
	}
	words, rows := column.NewVec[uint64](h.allocator), int(batch.NumRows())
	defer words.Release()
	all := words.Extend(4 * rows)
	high, low, values, scratch := all[:rows], all[rows:2*rows], all[2*rows:3*rows], all[3*rows:]
	h.seeds[0].RowsInto(high, scratch, keys)
	h.seeds[1].RowsInto(low, scratch, keys)
	h.seeds[0].RowsInto(values, scratch, others)
	records = slices.Grow(records, rows)
	for i, value := range values {
		records = append(records, record{key: [2]uint64{high[i], low[i]}, value: value, row: firstRow + int64(i)})
	}
	return records
}

func (r *tally) matchBucket(allocator memory.Allocator, bucket int, sides [2]*spread) error {
	var sorted [2][]record
	for i, side := range sides {
		scratch, size := column.NewVec[record](allocator), side.size(bucket)
		defer scratch.Release()
		both := scratch.Extend(2 * size)
		loaded, err := side.load(both[:0], bucket)
		if err != nil {
			return err
		}
		sorted[i] = both[size:]
		sortRecords(sorted[i], loaded)
	}
	r.match(sorted[0], sorted[1])
	return nil
}

// sortRecords deals the records out by the next bits of their keys, which are
// random, so that hardly any are left to compare.
func sortRecords(sorted, records []record) {
	shift := 64 - bits.Len(uint(2*len(records)))
	slot := func(r *record) uint64 { return r.key[0] << bucketBits >> shift }
	ends := make([]int32, 1<<(64-shift)+1)
	for i := range records {
		ends[slot(&records[i])+1]++
	}
	for i := range ends[1:] {
		ends[i+1] += ends[i]
	}
	for i := range records {
		end := &ends[slot(&records[i])]
		sorted[*end] = records[i]
		*end++
	}
	for i := 1; i < len(sorted); i++ {
		if sorted[i-1].key[0] >= sorted[i].key[0] {
			own := slot(&sorted[i])
			start, end := int32(0), ends[own]
			if own > 0 {
				start = ends[own-1]
			}
			slices.SortFunc(sorted[start:end], compareRecords)
			i = int(end)
		}
	}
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
