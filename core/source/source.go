// Package source makes files, bytes and streams into a [core.Source].
package source

import (
	"bytes"
	"errors"
	"io"

	"github.com/rugo/rugo/core"
)

// ErrShrank is a file that became shorter while it was being read.
var ErrShrank = errors.New("the file shrank while it was being read")

// Fixed is a source whose size is known from the start.
type Fixed struct {
	name, path string
	reader     io.ReaderAt
	size       int64
}

// Bytes returns a source that reads content.
func Bytes(name string, content []byte) *Fixed {
	return ReaderAt(name, bytes.NewReader(content), int64(len(content)))
}

// ReaderAt returns a source that reads the first size bytes of r.
func ReaderAt(name string, r io.ReaderAt, size int64) *Fixed {
	return &Fixed{name: name, reader: r, size: size}
}

// File returns a source that reads the first size bytes of the open file at path.
func File(path string, file io.ReaderAt, size int64) *Fixed {
	return &Fixed{name: path, path: path, reader: file, size: size}
}

// Name implements [core.Source].
func (f *Fixed) Name() string { return f.name }

// Path implements [core.Source].
func (f *Fixed) Path() string { return f.path }

// Size implements [core.Source].
func (f *Fixed) Size() (int64, error) { return f.size, nil }

// KnownSize implements [core.Source].
func (f *Fixed) KnownSize() int64 { return f.size }

// ReadAt implements [core.Source].
func (f *Fixed) ReadAt(dst []byte, offset int64) (int, error) {
	if offset >= f.size {
		return 0, io.EOF
	}
	wanted := int(min(int64(len(dst)), f.size-offset))
	n, err := f.reader.ReadAt(dst[:wanted], offset)
	switch {
	case n == len(dst):
		return n, nil
	case n == wanted:
		return n, io.EOF
	case errors.Is(err, io.EOF):
		return n, ErrShrank
	}
	return n, err
}

// Stream reads a source from start to end, without waiting to learn its size.
func Stream(src core.Source) io.Reader { return io.NewSectionReader(src, 0, 1<<62) }
