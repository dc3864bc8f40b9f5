// Package group brings equal keys together, exactly and in bounded memory.
//
// A [Grouper] keeps a total for each key in a hash table. When that is full, its entries and
// all later keys are dealt out to buckets by their hashes, in order, and are set aside in blocks.
// Each bucket is then grouped on its own, in the same way.
//
// Packages sortkey and arrange also match keys, but for whole rows that must keep their order.
// They copy several columns and their nulls into one key, and ask only whether it is new. Here
// a key is one value, used where it lies if it can be, which has a total and can be decoded.
// Either way would slow the other's work, so they share only what counts as equal.
package group

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/analysis/stash"
	"github.com/rugo/rugo/internal/encoding/dict"
)

// Fold takes in some keys, in the order in which they were added. Each has an index into
// totals, which start at zero, and the first have tags. A key that comes back from a full
// table has its total for a tag. Calls for different keys may be concurrent.
type Fold func(totals []int64, indexes []uint32, tags []int64)

const (
	// entryBytes is about what a table takes for a key, beside its bytes.
	entryBytes = 64
	// Past cachedEntries, dealing keys out costs less than waiting for a table's memory.
	cachedEntries = 1 << 16
)

// Grouper groups keys of one kind. One goroutine uses it at a time.
type Grouper struct {
	env   core.Env
	aside *stash.Stash
	fold  Fold
	// The table, and after it the buckets, may take up memory.
	memory, mostEntries int

	words   dict.Numbers[int64]
	strings dict.Strings
	totals  []int64
	buckets *buckets
}

// New returns a Grouper that holds about so many bytes while keys are added.
func New(env core.Env, aside *stash.Stash, memory int64, fold Fold) *Grouper {
	g := newGrouper(env, memory, fold)
	g.aside = aside
	g.mostEntries = min(g.mostEntries, cachedEntries)
	return g
}

func newGrouper(env core.Env, memory int64, fold Fold) *Grouper {
	const least, most = 16 * entryBytes, 1 << 30
	bytes := int(min(max(memory, least), most))
	return &Grouper{
		env: env, fold: fold, memory: bytes, mostEntries: bytes / 2 / entryBytes,
		words: dict.NewNumbers[int64](env.Allocator), strings: dict.NewStrings(env.Allocator),
	}
}

// Add takes in keys. None that has a tag follows one that has not.
func (g *Grouper) Add(keys Keys) error {
	if g.buckets != nil {
		return g.buckets.add(keys)
	}
	taken := g.insert(keys)
	if taken == keys.Len() {
		return nil
	}
	g.buckets = newBuckets(g.aside, g.memory)
	err := g.buckets.add(g.entries())
	g.Release()
	return cmp.Or(err, g.buckets.add(keys.after(taken)))
}

// insert returns how many of the keys the table had room for.
func (g *Grouper) insert(keys Keys) (taken int) {
	scratch := column.NewVec[uint32](g.env.Allocator)
	defer scratch.Release()
	indexes := scratch.Extend(keys.Len())
	switch {
	case keys.Len() == 0:
	case keys.AreWords():
		taken = g.words.Insert(indexes, keys.Words, g.mostEntries)
	default:
		// An empty table takes its first key however long that is, so that work always goes on.
		taken = g.strings.Insert(indexes, keys.Offsets, keys.Bytes, g.mostEntries, max(g.memory/2, len(keys.At(0))))
	}
	known, entries := len(g.totals), g.words.Len()+g.strings.Len()
	g.totals = slices.Grow(g.totals, entries-known)[:entries]
	clear(g.totals[known:])
	g.fold(g.totals, indexes[:taken], keys.Tags[:min(taken, len(keys.Tags))])
	return taken
}

func (g *Grouper) entries() Keys {
	entries := Keys{Words: g.words.Entries(), Tags: g.totals}
	if g.strings.Len() > 0 {
		entries.Offsets, entries.Bytes = g.strings.Entries()
	}
	return entries
}

// Finish gives use each distinct key once, with its total for a tag, in no order. The calls
// may be concurrent, and the keys last only as long as each.
func (g *Grouper) Finish(ctx context.Context, use func(Keys)) error {
	return g.finish(ctx, g.env.Pool.Threads(), use)
}

func (g *Grouper) finish(ctx context.Context, threads int, use func(Keys)) error {
	if g.buckets == nil {
		use(g.entries())
		return nil
	}
	all := g.buckets
	g.buckets = nil
	if err := g.aside.Flush(); err != nil {
		return err
	}
	var started atomic.Int64
	return g.env.Pool.Each(ctx, threads, func(int) error {
		inner := newGrouper(g.env, g.env.Pool.Memory()/int64(4*g.env.Pool.Threads()), g.fold)
		defer inner.Release()
		var buffer []int64
		for next := int(started.Add(1)) - 1; next < len(all.all); next = int(started.Add(1)) - 1 {
			inner.restart()
			err := cmp.Or(ctx.Err(), all.each(next, &buffer, inner.Add))
			if err == nil {
				err = inner.finish(ctx, 1, use)
			}
			if inner.aside.Close(); err != nil {
				return err
			}
		}
		return nil
	})
}

// restart keeps the table's memory, as one bucket is much like another.
func (g *Grouper) restart() {
	g.words.Reset()
	g.strings.Reset()
	g.totals = g.totals[:0]
	g.aside = stash.New(g.env, 0)
}

// Release frees the table.
func (g *Grouper) Release() {
	g.words.Release()
	g.strings.Release()
	g.totals = nil
}
