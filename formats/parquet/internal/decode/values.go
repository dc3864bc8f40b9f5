// Package decode turns the pages of a column chunk into Arrow arrays.
//
// [Pages] finds a chunk's pages. A [Page] is decoded into one or more [Segment]s,
// which hold levels and non-null values in a form that can be cut anywhere, with
// dictionary indexes not yet expanded. [Build] makes an array from [Part]s of
// segments.
package decode

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

var (
	errShort   = errors.New("damaged page: its values end too soon")
	errIndex   = errors.New("damaged page: an index is beyond its dictionary")
	errNotUTF8 = errors.New("a string is not valid UTF-8")
)

func damaged(format string, args ...any) error { return fmt.Errorf("damaged page: "+format, args...) }

// values are of one width, or else delimited by offsets.
type values struct {
	bytes   []byte
	offsets []int32
	// gap is how many bytes at each offset come before the value.
	gap int32

	allocator  memory.Allocator
	ownBytes   column.Vec[byte]
	ownOffsets column.Vec[int32]
}

func (v *values) sibling() values { return values{allocator: v.allocator} }

func (v *values) allocate(size int) []byte {
	v.ownBytes = column.NewVec[byte](v.allocator)
	v.bytes = v.ownBytes.Extend(size)
	return v.bytes
}

func (v *values) allocateOffsets(n int) []int32 {
	v.ownOffsets = column.NewVec[int32](v.allocator)
	v.offsets = v.ownOffsets.Extend(n + 1)
	v.offsets[0] = 0
	return v.offsets
}

// borrows reports whether the bytes are still those of the page.
func (v *values) borrows() bool { return v.ownBytes.Values == nil }

func (v *values) release() {
	v.ownBytes.Release()
	v.ownOffsets.Release()
}

// at returns a value that is delimited by offsets.
func (v *values) at(i int) []byte { return v.bytes[v.offsets[i]+v.gap : v.offsets[i+1]] }

// longest is the length of the longest delimited value.
func (v *values) longest() int {
	var longest int32
	for i, end := range v.offsets[1:] {
		longest = max(longest, end-v.offsets[i]-v.gap)
	}
	return int(longest)
}

// check refuses delimited values that are too long, or that should be text and are not.
func (v *values) check(isText bool) error {
	if len(v.bytes) > core.MaxValueBytes && v.longest() > core.MaxValueBytes {
		return fmt.Errorf("a value of %d bytes is longer than %d: %w", v.longest(), core.MaxValueBytes, core.ErrLimit)
	}
	if isText && (v.gap == 0 && text.CutsRune(v.offsets, v.bytes) || !text.ValidUTF8(v.bytes)) {
		return errNotUTF8
	}
	return nil
}
