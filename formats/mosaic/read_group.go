package mosaic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// maxRowBytes keeps a batch within Arrow's 32-bit offsets.
const maxRowBytes = 1 << 30

var errLongRow = fmt.Errorf("one row takes more than %d bytes: %w", maxRowBytes, core.ErrLimit)

// A request is the columns wanted of one bucket.
type request struct {
	plan *bucketPlan
	// outputs has each top-level column's place in a batch, or -1.
	outputs []int
}

func (r request) wants(place int) bool { return r.outputs[r.plan.columns[place].owner] >= 0 }

// requests groups columns, given by sorted index, into their buckets in order.
func (s *schema) requests(sorted []int) []request {
	var requests []request
	byBucket := map[int]request{}
	for output, index := range sorted {
		number := s.bucketOf(index)
		r, found := byBucket[number]
		if !found {
			r.plan = s.planBucket(number)
			r.outputs = slices.Repeat([]int{-1}, r.plan.topLevel)
			byBucket[number], requests = r, append(requests, r)
		}
		r.outputs[index-r.plan.first] = output
	}
	slices.SortFunc(requests, func(a, b request) int { return a.plan.number - b.plan.number })
	return requests
}

// A loadedGroup is the wanted columns of a row group, decompressed but still
// encoded. The reader and each job that decodes a batch hold a reference to it.
type loadedGroup struct {
	references atomic.Int32
	rows       int
	buckets    []*bucket
	columns    []*cells
	// decodedBytes is the size of all rows once decoded.
	decodedBytes int64
}

// Below this size, sharing a row group among threads costs more than it saves.
const parallelLoadBytes = 512 << 10

// loadedBytes is about what the buckets decompress to, which the index does not
// record for paged ones.
func loadedBytes(group *rowGroup, requests []request) (total int64) {
	for _, r := range requests {
		if e := group.bucket(r.plan.number); e.paged() {
			total += 4 * int64(max(e.stored, group.rows*r.plan.topLevel))
		} else {
			total += int64(e.payload)
		}
	}
	return total
}

func (f *File) loadGroup(ctx context.Context, group *rowGroup, requests []request, columns int) (*loadedGroup, error) {
	g := &loadedGroup{rows: group.rows, buckets: make([]*bucket, len(requests)), columns: make([]*cells, columns)}
	g.references.Store(1)
	room := f.newAllowance()
	var decoded atomic.Int64
	load := func(i int) error {
		g.buckets[i] = f.newBucket(group, requests[i].plan, room)
		size, err := g.loadBucket(g.buckets[i], requests[i])
		decoded.Add(size)
		return err
	}
	var err error
	if loadedBytes(group, requests) >= parallelLoadBytes {
		err = f.env.Pool.Each(ctx, len(requests), load)
	} else {
		for i := 0; i < len(requests) && err == nil; i++ {
			err = load(i)
		}
	}
	if err != nil {
		g.release()
		return nil, err
	}
	g.decodedBytes = decoded.Load()
	return g, nil
}

func (g *loadedGroup) loadBucket(b *bucket, r request) (size int64, err error) {
	if err := b.load(r.wants); err != nil {
		return 0, err
	}
	work := newScratch(b.file.env.Allocator)
	defer work.release()
	for place, output := range r.outputs {
		if output < 0 {
			continue
		}
		if g.columns[output], err = b.prepare(place, work); err != nil {
			return 0, b.inColumn(place, b.damaged(err))
		}
		size += g.columns[output].size(0, g.rows, work)
	}
	return size, nil
}

// prepare returns a column with its children, to be released even with an error.
func (b *bucket) prepare(place int, work *scratch) (*cells, error) {
	c, err := newCells(&b.columns[place], b.pages[place], work)
	if err != nil || c.kind != lengthKind {
		return c, err
	}
	items := c.lengthBefore(c.cells, work)
	for _, at := range c.physical.children {
		// Paimon allows spare cells, but in a file of rugo's they mean damage.
		if spare := int64(b.pages[at].cells) - items; spare < 0 || spare > 0 && b.file.sealed {
			return c, errors.New("its lengths do not add up to its number of items")
		}
		child, err := b.prepare(at, work)
		if c.children = append(c.children, child); err != nil {
			return c, err
		}
	}
	return c, nil
}

func (g *loadedGroup) retain() { g.references.Add(1) }

func (g *loadedGroup) release() {
	if g.references.Add(-1) > 0 {
		return
	}
	for _, c := range g.columns {
		if c != nil {
			c.release()
		}
	}
	for _, b := range g.buckets {
		if b != nil {
			b.release()
		}
	}
}

// cut returns where the batch that starts at from ends, and its size. It has at
// most limit rows.
func (g *loadedGroup) cut(from, limit int, work *scratch) (to int, size int64, err error) {
	target := int64(core.BatchBytes(len(g.columns)))
	rows := int(target / max(1, g.decodedBytes/int64(g.rows)))
	if rows > 64 {
		rows &^= 63
	}
	// Rows may be far larger here than they are on average.
	for rows = max(1, min(rows, limit, g.rows-from)); ; rows /= 2 {
		size = 0
		for _, c := range g.columns {
			size += c.size(from, from+rows, work)
		}
		switch {
		case rows == 1 && size > maxRowBytes:
			return 0, 0, errLongRow
		case rows == 1 || size <= 2*target:
			return from + rows, size, nil
		}
	}
}

func (g *loadedGroup) decode(schema *arrow.Schema, from, to int, work *scratch) (arrow.RecordBatch, error) {
	return stream.Build(schema, to-from, func(i int) (arrow.Array, error) {
		data, err := g.columns[i].decode(schema.Field(i).Type, from, to, work)
		if err != nil {
			return nil, damaged("data", err)
		}
		return column.NewArray(data), nil
	})
}
