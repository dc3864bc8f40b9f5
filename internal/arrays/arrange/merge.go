package arrange

import (
	"bytes"
	"context"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// cursor is at the next row of a reader of sorted, keyed batches.
type cursor struct {
	// high and low are the start of key, which settles most comparisons.
	high, low uint64
	key       []byte

	reader core.Reader
	// batch is nil at the end.
	batch   arrow.RecordBatch
	keys    keyColumn
	weights []uint32
	row     int32
	// source is the batch's place among those that are being picked from, or negative.
	source int32
}

func (c *cursor) advance(ctx context.Context) error {
	if c.row++; int(c.row) >= len(c.weights) {
		stream.Release(c.batch)
		batch, err := c.reader.Read(ctx)
		if err != nil {
			*c = cursor{reader: c.reader, high: math.MaxUint64}
			if stream.IsEnd(err) {
				return nil
			}
			return err
		}
		*c = cursor{reader: c.reader, batch: batch, keys: keysOf(batch), weights: weightsOf(batch), source: -1}
	}
	c.key = c.keys.at(c.row)
	c.high, c.low = wordAt(c.key, 0), wordAt(c.key, wordBytes)
	return nil
}

// mergedRun merges sorted readers by a tree of losers. Of equal rows, the earlier reader's come first.
type mergedRun struct {
	allocator memory.Allocator
	cursors   []cursor
	// losers has the cursor that lost at each node, and at 0 the one that won them all.
	losers []int
	// left is how many more rows are wanted.
	left int64
}

// newMergedRun takes over the readers.
func newMergedRun(allocator memory.Allocator, readers []core.Reader, limit int64) *mergedRun {
	m := &mergedRun{allocator: allocator, cursors: make([]cursor, len(readers)), left: limit}
	for i, reader := range readers {
		m.cursors[i].reader = reader
	}
	return m
}

// precedes puts a cursor that has ended last, as no key begins with a byte so high as its word's.
func (m *mergedRun) precedes(i, j int) bool {
	a, b := &m.cursors[i], &m.cursors[j]
	switch {
	case a.high != b.high:
		return a.high < b.high
	case a.low != b.low:
		return a.low < b.low
	case len(a.key) > 2*wordBytes:
		if order := bytes.Compare(a.key, b.key); order != 0 {
			return order < 0
		}
	}
	return i < j
}

// play fills the tree below a node, and returns its winner.
func (m *mergedRun) play(node int) int {
	if node >= len(m.cursors) {
		return node - len(m.cursors)
	}
	winner, loser := m.play(2*node), m.play(2*node+1)
	if m.precedes(loser, winner) {
		winner, loser = loser, winner
	}
	m.losers[node] = loser
	return winner
}

// replay finds the new winner, after the last one has advanced.
func (m *mergedRun) replay() {
	winner := m.losers[0]
	for node := (winner + len(m.cursors)) / 2; node > 0; node /= 2 {
		if other := m.losers[node]; m.precedes(other, winner) {
			m.losers[node], winner = winner, other
		}
	}
	m.losers[0] = winner
}

func (m *mergedRun) start(ctx context.Context) error {
	for i := range m.cursors {
		if err := m.cursors[i].advance(ctx); err != nil {
			return err
		}
	}
	m.losers = make([]int, len(m.cursors))
	m.losers[0] = m.play(1)
	return nil
}

func (m *mergedRun) next(ctx context.Context, bytes int64) (some picked, _ error) {
	if m.losers == nil {
		if err := m.start(ctx); err != nil {
			return some, err
		}
	}
	for i := range m.cursors {
		m.cursors[i].source = -1
	}
	for bytes > 0 && m.left > 0 && len(some.places) < mostPickedRows {
		c := &m.cursors[m.losers[0]]
		if c.batch == nil {
			break
		}
		if some.places == nil {
			some.places = make([]arrays.Place, 0, min(bytes/int64(c.weights[c.row])*9/8+1, mostPickedRows))
		}
		if c.source < 0 {
			c.source = int32(len(some.retained))
			c.batch.Retain()
			some.retained = append(some.retained, c.batch)
		}
		some.places = append(some.places, arrays.Place{Source: c.source, Row: c.row})
		bytes -= int64(c.weights[c.row])
		m.left--
		if err := c.advance(ctx); err != nil {
			some.release()
			return picked{}, err
		}
		m.replay()
	}
	if some.places == nil {
		return some, io.EOF
	}
	some.gatherers = func() []arrays.Gatherer { return gatherersOf(m.allocator, some.retained) }
	return some, nil
}

func (m *mergedRun) close() {
	for _, c := range m.cursors {
		stream.Release(c.batch)
		c.reader.Close()
	}
	m.cursors = nil
}
