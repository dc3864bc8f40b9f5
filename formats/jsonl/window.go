package jsonl

import (
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text/chunks"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

var errRowTooLong = fmt.Errorf("a row is longer than %d MB: %w", core.MaxValueBytes/1_000_000, core.ErrLimit)

// window is the part of a file that is in memory.
type window struct {
	src   core.Source
	start int64
	text  column.Vec[byte]
	// atEnd says that the file has nothing more.
	atEnd bool
}

func newWindow(src core.Source, allocator memory.Allocator, start int64) window {
	return window{src: src, start: start, text: column.NewVec[byte](allocator)}
}

func (w *window) end() int64 { return w.start + int64(len(w.text.Values)) }

// from is the text at and after an offset, if the window has any.
func (w *window) from(offset int64) []byte {
	return w.text.Values[min(offset, w.end())-w.start:]
}

// extend reads on to an offset, or to the end of the file.
func (w *window) extend(to int64) error {
	if size := w.src.KnownSize(); size != core.Unknown {
		// The byte too many brings io.EOF.
		to = min(to, max(size, w.start)+1)
	}
	end, held := w.end(), len(w.text.Values)
	if w.atEnd || to <= end {
		return nil
	}
	w.text.Reserve(int(to-end) + jsonvalue.Padding)
	n, err := w.src.ReadAt(w.text.Extend(int(to-end)), end)
	w.text.Values = w.text.Values[:held+n]
	if w.atEnd = errors.Is(err, io.EOF); w.atEnd {
		return nil
	}
	return err
}

// search is [chunks.Search], and starts with what the window holds. find has dealt with
// all of a piece in which it finds nothing.
func (w *window) search(offset int64, find func(piece []byte) (int, bool)) (at int64, found bool, err error) {
	findIn := func(piece []byte, _ bool) (int, bool) {
		if n, found := find(piece); found {
			return n, true
		}
		return len(piece), false
	}
	n, found := findIn(w.from(offset), false)
	if found || w.atEnd {
		return offset + int64(n), found, nil
	}
	return chunks.Search(w.src, offset+int64(n), chunks.Endless, findIn)
}

// endOfText is the token at the end of a file.
const endOfText = -1

// token finds the first byte at or after an offset that is not white space.
func (w *window) token(offset int64) (at int64, token int, err error) {
	token = endOfText
	at, _, err = w.search(offset, func(piece []byte) (int, bool) {
		n := skipSpace(piece, 0)
		if n < len(piece) {
			token = int(piece[n])
		}
		return n, n < len(piece)
	})
	return at, token, err
}

func skipSpace(text []byte, p int) int {
	for p < len(text) && jsonvalue.IsSpace(text[p]) {
		p++
	}
	return p
}

// measure finds the end of the row at an offset, and whether it is whole.
func (w *window) measure(row int64) (end int64, whole bool, err error) {
	var (
		extent jsonvalue.Extent
		size   int
	)
	end, found, err := w.search(row, func(piece []byte) (int, bool) {
		n, done := extent.Feed(piece)
		size += n
		return n, done || size > core.MaxValueBytes
	})
	if size > core.MaxValueBytes {
		return 0, false, &fault{at: row, row: row, err: errRowTooLong}
	}
	return end, found && !extent.Broken, err
}
