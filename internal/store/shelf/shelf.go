// Package shelf keeps bytes for later: the first in memory, and the rest in one private
// temporary file, however many items there are.
package shelf

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
)

// ErrNoRoom is wrapped by the error of a write.
var ErrNoRoom = errors.New("keeping a temporary copy")

// The file is handed out in slots of pageBytes, which are used again.
const pageBytes = 256 << 10

// Shelf may be used concurrently. It has a file only while an item has bytes there, and so needs no closing.
type Shelf struct {
	tempDir   string
	freeSpace func() int64

	mutex      sync.Mutex
	memoryLeft int64
	size       int64
	file       *os.File
	slots      int
	free       []int64
}

// New returns a shelf that takes about so many bytes of memory.
func New(tempDir string, memory int64) *Shelf {
	freeSpace := sync.OnceValue(func() int64 { return FreeSpace(cmp.Or(tempDir, os.TempDir())) })
	return &Shelf{tempDir: tempDir, freeSpace: freeSpace, memoryLeft: memory}
}

// HasSpare reports whether there is room for what need not be kept. That may take 4 GiB, or
// a quarter of the free space, which outputs may need too.
func (s *Shelf) HasSpare() bool {
	const mostBytes = 4 << 30
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.memoryLeft > 0 || s.size < min(mostBytes, s.freeSpace()/4)
}

// page is content in memory, or else a slot of the file.
type page struct {
	content []byte
	file    *os.File
	offset  int64
}

func (s *Shelf) newPage() (_ page, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.memoryLeft > 0 {
		return page{}, nil
	}
	if s.file == nil {
		if s.file, err = source.TempFile(s.tempDir); err != nil {
			return page{}, err
		}
	}
	if len(s.free) == 0 {
		s.free = append(s.free, int64(s.slots)*pageBytes)
		s.slots++
	}
	last := len(s.free) - 1
	offset := s.free[last]
	s.free = s.free[:last]
	return page{file: s.file, offset: offset}, nil
}

func (s *Shelf) count(p page, added int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.size += int64(added)
	if p.file == nil {
		s.memoryLeft -= int64(added)
	}
}

func (s *Shelf) takeBack(pages []page, size int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.size -= size
	for _, p := range pages {
		s.memoryLeft += int64(len(p.content))
		if p.file != nil {
			s.free = append(s.free, p.offset)
		}
	}
	if s.file != nil && len(s.free) == s.slots {
		s.file.Close()
		s.file, s.slots, s.free = nil, 0, nil
	}
}

// Item is a run of bytes on a shelf. It may be used concurrently.
type Item struct {
	shelf *Shelf

	mutex     sync.RWMutex
	pages     []page
	size      int64
	isDropped bool
}

// NewItem returns an empty item.
func (s *Shelf) NewItem() *Item { return &Item{shelf: s} }

// Size is how many bytes were written.
func (item *Item) Size() int64 {
	item.mutex.RLock()
	defer item.mutex.RUnlock()
	return item.size
}

// Write appends.
func (item *Item) Write(content []byte) (n int, _ error) {
	item.mutex.Lock()
	defer item.mutex.Unlock()
	if item.isDropped {
		return 0, os.ErrClosed
	}
	for n < len(content) {
		added, err := item.fillPage(content[n:])
		if err != nil {
			// The cause is not wrapped, lest a missing folder pass for a missing input.
			return n, fmt.Errorf("%w: %s", ErrNoRoom, err.Error())
		}
		n += added
	}
	return n, nil
}

func (item *Item) fillPage(content []byte) (int, error) {
	if item.size == int64(len(item.pages))*pageBytes {
		fresh, err := item.shelf.newPage()
		if err != nil {
			return 0, err
		}
		item.pages = append(item.pages, fresh)
	}
	last, used := &item.pages[len(item.pages)-1], item.size%pageBytes
	content = content[:min(int64(len(content)), pageBytes-used)]
	if last.file == nil {
		last.content = append(last.content, content...)
	} else if _, err := last.file.WriteAt(content, last.offset+used); err != nil {
		return 0, err
	}
	item.size += int64(len(content))
	item.shelf.count(*last, len(content))
	return len(content), nil
}

// ReadAt implements [io.ReaderAt].
func (item *Item) ReadAt(dst []byte, offset int64) (n int, _ error) {
	item.mutex.RLock()
	defer item.mutex.RUnlock()
	if item.isDropped {
		return 0, os.ErrClosed
	}
	for n < len(dst) {
		at := offset + int64(n)
		if at >= item.size {
			return n, io.EOF
		}
		p, within := item.pages[at/pageBytes], at%pageBytes
		piece := dst[n:][:min(int64(len(dst)-n), pageBytes-within, item.size-at)]
		if p.file == nil {
			copy(piece, p.content[within:])
		} else if err := core.ReadFull(p.file, piece, p.offset+within); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}

// Drop frees the item's room. A second call does nothing.
func (item *Item) Drop() {
	item.mutex.Lock()
	defer item.mutex.Unlock()
	item.shelf.takeBack(item.pages, item.size)
	item.pages, item.size = nil, 0
	item.isDropped = true
}
