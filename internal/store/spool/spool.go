// Package spool makes a stream readable at any offset, and more than once.
package spool

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
)

const (
	// spoolHead bytes stay in memory, so that a small stream needs no file.
	spoolHead = 1 << 20
	// spoolAhead is how far copying runs ahead of reading: enough to keep a
	// decompressor busy, and little to waste on a reader that wants only the head.
	spoolAhead = 8 << 20
)

// Spool is a source that copies a stream, as far as it is read, to a private
// temporary file.
type Spool struct {
	name    string
	tempDir string
	unwatch func() bool

	mutex   sync.Mutex
	changed sync.Cond
	head    []byte
	rest    *os.File
	copied  int64
	wanted  int64
	err     error // io.EOF once the stream has ended
}

// New starts copying r. Reads fail once ctx is done. The caller closes the
// Spool, and then r.
func New(ctx context.Context, name string, r io.Reader, tempDir string) *Spool {
	s := &Spool{name: name, tempDir: tempDir}
	s.changed.L = &s.mutex
	s.unwatch = context.AfterFunc(ctx, func() { s.end(ctx.Err()) })
	go func() { s.end(pipeline.Safely(func() error { return s.copy(r) })) }()
	return s
}

// end wakes every reader. A nil err leaves the stream running.
func (s *Spool) end(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err == nil {
		s.err = err
	}
	s.changed.Broadcast()
}

func (s *Spool) copy(r io.Reader) error {
	buffer := make([]byte, 256<<10)
	for {
		n, readErr := r.Read(buffer)
		if err := s.store(buffer[:n]); err != nil {
			return err
		}
		if readErr != nil {
			return readErr
		}
		s.pause()
	}
}

// pause waits while copying is far enough ahead.
func (s *Spool) pause() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.err == nil && s.copied-spoolAhead >= s.wanted {
		s.changed.Wait()
	}
}

func (s *Spool) store(piece []byte) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err != nil {
		return s.err
	}
	inHead := min(len(piece), spoolHead-len(s.head))
	s.head = append(s.head, piece[:inHead]...)
	if err := s.spill(piece[inHead:]); err != nil {
		return fmt.Errorf("keeping a temporary copy: %w", err)
	}
	s.copied += int64(len(piece))
	s.changed.Broadcast()
	return nil
}

func (s *Spool) spill(piece []byte) (err error) {
	if len(piece) == 0 {
		return nil
	}
	if s.rest == nil {
		if s.rest, err = source.TempFile(s.tempDir); err != nil {
			return err
		}
	}
	_, err = s.rest.Write(piece)
	return err
}

// await blocks until size bytes are copied, the stream ends or ctx is done. It returns
// why there are no more. The mutex is held.
func (s *Spool) await(ctx context.Context, size int64) error {
	if size > s.wanted {
		s.wanted = size
		s.changed.Broadcast()
	}
	defer context.AfterFunc(ctx, func() { s.end(nil) })()
	for s.err == nil && s.copied < size && ctx.Err() == nil {
		s.changed.Wait()
	}
	return cmp.Or(s.err, ctx.Err())
}

// Copied is how many bytes can be read without waiting.
func (s *Spool) Copied() int64 {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.copied
}

// ReadAt implements [core.Source].
func (s *Spool) ReadAt(dst []byte, offset int64) (int, error) {
	return s.ReadRange(context.Background(), dst, offset)
}

// ReadRange is ReadAt, but waits no longer than ctx lasts.
func (s *Spool) ReadRange(ctx context.Context, dst []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, os.ErrInvalid
	}
	s.mutex.Lock()
	endErr := s.await(ctx, offset+int64(len(dst)))
	head, rest := s.head, s.rest
	available := max(0, s.copied-offset)
	s.mutex.Unlock()

	if available >= int64(len(dst)) {
		endErr = nil
	} else {
		dst = dst[:available]
	}
	n := copy(dst, head[min(offset, int64(len(head))):])
	if n < len(dst) {
		if err := core.ReadFull(rest, dst[n:], offset+int64(n)-spoolHead); err != nil {
			return n, err
		}
	}
	return len(dst), endErr
}

// Size implements [core.Source].
func (s *Spool) Size() (int64, error) { return s.End(context.Background()) }

// End is Size, but waits no longer than ctx lasts.
func (s *Spool) End(ctx context.Context) (int64, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if err := s.await(ctx, math.MaxInt64); err != io.EOF { //nolint:errorlint // a wrapped EOF is a stream cut short
		return 0, err
	}
	return s.copied, nil
}

// KnownSize implements [core.Source].
func (*Spool) KnownSize() int64 { return core.Unknown }

// Name implements [core.Source].
func (s *Spool) Name() string { return s.name }

// Path implements [core.Source].
func (*Spool) Path() string { return "" }

// Close drops the copy. It does not wait for a read of the stream that is blocked.
func (s *Spool) Close() error {
	s.unwatch()
	s.end(os.ErrClosed)
	if s.rest == nil {
		return nil
	}
	return s.rest.Close()
}
