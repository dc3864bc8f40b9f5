package diff

import (
	"cmp"
	"context"
	"errors"
	"math"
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
//
// Its memory follows the number of distinct rows in one bucket, however often a key or
// a whole row repeats.
func byKey(ctx context.Context, env core.Env, left, right core.Reader, keys []int, keep int) (tally, error) {
	defer left.Close()
	defer right.Close()
	h := hasher{keys: keys, seeds: [2]rowhash.Seed{randomSeed(), randomSeed()}}
	var all, unequal [2]*spread
	for i, r := range []core.Reader{left, right} {
		all[i] = newSpread(env, func(r *record) uint64 { return r.key[0] ^ r.value })
		unequal[i] = newSpread(env, func(r *record) uint64 { return r.key[0] })
		defer all[i].file.Close()
		defer unequal[i].file.Close()
		if err := stream.Reduce(ctx, env.Pool, r, h.records, all[i].add); err != nil {
			return tally{}, err
		}
	}
	if err := env.Pool.Each(ctx, buckets, func(bucket int) error { return dropEqual(bucket, all, unequal) }); err != nil {
		return tally{}, err
	}
	result := tally{keep: keep}
	var mutex sync.Mutex
	err := env.Pool.Each(ctx, buckets, func(bucket int) error {
		leftFirsts, leftErr := firstsOf(unequal[0], bucket, keep)
		rightFirsts, rightErr := firstsOf(unequal[1], bucket, keep)
		found := tally{keep: keep}
		found.match(leftFirsts, rightFirsts)
		mutex.Lock()
		defer mutex.Unlock()
		result.merge(found)
		return errors.Join(leftErr, rightErr)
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

// dropEqual passes on the records of a bucket that have no equal on the other side. Where
// one side has more of a row than the other, those are its last.
func dropEqual(bucket int, all, unequal [2]*spread) error {
	signs := [2]int64{1, -1}
	var surplus balances
	for side, records := range all {
		err := records.backward(bucket, func(piece []record) error {
			for i := range piece {
				*surplus.of(&piece[i]) += signs[side]
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	for side, records := range all {
		if !slices.ContainsFunc(surplus.slots, func(s balance) bool { return s.count*signs[side] > 0 }) {
			continue
		}
		var left []record
		err := records.backward(bucket, func(piece []record) error {
			left = left[:0]
			for _, r := range slices.Backward(piece) {
				if count := surplus.of(&r); *count*signs[side] > 0 {
					*count -= signs[side]
					left = append(left, record{key: r.key, value: 1, row: r.row})
				}
			}
			return unequal[side].add(left)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// balances counts rows by their hashes, which are random and so need no more mixing.
type balances struct {
	slots []balance
	used  int
}

type balance struct {
	hashes [3]uint64
	count  int64
}

func (b *balances) of(r *record) *int64 {
	if 2*b.used >= len(b.slots) {
		old := b.slots
		b.slots = make([]balance, max(1<<8, 4*len(old)))
		for _, slot := range old {
			if slot.count != 0 {
				*b.find(slot.hashes) = slot
			}
		}
	}
	hashes := [3]uint64{r.key[0] | 1, r.key[1], r.value}
	slot := b.find(hashes)
	if slot.hashes[0] == 0 {
		slot.hashes = hashes
		b.used++
	}
	return &slot.count
}

func (b *balances) find(hashes [3]uint64) *balance {
	for at := hashes[1] ^ hashes[2]; ; at++ {
		if slot := &b.slots[at&uint64(len(b.slots)-1)]; slot.hashes[0] == 0 || slot.hashes == hashes {
			return slot
		}
	}
}

// firstsOf returns a bucket's records by key and row, but of each key only as many as could
// be shown. The value of each counts the rows that it stands for.
func firstsOf(records *spread, bucket, keep int) (firsts []record, err error) {
	// A row that is added is shown only after all of the left side's, so twice keep is enough.
	most := 2*min(keep, math.MaxInt32/4) + 1
	trim := func() {
		sorted, run := sortRecords(firsts), 0
		firsts = firsts[:0]
		for i, r := range sorted {
			if i == 0 || r.key != sorted[i-1].key {
				run = 0
			}
			if run++; run <= most {
				firsts = append(firsts, r)
			} else {
				firsts[len(firsts)-1].value += r.value
			}
		}
	}
	trimAt := 1 << 15
	err = records.backward(bucket, func(piece []record) error {
		if firsts = append(firsts, piece...); len(firsts) > trimAt {
			trim()
			trimAt = max(trimAt, 2*len(firsts))
		}
		return nil
	})
	trim()
	return firsts, err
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

func compareRecords(a, b record) int { return cmp.Or(compareKeys(a, b), cmp.Compare(a.row, b.row)) }

func compareKeys(a, b record) int { return slices.Compare(a.key[:], b.key[:]) }

// match pairs, in file order, the unequal rows of each key.
func (r *tally) match(left, right []record) {
	for len(left) > 0 || len(right) > 0 {
		var key [2]uint64
		if len(right) == 0 || len(left) > 0 && compareKeys(left[0], right[0]) < 0 {
			key = left[0].key
		} else {
			key = right[0].key
		}
		leftRun, leftRows := runOf(left, key)
		rightRun, rightRows := runOf(right, key)
		paired := min(leftRows, rightRows)
		r.Changed += paired
		r.Removed += leftRows - paired
		r.Added += rightRows - paired
		for i := range max(leftRun, rightRun) {
			r.remember(rowPair{rowAt(left[:leftRun], i), rowAt(right[:rightRun], i)})
		}
		left, right = left[leftRun:], right[rightRun:]
	}
}

// runOf counts the first records that have the key, and the rows that they stand for.
func runOf(records []record, key [2]uint64) (n int, rows int64) {
	for ; n < len(records) && records[n].key == key; n++ {
		rows += int64(records[n].value)
	}
	return n, rows
}

func rowAt(records []record, i int) int64 {
	if i < len(records) {
		return records[i].row
	}
	return absent
}
