package scan

import "github.com/rugo/rugo/formats/parquet/internal/decode"

// cutter divides decoded rows into batches. A cut depends on the data alone, never
// on how far decoding has run ahead.
type cutter struct {
	leaves []*leaf
	// Each row has fixedBytes, and whatever the varying leaves hold.
	varying    []*leaf
	fixedBytes int64

	batchBytes int64
	// Of the scan's rows, so many have been cut, and so many are complete in every leaf.
	total, taken, complete int64
	// wanted is the number of rows after which the caller will probably stop.
	wanted int64
	// stops are the rows ahead that no batch spans, in order.
	stops []int64
	// rows is the length to try first, a power of two. It fitted the last batch.
	rows int
}

// piece is the entries of one batch, by leaf.
type piece struct {
	rows   int
	bytes  int64
	leaves [][]decode.Part
}

func (p *piece) release() {
	for _, parts := range p.leaves {
		for _, part := range parts {
			part.Segment.Release()
		}
	}
}

// A decoded chunk takes kilobytes however few its rows, so a batch is made of only
// so many that are tiny.
const (
	tinyRows       = 500
	mostTinyChunks = 2048
)

// findStops ends with the total. Each row group has its own order of categories, so
// with those a batch stays within one.
func findStops(groups []*Group, leaves int, hasCategories bool) (stops []int64) {
	total, tinyChunks := int64(0), 0
	for _, group := range groups {
		if total > 0 && (hasCategories || tinyChunks >= mostTinyChunks) {
			stops, tinyChunks = append(stops, total), 0
		}
		if total += group.NumRows; group.NumRows < tinyRows {
			tinyChunks += leaves
		}
	}
	return append(stops, total)
}

func newCutter(leaves []*leaf, stops []int64, batchBytes, limit int64) cutter {
	total := stops[len(stops)-1]
	c := cutter{leaves: leaves, stops: stops, batchBytes: batchBytes, total: total, wanted: total, rows: 1}
	if limit > 0 {
		c.wanted = min(limit, total)
	}
	guess := int64(1)
	for _, l := range leaves {
		if width := int64(l.column.RowBytes()); width > 0 {
			c.fixedBytes += width
		} else {
			c.varying, guess = append(c.varying, l), guess+16
		}
	}
	for int64(2*c.rows)*(c.fixedBytes+guess) <= c.largest() {
		c.rows *= 2
	}
	return c
}

func (c *cutter) largest() int64 { return c.batchBytes * 3 / 2 }

// end is the row that no batch goes past for now.
func (c *cutter) end() int64 {
	if c.taken < c.wanted {
		return min(c.wanted, c.stops[0])
	}
	return c.stops[0]
}

// measure sizes the next rows, or as many of them as are left. The size is too low
// unless they are all known.
func (c *cutter) measure(rows int) (bytes int64, known bool) {
	count := min(int64(rows), c.end()-c.taken)
	known = c.taken+count <= c.complete
	count = min(count, c.complete-c.taken)
	for _, l := range c.varying {
		bytes += l.size(int(count))
	}
	return bytes + count*max(1, c.fixedBytes), known
}

// next returns nil when no rows are left, or more must be decoded to decide.
func (c *cutter) next() *piece {
	for c.taken < c.complete {
		bytes, known := c.measure(c.rows)
		switch {
		case bytes > c.largest() && c.rows > 1:
			c.rows /= 2
		case !known:
			return nil
		case bytes >= c.batchBytes/2 || int64(c.rows) >= c.end()-c.taken:
			return c.take(bytes)
		default:
			doubled, known := c.measure(2 * c.rows)
			if doubled > c.largest() {
				return c.take(bytes)
			} else if !known {
				return nil
			}
			c.rows *= 2
		}
	}
	return nil
}

func (c *cutter) take(bytes int64) *piece {
	p := &piece{rows: int(min(int64(c.rows), c.end()-c.taken)), bytes: bytes, leaves: make([][]decode.Part, len(c.leaves))}
	parts := make([]decode.Part, 0, len(c.leaves)*5/4+4)
	for i, l := range c.leaves {
		start := len(parts)
		parts = l.take(p.rows, parts)
		p.leaves[i] = parts[start:]
	}
	if c.taken += int64(p.rows); c.taken == c.stops[0] && len(c.stops) > 1 {
		c.stops = c.stops[1:]
	}
	return p
}

// target is how far to decode for about so many more batches, once next has
// returned nil.
func (c *cutter) target(batches int) int64 {
	rows := int64(c.rows) * int64(batches)
	if rows <= c.complete-c.taken { // next wants to try a longer batch.
		rows *= 2
	}
	return c.taken + min(rows, c.end()-c.taken)
}

// settle ends a round of decoding.
func (c *cutter) settle() error {
	complete := c.total
	for _, l := range c.leaves {
		if err := l.settle(c.taken); err != nil {
			return err
		}
		complete = min(complete, l.complete())
	}
	c.complete = complete
	return nil
}
