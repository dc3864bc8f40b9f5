// Package spare keeps things for reuse by the processor that used them last.
//
// Writing to memory that another processor has just read makes that one give up each cache
// line. Where the two share no cache, as on most servers, the writing takes four times as long.
package spare

import (
	"sync"
	"sync/atomic"
)

// Processors beyond this many share their shelves.
const shelfCount = 16

// Stock holds spares until they are taken. Unlike a sync.Pool, it is not emptied by collections.
// The zero value is ready to use, by any number of goroutines at once.
type Stock[T any] struct{ shelves [shelfCount]shelf[T] }

type shelf[T any] struct {
	mutex sync.Mutex
	// isStocked lets other processors pass an empty shelf without writing to it.
	isStocked atomic.Bool
	spares    []T
	// A shelf fills a cache line.
	_ [24]byte
}

// Take prefers the latest spare of the caller's processor. It returns the zero value if there is none at all.
func (s *Stock[T]) Take() (spare T) {
	own := processor()
	for i := range uint32(shelfCount) {
		if shelf := &s.shelves[(own+i)%shelfCount]; shelf.isStocked.Load() && shelf.take(&spare) {
			break
		}
	}
	return spare
}

func (s *shelf[T]) take(spare *T) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	last := len(s.spares) - 1
	if last < 0 {
		return false
	}
	var none T
	*spare, s.spares[last] = s.spares[last], none
	s.spares = s.spares[:last]
	if last == 0 {
		s.isStocked.Store(false)
	}
	return true
}

// Put is best called by the goroutine that last read the spare.
func (s *Stock[T]) Put(spare T) {
	shelf := &s.shelves[processor()%shelfCount]
	shelf.mutex.Lock()
	defer shelf.mutex.Unlock()
	shelf.spares = append(shelf.spares, spare)
	if len(shelf.spares) == 1 {
		shelf.isStocked.Store(true)
	}
}
