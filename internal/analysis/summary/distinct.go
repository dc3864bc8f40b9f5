package summary

import (
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/axiomhq/hyperloglog"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/rowhash"
	"github.com/rugo/rugo/internal/encoding/dict"
)

// Values are counted exactly up to exactPerColumn, or fewer where the columns
// would pass exactInAll between them.
const (
	exactPerColumn = 100_000
	exactInAll     = 2_000_000
	exactAtLeast   = 64
)

// distinctCounter counts hashes: exactly while they are few, and then by sketch.
type distinctCounter struct {
	allocator memory.Allocator
	limit     int
	exact     dict.Numbers[int64]
	sketch    *hyperloglog.Sketch
}

func newDistinctCounter(allocator memory.Allocator, columns int) distinctCounter {
	limit := min(exactPerColumn, max(exactAtLeast, exactInAll/columns))
	return distinctCounter{allocator: allocator, limit: limit, exact: dict.NewNumbers[int64](allocator)}
}

// add takes the hashes of the values at some places, and keeps, in place, those
// of the places whose values may be new.
func (d *distinctCounter) add(hashes []uint64, places []int32) []int32 {
	if d.sketch == nil {
		scratch := column.NewVec[uint32](d.allocator)
		defer scratch.Release()
		next, indexes := uint32(d.exact.Len()), scratch.Extend(len(hashes))
		if d.exact.Insert(indexes, column.Cast[int64](hashes), d.limit) == len(hashes) {
			unseen := places[:0]
			for i, index := range indexes {
				if index == next {
					unseen, next = append(unseen, places[i]), next+1
				}
			}
			return unseen
		}
		d.sketch = hyperloglog.NewNoSparse()
		d.estimate(column.Cast[uint64](d.exact.Entries()))
		d.exact.Release()
	}
	d.estimate(hashes)
	return places
}

func (d *distinctCounter) estimate(hashes []uint64) {
	for _, hash := range hashes {
		d.sketch.InsertHash(rowhash.Mix(hash))
	}
}

func (d *distinctCounter) count() (count int64, estimated bool) {
	if d.sketch == nil {
		return int64(d.exact.Len()), false
	}
	return int64(d.sketch.Estimate()), true
}

func (d *distinctCounter) release() { d.exact.Release() }
