package column

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/internal/spare"
)

// Recycler is an allocator that hands freed buffers out again, which spares a
// long conversion the page faults and collections of fresh memory. Values must
// not be used after their array is released. The zero value is ready to use.
type Recycler struct {
	// ScratchOnly leaves the buffers of arrays to the garbage collector, so that
	// values stay valid for as long as anything refers to them.
	ScratchOnly bool

	classes [classCount]spare.Stock[[]byte]
	slabs   slabs
}

// There are four sizes to each doubling, so a buffer wastes at most a fifth.
const (
	smallestShift = 8
	largestShift  = 27
	classCount    = (largestShift-smallestShift)*4 + 1
)

// sizeClass returns the smallest class that holds size bytes, and its capacity.
func sizeClass(size int) (class, capacity int) {
	if size <= 1<<smallestShift {
		return 0, 1 << smallestShift
	}
	step := bits.Len(uint(size-1)) - 3
	quarters := (size-1)>>step + 1
	return (step+2-smallestShift)*4 + quarters - 4, quarters << step
}

// Allocate returns zeroed memory, as Arrow's builders expect.
func (r *Recycler) Allocate(size int) []byte {
	buffer, dirty := r.take(size)
	if dirty {
		clear(buffer)
	}
	return buffer
}

func (r *Recycler) take(size int) (buffer []byte, dirty bool) {
	class, capacity := sizeClass(size)
	if class >= classCount {
		return newHuge(size), false
	}
	buffer = r.classes[class].Take()
	if buffer == nil {
		return r.fresh(capacity)[:size], false
	}
	return buffer[:size], true
}

// fresh takes huge pages only where memory is not used again. Elsewhere they gain
// little, and cost much in a virtual machine that has given its free ones to the host.
func (r *Recycler) fresh(size int) []byte {
	if r.ScratchOnly {
		return r.slabs.carve(size)
	}
	buffer := make([]byte, size)
	populate(buffer)
	return buffer
}

// Reallocate resizes a buffer, keeping its content.
func (r *Recycler) Reallocate(size int, buffer []byte) []byte {
	if size <= cap(buffer) {
		clear(buffer[min(len(buffer), size):size])
		return buffer[:size]
	}
	grown := r.Allocate(size)
	copy(grown, buffer)
	r.Free(buffer)
	return grown
}

// Free keeps the buffer for a later Allocate.
func (r *Recycler) Free(buffer []byte) {
	if !r.ScratchOnly {
		r.keep(buffer)
	}
}

func (r *Recycler) keep(buffer []byte) {
	class, capacity := sizeClass(cap(buffer))
	if class >= classCount || capacity != cap(buffer) {
		return
	}
	r.classes[class].Put(buffer)
}

// allocateDirty returns at least size bytes of any content.
func allocateDirty(allocator memory.Allocator, size int) []byte {
	if recycler, ok := allocator.(*Recycler); ok {
		buffer, _ := recycler.take(size)
		return buffer[:cap(buffer)]
	}
	return allocator.Allocate(size)
}

// freeScratch frees memory that no array has held.
func freeScratch(allocator memory.Allocator, buffer []byte) {
	if recycler, ok := allocator.(*Recycler); ok {
		recycler.keep(buffer)
	} else {
		allocator.Free(buffer)
	}
}

// tightCopy returns nil unless values fill too little of a buffer that would
// otherwise be lost to reuse.
func tightCopy(allocator memory.Allocator, values []byte, capacity int) []byte {
	size := (len(values) + Slack + cacheLine - 1) &^ (cacheLine - 1)
	recycler, ok := allocator.(*Recycler)
	if !ok || !recycler.ScratchOnly || size > capacity-capacity/4 {
		return nil
	}
	tight := recycler.fresh(size)
	copy(tight, values)
	return tight
}
