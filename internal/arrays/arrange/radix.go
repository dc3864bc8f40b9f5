package arrange

import (
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays"
)

// entry is a row that is being sorted, with eight bytes of its key at hand.
type entry struct {
	word uint64
	arrays.Place
}

const (
	wordBytes = 8
	// entryBytes is what sorting takes for each row: an entry, and its place in the scratch.
	entryBytes = 32

	mostInserted   = 24
	fewestParallel = 1 << 15
)

// wordAt pads a key with zeros. Since no key is the start of another, that makes no two alike.
func wordAt(key []byte, depth int) uint64 {
	if len(key) <= depth {
		return 0
	}
	rest := key[depth:]
	if cap(rest) >= wordBytes {
		beyond := 8 * max(wordBytes-len(rest), 0)
		return binary.BigEndian.Uint64(rest[:wordBytes]) >> beyond << beyond
	}
	var padded [wordBytes]byte
	copy(padded[:], rest)
	return binary.BigEndian.Uint64(padded[:])
}

// radix is a stable sort from the most significant bits down. It spends no pass on bits
// in which the keys agree.
type radix struct {
	pool *pipeline.Pool
	keys []keyColumn
}

// sortRows orders the rows of keyed batches. room has two entries for each, and holds the result.
func sortRows(ctx context.Context, pool *pipeline.Pool, batches []arrow.RecordBatch, room []entry) ([]entry, error) {
	r, entries := radix{pool: pool}, room[:0]
	for source, batch := range batches {
		r.keys = append(r.keys, keysOf(batch))
		for row := range int32(batch.NumRows()) {
			entries = append(entries, entry{Place: arrays.Place{Source: int32(source), Row: row}})
		}
	}
	return entries, r.byKeys(ctx, entries, room[len(entries):], 0)
}

func (r *radix) key(e entry) []byte { return r.keys[e.Source].at(e.Row) }

// byKeys sorts entries whose keys agree in their first depth bytes. scratch is as long as they are.
func (r *radix) byKeys(ctx context.Context, entries, scratch []entry, depth int) error {
	if len(entries) < 2 {
		return nil
	}
	first := r.key(entries[0])
	if depth >= len(first) {
		return nil
	}
	shared := first[depth:]
	for i := 1; i < len(entries) && len(shared) > 0; i++ {
		shared = sharedStart(shared, r.key(entries[i])[depth:])
	}
	if depth += len(shared); depth == len(first) {
		return nil
	}
	for i := range entries {
		entries[i].word = wordAt(r.key(entries[i]), depth)
	}
	return r.byWords(ctx, entries, scratch, depth)
}

func sharedStart(a, b []byte) []byte {
	if len(b) >= len(a) && string(a) == string(b[:len(a)]) {
		return a
	}
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return a[:n]
}

// byWords sorts entries that hold the word at depth.
func (r *radix) byWords(ctx context.Context, entries, scratch []entry, depth int) error {
	if len(entries) <= mostInserted {
		return r.byInsertion(ctx, entries, scratch, depth)
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.word ^ entries[0].word
	}
	if differing == 0 {
		return r.byKeys(ctx, entries, scratch, depth+wordBytes)
	}
	var ends [256]int32
	width := min(8, bits.Len(uint(len(entries)))-1)
	buckets := ends[:1<<width]
	distribute(entries, scratch, buckets, max(bits.Len64(differing)-width, 0))
	if len(entries) >= fewestParallel {
		return r.inParallel(ctx, entries, scratch, ends, depth)
	}
	from := int32(0)
	for _, to := range buckets {
		if to-from > 1 {
			if err := r.byWords(ctx, entries[from:to], scratch[from:to], depth); err != nil {
				return err
			}
		}
		from = to
	}
	return nil
}

func (r *radix) inParallel(ctx context.Context, entries, scratch []entry, ends [256]int32, depth int) error {
	return r.pool.Each(ctx, len(ends), func(bucket int) error {
		from, to := int32(0), ends[bucket]
		if bucket > 0 {
			from = ends[bucket-1]
		}
		return r.byWords(ctx, entries[from:to], scratch[from:to], depth)
	})
}

// distribute groups the entries by the bits from shift up, and sets where each group ends.
func distribute(entries, scratch []entry, ends []int32, shift int) {
	mask := uint64(len(ends) - 1)
	shift &= 63
	for _, e := range entries {
		ends[e.word>>shift&mask]++
	}
	start := int32(0)
	for bucket, count := range ends {
		ends[bucket] = start
		start += count
	}
	for _, e := range entries {
		next := &ends[e.word>>shift&mask]
		scratch[*next] = e
		*next++
	}
	copy(entries, scratch)
}

func (r *radix) byInsertion(ctx context.Context, entries, scratch []entry, depth int) error {
	for i := 1; i < len(entries); i++ {
		moved, at := entries[i], i
		for ; at > 0 && entries[at-1].word > moved.word; at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = moved
	}
	for from, to := 0, 1; from < len(entries); from, to = to, to+1 {
		for to < len(entries) && entries[to].word == entries[from].word {
			to++
		}
		if to-from > 1 {
			if err := r.byKeys(ctx, entries[from:to], scratch[from:to], depth+wordBytes); err != nil {
				return err
			}
		}
	}
	return nil
}
