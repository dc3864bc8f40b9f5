package parquet

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
)

// Unless its size is stated, a row group ends at mostGroupRows, at aimedGroupBytes
// once it has fewestGroupRows, or else at mostGroupBytes. Bytes are compressed.
const (
	mostGroupRows   = 1 << 19
	fewestGroupRows = 100_000
	aimedGroupBytes = 16 << 20
	mostGroupBytes  = 32 << 20
	// mostHeldBytes bounds the open pages and dictionaries of thousands of columns.
	mostHeldBytes = 128 << 20
)

// The latest steps may still be running, so their compressed size is not counted,
// even if it is known. Otherwise row groups would depend on timing.
const (
	uncountedBytes = 16 << 20
	uncountedSteps = 2
)

// A part is some rows of a batch.
type part struct {
	batch    arrow.RecordBatch
	from, to int
}

func (p part) Release() { p.batch.Release() }

// A step is the rows that the lanes encode in one job each.
type step struct {
	parts []part
	bytes int64
	// groupRows is set if the step ends a row group, to the number of its rows.
	groupRows int

	lanesLeft int
	// stored is the size of the pages that the step filled, and held what it left
	// in the columns. They are complete when no lane is left.
	stored, held int64
}

func (s *step) release() {
	column.ReleaseAll(s.parts)
	s.parts = nil
}

// groupSizer decides where the open row group ends.
type groupSizer struct {
	statedRows int

	rows         int
	stored, held int64
	uncounted    []*step
	// laterBytes is the input of the uncounted steps but the first.
	laterBytes int64
}

// room is how many more rows the group may take.
func (g *groupSizer) room() int {
	if g.statedRows > 0 {
		return g.statedRows - g.rows
	}
	return mostGroupRows - g.rows
}

func (g *groupSizer) add(next *step) {
	if len(g.uncounted) > 0 {
		g.laterBytes += next.bytes
	}
	g.uncounted = append(g.uncounted, next)
}

// settle counts the steps that are old enough, and reports whether all of them
// were complete.
func (g *groupSizer) settle() bool {
	for len(g.uncounted) > uncountedSteps && g.laterBytes >= uncountedBytes {
		oldest := g.uncounted[0]
		if oldest.lanesLeft > 0 {
			return false
		}
		g.stored, g.held, g.uncounted = g.stored+oldest.stored, oldest.held, g.uncounted[1:]
		g.laterBytes -= g.uncounted[0].bytes
	}
	return true
}

func (g *groupSizer) isFull() bool {
	if g.statedRows > 0 || g.room() == 0 {
		return g.room() == 0
	}
	return g.stored >= mostGroupBytes || g.held >= mostHeldBytes || g.rows >= fewestGroupRows && g.stored >= aimedGroupBytes
}

// end starts the next group, and returns the rows of this one.
func (g *groupSizer) end() int {
	rows := g.rows
	*g = groupSizer{statedRows: g.statedRows}
	return rows
}
