package wrapping

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/rugo/rugo/core"
)

// NewReader decompresses r, every member of it.
func (w *Wrapper) NewReader(r io.Reader) io.Reader {
	return &reader{wrapper: w, stored: watchedReader{Reader: r}}
}

type reader struct {
	wrapper *Wrapper
	stored  watchedReader
	plain   io.Reader
}

// watchedReader keeps a failure to read, which is no fault in the data.
type watchedReader struct {
	io.Reader
	failure error
}

func (w *watchedReader) Read(dst []byte) (int, error) {
	n, err := w.Reader.Read(dst)
	if err != nil && err != io.EOF {
		w.failure = err
	}
	return n, err
}

func (r *reader) Read(dst []byte) (n int, err error) {
	if r.plain == nil {
		r.plain, err = r.wrapper.newReader(bufio.NewReaderSize(&r.stored, 256<<10))
	}
	if err == nil {
		n, err = r.plain.Read(dst)
	}
	if err == nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short
		return n, err
	}
	return n, r.cause(err)
}

func (r *reader) cause(err error) error {
	name := r.wrapper.name
	switch {
	case r.stored.failure != nil:
		return r.stored.failure
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("a zstd window of over 2 GiB is %w", core.ErrLimit)
	case errors.Is(err, zstd.ErrUnknownDictionary):
		return core.Unsupported("the data needs a zstd dictionary; unpack it with zstd -D first")
	case errors.Is(err, errTrailer), errors.Is(err, zstd.ErrMagicMismatch), errors.Is(err, bzip2.StructuralError("bad magic value in continuation file")):
		return fmt.Errorf("the %s data is followed by bytes that are not %[1]s, such as padding or another file", name)
	case strings.Contains(err.Error(), "filter"):
		return core.Unsupported("the %s data has a filter other than LZMA2, or is damaged; unpack it first", name)
	}
	return fmt.Errorf("damaged %s data: %w", name, err)
}

// newZstdReader takes the largest window that the zstd command makes. With a
// concurrency of one, the decoder has no goroutine to stop.
func newZstdReader(r *bufio.Reader) (io.Reader, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(1<<31))
}

// newXZReader pads the data with zeros, as the format allows. Without them, the
// library takes data that is cut off between blocks, or in a block's header, for whole.
func newXZReader(r io.Reader) (io.Reader, error) {
	const longestHeader = 1024
	return xz.NewReader(io.MultiReader(r, bytes.NewReader(make([]byte, longestHeader))))
}

var errTrailer = errors.New("bytes after the last member")

// gzipMembers passes over the zeros with which tapes and block devices pad a member.
type gzipMembers struct {
	stored *bufio.Reader
	member *gzip.Reader
}

func newGzipReader(r *bufio.Reader) (io.Reader, error) {
	member, err := gzip.NewReader(r)
	if err != nil {
		return nil, err
	}
	member.Multistream(false)
	return gzipMembers{r, member}, nil
}

func (g gzipMembers) Read(dst []byte) (int, error) {
	n, err := g.member.Read(dst)
	if err != io.EOF { //nolint:errorlint // only this very error ends a member
		return n, err
	}
	if n > 0 {
		return n, nil // The next member may be slow to come.
	}
	for {
		next, err := g.stored.Peek(1)
		if err != nil {
			return n, err
		}
		if next[0] != 0 {
			break
		}
		_, _ = g.stored.Discard(1) // It is buffered.
	}
	if err = g.member.Reset(g.stored); errors.Is(err, gzip.ErrHeader) {
		return n, errTrailer
	}
	g.member.Multistream(false)
	return n, err
}
