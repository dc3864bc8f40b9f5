// Package wrapping reads and writes the compression that is wrapped around a
// whole file, as in .csv.gz.
package wrapping

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"

	"github.com/rugo/rugo/core"
)

// Wrapper is one kind of compression.
type Wrapper struct {
	Extension string
	// Ambiguous says that a file of another format may begin with the same magic.
	Ambiguous bool

	name      string
	begins    func(head []byte) bool
	newReader func(io.Reader) (io.Reader, error)
	newWriter func(w io.Writer, threads int) (io.WriteCloser, error)
}

var wrappers = []*Wrapper{
	{
		Extension: ".gz", name: "gzip",
		begins:    func(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b\x08")) },
		newReader: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		newWriter: func(w io.Writer, threads int) (io.WriteCloser, error) {
			writer := pgzip.NewWriter(w)
			return writer, writer.SetConcurrency(1<<20, 2*threads)
		},
	},
	{
		Extension: ".zst", name: "zstd", Ambiguous: true,
		begins: func(head []byte) bool {
			skippable := len(head) > 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
			return skippable || bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd"))
		},
		// With a concurrency of one, the decoder has no goroutine to stop.
		newReader: func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
		// The concurrency is fixed because it may change the bytes.
		newWriter: func(w io.Writer, _ int) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(2), zstd.WithZeroFrames(true))
		},
	},
	{
		Extension: ".bz2", name: "bzip2",
		begins: func(head []byte) bool {
			return len(head) >= 10 && string(head[:3]) == "BZh" && (string(head[4:10]) == "1AY&SY" || head[4] == 0x17)
		},
		newReader: func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	},
}

// ByMagic returns the wrapper that a file begins with, or nil.
func ByMagic(head []byte) *Wrapper {
	for _, wrapper := range wrappers {
		if wrapper.begins(head) {
			return wrapper
		}
	}
	return nil
}

// Cut returns a path without its wrapper's extension, and the wrapper or nil.
func Cut(path string) (string, *Wrapper) {
	extension := filepath.Ext(path)
	for _, wrapper := range wrappers {
		if strings.EqualFold(extension, wrapper.Extension) {
			return strings.TrimSuffix(path, extension), wrapper
		}
	}
	return path, nil
}

// NewReader decompresses r, every member of it.
func (w *Wrapper) NewReader(r io.Reader) io.Reader {
	return &reader{wrapper: w, stored: bufio.NewReaderSize(r, 256<<10)}
}

type reader struct {
	wrapper       *Wrapper
	stored, plain io.Reader
}

func (r *reader) Read(dst []byte) (n int, err error) {
	if r.plain == nil {
		r.plain, err = r.wrapper.newReader(r.stored)
	}
	if err == nil {
		n, err = r.plain.Read(dst)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("damaged %s data: %w", r.wrapper.name, err)
	}
	return n, err
}

// CheckWritable fails for a wrapper that is only read.
func (w *Wrapper) CheckWritable() error {
	if w.newWriter == nil {
		return core.Unsupported("%s is read but not written; use .gz or .zst", w.name)
	}
	return nil
}

// NewWriter compresses into sink. Close completes the data.
func (w *Wrapper) NewWriter(sink io.Writer, threads int) (io.WriteCloser, error) {
	if err := w.CheckWritable(); err != nil {
		return nil, err
	}
	return w.newWriter(sink, threads)
}
