package csv

import (
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
)

// window holds a stretch of a source. Its text ends in a line end if the source
// ends there, and otherwise never between CR and LF. Zeros follow it.
//
// The second half of its memory mirrors the first: a field that must be
// unescaped is written to its own place there.
type window struct {
	src       core.Source
	allocator memory.Allocator
	memory    column.Vec[byte]
	size      int

	text   []byte
	offset int64 // of text in the source
	atEnd  bool
}

// windowSlack holds an added line end, and the zeros that vector loads may read.
const windowSlack = 1 + 64 + column.Slack

func newWindow(src core.Source, allocator memory.Allocator) window {
	return window{src: src, allocator: allocator}
}

func (w *window) moveTo(offset int64) { w.text, w.offset, w.atEnd = w.text[:0], offset, false }

// mirror is the distance from a byte of text to its place in the second half.
func (w *window) mirror() int { return w.size + windowSlack }

// slide drops the text before from, and reads on until it has size bytes.
func (w *window) slide(from, size int) error {
	w.offset += int64(from)
	kept := w.text[from:]
	if known := w.src.KnownSize(); known != core.Unknown {
		size = int(min(int64(size), known-w.offset+1))
	}
	size = max(size, len(kept)+2)
	if size > w.size {
		old := w.memory
		defer old.Release()
		w.memory, w.size = column.NewVec[byte](w.allocator), size
		w.memory.Extend(2 * w.mirror())
	}
	buffer := w.memory.Values
	length := copy(buffer, kept)
	n, err := w.src.ReadAt(buffer[length:size], w.offset+int64(length))
	length += n
	w.atEnd = errors.Is(err, io.EOF) && length < size
	switch {
	case length < size && !w.atEnd:
		w.text = buffer[:0]
		return err
	case w.atEnd:
		length = len(endLastLine(buffer[:length]))
	case buffer[length-1] == '\r':
		length--
	}
	w.text = buffer[:length]
	clear(buffer[length : length+64])
	return nil
}

// search shows the source from offset on to find, a piece at a time. find says
// how much of the piece it has dealt with, and whether it is done. search returns
// the offset at which it was, or false if the source ended or passed limit first.
func search(src core.Source, offset, limit int64, find func(piece []byte) (int, bool)) (int64, bool, error) {
	var buffer []byte
	for size := 4 << 10; offset < limit; size = min(4*size, 256<<10) {
		if len(buffer) < size {
			buffer = make([]byte, size+1)
		}
		n, err := src.ReadAt(buffer[:size], offset)
		atEnd := n < size
		if atEnd && !errors.Is(err, io.EOF) {
			return offset, false, err
		}
		end := offset + int64(n)
		if atEnd {
			buffer[n] = '\n'
			n++
		}
		passed, done := find(buffer[:n])
		if offset += int64(passed); done || atEnd {
			return min(offset, end), done, nil
		}
	}
	return offset, false, nil
}
