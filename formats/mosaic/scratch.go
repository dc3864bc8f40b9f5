package mosaic

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
)

// chunkValues is how many values pass through a dictionary at a time, so that
// their indexes stay in cache.
const chunkValues = 1024

// scratch is working memory for one job at a time. Each part is named for what
// it holds in the longest chain of calls, where all are in use at once.
type scratch struct {
	allocator memory.Allocator
	offsets   column.Vec[int32]

	indexes, unpacked        column.Vec[uint32]
	dense, widened, gathered column.Vec[byte]
}

func newScratch(allocator memory.Allocator) *scratch {
	bytes, words := column.NewVec[byte](allocator), column.NewVec[uint32](allocator)
	return &scratch{
		allocator: allocator, offsets: column.NewVec[int32](allocator),
		indexes: words, unpacked: words, dense: bytes, widened: bytes, gathered: bytes,
	}
}

func (s *scratch) release() {
	s.indexes.Release()
	s.offsets.Release()
	s.dense.Release()
	s.widened.Release()
	s.unpacked.Release()
	s.gathered.Release()
}

// room empties v and returns n values' worth of it.
func room[T any](v *column.Vec[byte], n int) []T {
	var one [1]T
	return column.Cast[T](v.Reuse(n * len(column.Cast[byte](one[:]))))
}
