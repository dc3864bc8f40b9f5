package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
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

	mutex      sync.Mutex
	changed    sync.Cond
	head       []byte
	rest       *os.File
	copied     int64
	wanted     int64
	interrupts int
	err        error // io.EOF once the stream has ended
}

// NewSpool starts copying r. Reads fail once ctx is done. The caller closes the
// Spool, and then r.
func NewSpool(ctx context.Context, name string, r io.Reader, tempDir string) *Spool {
	s := &Spool{name: name, tempDir: tempDir}
	s.changed.L = &s.mutex
	s.unwatch = context.AfterFunc(ctx, func() { s.end(ctx.Err()) })
	go func() { s.end(pipeline.Safely(func() error { return s.copy(r) })) }()
	return s
}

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
		if s.rest, err = TempFile(s.tempDir); err != nil {
			return err
		}
	}
	_, err = s.rest.Write(piece)
	return err
}

// await blocks until size bytes are copied or the stream ends. The mutex is held.
func (s *Spool) await(size int64) {
	if size > s.wanted {
		s.wanted = size
		s.changed.Broadcast()
	}
	for s.err == nil && s.copied < size && s.interrupts == 0 {
		s.changed.Wait()
	}
}

// Interrupt makes reads fail rather than wait for the stream, until resume is called.
func (s *Spool) Interrupt() (resume func()) {
	add := func(n int) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.interrupts += n
		s.changed.Broadcast()
	}
	add(1)
	return func() { add(-1) }
}

// ReadAt implements [core.Source].
func (s *Spool) ReadAt(dst []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, os.ErrInvalid
	}
	s.mutex.Lock()
	s.await(offset + int64(len(dst)))
	head, rest, available, endErr := s.head, s.rest, max(0, s.copied-offset), cmp.Or(s.err, context.Canceled)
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
func (s *Spool) Size() (int64, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.await(math.MaxInt64)
	if errors.Is(s.err, io.EOF) {
		return s.copied, nil
	}
	return 0, cmp.Or(s.err, context.Canceled)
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
