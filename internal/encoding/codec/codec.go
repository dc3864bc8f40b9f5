// Package codec compresses and decompresses blocks whose size is known, such as
// the pages of a columnar file.
package codec

import "sync"

// Codec is a compression format, by the name that users give it.
type Codec string

// LZ4 is a bare block. HadoopLZ4 is Parquet's legacy framing, and is only read.
const (
	None      Codec = "none"
	Snappy    Codec = "snappy"
	Gzip      Codec = "gzip"
	Brotli    Codec = "brotli"
	Zstd      Codec = "zstd"
	LZ4       Codec = "lz4"
	HadoopLZ4 Codec = "lz4_hadoop"
)

// Known reports whether c is one of the codecs above.
func (c Codec) Known() bool { return c.maxRatio() > 0 }

// CanExpand reports whether so many stored bytes could hold size bytes. Ask before
// allocating for a size that a file declares.
func (c Codec) CanExpand(stored, size int) bool {
	return size >= 0 && int64(size) <= int64(stored)*c.maxRatio()
}

// maxRatio is what the format's densest construct gains, rounded up.
func (c Codec) maxRatio() int64 {
	switch c {
	case None:
		return 1
	case Snappy:
		return 32
	case LZ4, HadoopLZ4:
		return 256
	case Gzip:
		return 1040
	case Zstd:
		return 1 << 16
	case Brotli:
		return 1 << 23
	}
	return 0
}

// spares keeps costly state between calls: as many as have run at once. Unlike a
// sync.Pool, it is not emptied by each collection.
type spares[T any] struct {
	mutex sync.Mutex
	idle  []T
}

// take returns the zero value when there is no spare.
func (s *spares[T]) take() (spare T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		spare, s.idle = s.idle[last], s.idle[:last]
	}
	return spare
}

func (s *spares[T]) put(spare T) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = append(s.idle, spare)
}
