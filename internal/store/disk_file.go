package store

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
)

// ErrRewritten is a file whose bytes changed in place while it was being read.
var ErrRewritten = errors.New("the file was rewritten while it was being read")

// diskFile can tell a file that was rewritten from one that was only added to.
// It keeps a hash of each read, and repeats the reads if the file's time has changed.
type diskFile struct {
	io.Closer
	file *os.File
	path string
	size int64

	mutex sync.Mutex
	// modified is the last time at which the file was known to be as it was read.
	modified time.Time
	reads    []read
	// lent says that another process has the path, and makes reads of its own.
	lent bool
}

type read struct {
	offset int64
	length int
	hash   uint64
}

func (f *diskFile) Size() int64 { return f.size }

func (f *diskFile) bytes() *source.Fixed { return source.ReaderAt(f.path, f.file, f.size) }

func (f *diskFile) ReadRange(ctx context.Context, dst []byte, offset int64) (int, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	n, err := f.bytes().ReadAt(dst, offset)
	done := read{offset, n, xxh3.Hash(dst[:n])}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.reads = append(f.reads, done)
	return n, err
}

func (f *diskFile) lend() (path string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.lent = true
	return f.path
}

// Check fails unless all that was read is still the start of the file.
func (f *diskFile) Check() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case info.Size() < f.size:
		return source.ErrShrank
	case info.ModTime().Equal(f.modified):
		return nil
	case f.lent && info.Size() == f.size:
		return ErrRewritten
	}
	var again []byte
	for _, before := range f.reads {
		again = slices.Grow(again[:0], before.length)[:before.length]
		if err := core.ReadFull(f.bytes(), again, before.offset); err != nil {
			return err
		}
		if xxh3.Hash(again) != before.hash {
			return ErrRewritten
		}
	}
	f.modified = info.ModTime()
	return nil
}
