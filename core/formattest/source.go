package formattest

import (
	"sync/atomic"

	"github.com/rugo/rugo/core"
)

// CountingSource tells how much of a source a reader has read.
type CountingSource struct {
	core.Source
	Bytes atomic.Int64
}

// ReadAt adds what it reads to Bytes.
func (s *CountingSource) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := s.Source.ReadAt(dst, offset)
	s.Bytes.Add(int64(n))
	return n, err
}
