package encode

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// Scratch is working memory that the columns of one goroutine share.
type Scratch struct {
	// Each list makes its levels from those of the one above, so there are two.
	def, rep [2]column.Vec[uint32]
	live     [2]column.Vec[uint64]

	dense, converted  column.Vec[byte]
	dense32           column.Vec[uint32]
	dense64           column.Vec[uint64]
	offsets, narrowed column.Vec[int32]
	indexes, unpacked column.Vec[uint32]
	levels            column.Vec[byte]
}

// NewScratch allocates nothing yet.
func NewScratch(allocator memory.Allocator) *Scratch {
	words, bytes, bits := column.NewVec[uint32](allocator), column.NewVec[byte](allocator), column.NewVec[uint64](allocator)
	offsets := column.NewVec[int32](allocator)
	pair := [2]column.Vec[uint32]{words, words}
	return &Scratch{
		def: pair, rep: pair, live: [2]column.Vec[uint64]{bits, bits},
		dense: bytes, converted: bytes, levels: bytes, dense32: words, dense64: bits,
		offsets: offsets, narrowed: offsets, indexes: words, unpacked: words,
	}
}

// Release frees the memory. The Scratch may be used again.
func (s *Scratch) Release() {
	for i := range 2 {
		s.def[i].Release()
		s.rep[i].Release()
		s.live[i].Release()
	}
	s.dense.Release()
	s.dense32.Release()
	s.dense64.Release()
	s.converted.Release()
	s.offsets.Release()
	s.narrowed.Release()
	s.indexes.Release()
	s.unpacked.Release()
	s.levels.Release()
}

// repeat returns a level n times over, in a Vec's memory.
func repeat(vec *column.Vec[uint32], n int, level uint32) []uint32 {
	arrays.Fill(vec.Reuse(n), level)
	return vec.Values
}
