package input

import (
	"errors"
	"io/fs"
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

// steadyFile can tell a file that was rewritten from one that was only added to.
// It keeps a hash of each read, and repeats the reads if the file's time has changed.
type steadyFile struct {
	core.Source
	file *os.File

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

func newSteadyFile(src core.Source, file *os.File, info fs.FileInfo) *steadyFile {
	return &steadyFile{Source: src, file: file, modified: info.ModTime()}
}

func (s *steadyFile) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := s.Source.ReadAt(dst, offset)
	done := read{offset, n, xxh3.Hash(dst[:n])}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reads = append(s.reads, done)
	return n, err
}

func (s *steadyFile) Path() string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.lent = true
	return s.Source.Path()
}

// check fails unless all that was read is still the start of the file.
func (s *steadyFile) check() error {
	info, err := s.file.Stat()
	if err != nil {
		return PathError(s.Name(), err)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case info.Size() < s.KnownSize():
		return source.ErrShrank
	case info.ModTime().Equal(s.modified):
		return nil
	case s.lent && info.Size() == s.KnownSize():
		return ErrRewritten
	}
	var again []byte
	for _, before := range s.reads {
		again = slices.Grow(again[:0], before.length)[:before.length]
		if err := core.ReadFull(s.Source, again, before.offset); err != nil {
			return err
		}
		if xxh3.Hash(again) != before.hash {
			return ErrRewritten
		}
	}
	s.modified = info.ModTime()
	return nil
}
