// Package spill sets bytes aside on disk, for work that does not fit in memory.
package spill

import (
	"fmt"
	"io"
	"os"

	"github.com/rugo/rugo/core/source"
)

// File is a private temporary file, made at the first Append. Segments may be
// read concurrently once appending is over.
type File struct {
	// Dir is "" for the system's temporary folder.
	Dir string

	file *os.File
	size int64
}

// Segment is the place of some bytes in a File.
type Segment struct{ Offset, Size int64 }

// Append stores content.
func (f *File) Append(content []byte) (segment Segment, err error) {
	if f.file == nil {
		f.file, err = source.TempFile(f.Dir)
	}
	if err == nil {
		_, err = f.file.Write(content)
	}
	if err != nil {
		return segment, fmt.Errorf("setting rows aside in a temporary file: %w", err)
	}
	segment = Segment{Offset: f.size, Size: int64(len(content))}
	f.size += segment.Size
	return segment, nil
}

// Open reads a segment back.
func (f *File) Open(segment Segment) io.Reader {
	return io.NewSectionReader(f.file, segment.Offset, segment.Size)
}

// Close drops the file.
func (f *File) Close() {
	if f.file != nil {
		f.file.Close()
	}
}
