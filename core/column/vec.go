// Package column builds and reads Arrow arrays as plain Go slices, for loops
// that cannot afford a call for each cell.
package column

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Slack is how many bytes of capacity a Vec keeps beyond what was reserved, so
// that a loop may load or store a whole word or vector at the last value.
const Slack = 64

// Vec is a growable slice whose memory comes from an Arrow allocator. T holds no
// pointers. Reserve, then append to or reslice Values within that room.
//
// New room is not zeroed. Whoever fills an array zeroes the slots of its nulls,
// so that stale memory never reaches a file.
type Vec[T any] struct {
	Values []T

	allocator memory.Allocator
	memory    []byte
}

// NewVec returns an empty Vec, which has allocated nothing yet.
func NewVec[T any](allocator memory.Allocator) Vec[T] { return Vec[T]{allocator: allocator} }

// Reserve makes room for n more values, and Slack.
func (v *Vec[T]) Reserve(n int) {
	var zero T
	if (cap(v.Values)-len(v.Values)-n)*int(unsafe.Sizeof(zero)) < Slack {
		v.grow(n)
	}
}

func (v *Vec[T]) grow(n int) {
	var zero T
	width := int(unsafe.Sizeof(zero))
	length := len(v.Values)
	size := (max(length+n, 2*length)+Slack/width+1)*width + 63
	grown := allocateDirty(v.allocator, size&^63)
	values := Cast[T](grown)[:length]
	copy(values, v.Values)
	v.Release()
	v.Values, v.memory = values, grown
}

// Extend lengthens Values by n and returns the new part, to be filled.
func (v *Vec[T]) Extend(n int) []T {
	v.Reserve(n)
	start := len(v.Values)
	v.Values = v.Values[:start+n]
	return v.Values[start:]
}

// Append adds values.
func (v *Vec[T]) Append(values ...T) {
	v.Reserve(len(values))
	v.Values = append(v.Values, values...)
}

// Reset empties the Vec and keeps its memory.
func (v *Vec[T]) Reset() { v.Values = v.Values[:0] }

// Reuse empties the Vec and returns n values of it, to be filled.
func (v *Vec[T]) Reuse(n int) []T {
	v.Reset()
	return v.Extend(n)
}

// Finish hands the values over as a buffer, and leaves the Vec empty.
func (v *Vec[T]) Finish() *memory.Buffer {
	if v.memory == nil {
		v.grow(0)
	}
	values := Cast[byte](v.Values)
	if unsafe.SliceData(values) != unsafe.SliceData(v.memory) {
		panic("column: a Vec was appended to beyond its reserve")
	}
	if tight := tightCopy(v.allocator, values, len(v.memory)); tight != nil {
		v.Release()
		v.memory = tight
	}
	// Arrow's writers may pad a buffer with the bytes that follow it.
	clear(v.memory[len(values):min(len(v.memory), (len(values)+63)&^63)])
	buffer := memory.NewBufferWithAllocator(v.memory, v.allocator)
	buffer.ResizeNoShrink(len(values))
	v.Values, v.memory = nil, nil
	return buffer
}

// Release frees the memory, and leaves the Vec empty.
func (v *Vec[T]) Release() {
	if v.memory != nil {
		freeScratch(v.allocator, v.memory)
	}
	v.Values, v.memory = nil, nil
}

// Cast views a slice's memory, capacity included, as values of another type.
// Neither type holds pointers.
func Cast[To, From any](values []From) []To {
	var (
		from From
		to   To
	)
	fromWidth, toWidth := int(unsafe.Sizeof(from)), int(unsafe.Sizeof(to))
	capacity := cap(values) * fromWidth / toWidth
	if capacity == 0 {
		return nil
	}
	all := unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(values))), capacity)
	return all[:len(values)*fromWidth/toWidth]
}
