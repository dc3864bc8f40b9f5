package chunks

import (
	"errors"
	"io"

	"github.com/rugo/rugo/core"
)

// Search shows a source from offset on to find, a piece at a time, and keeps none of it.
// find says how much of the piece it has dealt with, and whether it is done. The last piece
// has room for one more byte. Search returns the offset at which find was done, or false
// if the source ended or passed limit first.
func Search(src core.Source, offset, limit int64, find func(piece []byte, isLast bool) (int, bool)) (int64, bool, error) {
	var buffer []byte
	for size := 1 << 10; offset < limit; size = min(4*size, 256<<10) {
		if len(buffer) < size {
			buffer = make([]byte, size+1)
		}
		n, err := src.ReadAt(buffer[:size], offset)
		isLast := n < size
		if isLast && !errors.Is(err, io.EOF) {
			return offset, false, err
		}
		passed, done := find(buffer[:n], isLast)
		offset += int64(min(passed, n))
		if done || isLast {
			return offset, done, nil
		}
	}
	return offset, false, nil
}
