package core

import (
	"errors"
	"fmt"
	"io"
)

// Source is the bytes of one file. It may be read concurrently, and more than
// once, even when it comes from a pipe. Package source has the implementations.
//
// ReadAt returns io.EOF only at the true end: a file that shrinks is an error.
type Source interface {
	io.ReaderAt
	// Name is what messages call the file.
	Name() string
	// Size waits for the end of a stream.
	Size() (int64, error)
	// KnownSize never waits. It is Unknown for a stream, even one that has ended,
	// so that nothing depends on how fast the stream ran.
	KnownSize() int64
	// Path names a local file with these same bytes, or is "".
	Path() string
}

// ReadFull fills dst from an offset that the file itself gave, so that running
// off the end means damage.
func ReadFull(src io.ReaderAt, dst []byte, offset int64) error {
	n, err := src.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the file ends before byte %d: %w", offset+int64(len(dst)), io.ErrUnexpectedEOF)
	}
	return err
}
