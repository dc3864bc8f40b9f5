package column

import (
	"sync"
	"unsafe"
)

const (
	cacheLine = 64
	hugePage  = 2 << 20
	slabBytes = 8 << 20
	// A job that needs less than this is over before a huge page would pay.
	smallJobBytes = 2 << 20
)

// slabs cuts new buffers from huge pages. Touching fresh memory 4 KB at a time
// is half of the work of reading a table into memory.
type slabs struct {
	mutex sync.Mutex
	given int
	rest  []byte
}

// carve returns zeroed memory.
func (s *slabs) carve(size int) []byte {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.given += size; s.given <= smallJobBytes {
		return make([]byte, size)
	}
	if size >= hugePage {
		return newHuge(size)
	}
	// The gap keeps buffers of one size from all falling in the same cache sets.
	if len(s.rest) < size+cacheLine {
		s.rest = wholePages(newHuge(slabBytes+hugePage), hugePage)
	}
	buffer := s.rest[:size:size]
	s.rest = s.rest[size+cacheLine:]
	return buffer
}

// newHuge asks for huge pages for as much of a new buffer as fills them.
func newHuge(size int) []byte {
	buffer := make([]byte, size)
	if pages := wholePages(buffer, hugePage); len(pages) > 0 {
		adviseHuge(pages)
	}
	return buffer
}

// wholePages leaves out the ends of a buffer, which cost nothing while they are not touched.
func wholePages(buffer []byte, pageSize int) []byte {
	skip := min(len(buffer), int(-uintptr(unsafe.Pointer(unsafe.SliceData(buffer)))%uintptr(pageSize)))
	return buffer[skip:][:(len(buffer)-skip)/pageSize*pageSize]
}
