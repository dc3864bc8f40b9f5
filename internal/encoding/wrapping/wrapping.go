// Package wrapping reads and writes the compression that is wrapped around a
// whole file, as in .csv.gz.
package wrapping

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"
	"github.com/ulikunitz/xz"

	"github.com/rugo/rugo/core"
)

// Wrapper is one kind of compression.
type Wrapper struct {
	Extension string
	// Ambiguous says that a file of another format may begin with the same magic.
	Ambiguous bool

	name, magic string
	// begins, if set, replaces the test for the magic.
	begins    func(head []byte) bool
	newReader func(*bufio.Reader) (io.Reader, error)
	newWriter func(w io.Writer, threads int) (io.WriteCloser, error)
}

const zstdMagic = "\x28\xb5\x2f\xfd"

var wrappers = []*Wrapper{
	{
		Extension: ".gz", name: "gzip", magic: "\x1f\x8b\x08", newReader: newGzipReader,
		newWriter: func(w io.Writer, threads int) (io.WriteCloser, error) {
			writer := pgzip.NewWriter(w)
			return writer, writer.SetConcurrency(1<<20, 2*threads)
		},
	},
	{
		Extension: ".zst", name: "zstd", magic: zstdMagic, Ambiguous: true, newReader: newZstdReader,
		begins: func(head []byte) bool {
			skippable := len(head) > 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18"
			return skippable || bytes.HasPrefix(head, []byte(zstdMagic))
		},
		// The concurrency is fixed because it may change the bytes.
		newWriter: func(w io.Writer, _ int) (io.WriteCloser, error) {
			return zstd.NewWriter(w, zstd.WithEncoderConcurrency(2), zstd.WithZeroFrames(true))
		},
	},
	{
		Extension: ".bz2", name: "bzip2", magic: "BZh",
		begins: func(head []byte) bool {
			return len(head) >= 10 && string(head[:3]) == "BZh" && (string(head[4:10]) == "1AY&SY" || head[4] == 0x17)
		},
		newReader: func(r *bufio.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	},
	{
		Extension: ".xz", name: "xz", magic: "\xfd7zXZ\x00",
		newReader: func(r *bufio.Reader) (io.Reader, error) { return newXZReader(r) },
		newWriter: func(w io.Writer, _ int) (io.WriteCloser, error) { return xz.NewWriter(w) },
	},
}

// Of returns the wrapper that a file begins with, or nil. Its name may claim one
// that it lacks, as browsers leave it, but not so as to pass a stump for an empty table.
func Of(name string, head []byte) (*Wrapper, error) {
	for _, wrapper := range wrappers {
		if wrapper.begins == nil && bytes.HasPrefix(head, []byte(wrapper.magic)) || wrapper.begins != nil && wrapper.begins(head) {
			return wrapper, nil
		}
	}
	_, named := Cut(name)
	if named == nil {
		return nil, nil
	}
	const shortestText = len("a\n1\n")
	content := bytes.TrimRight(head, "\x00")
	startsAlike := len(content) < 10 && bytes.HasPrefix(content, []byte(named.magic[:2]))
	if len(content) < shortestText || startsAlike {
		return nil, fmt.Errorf("named as %s data, but empty or cut short at its start, as after a failed download", named.name)
	}
	return nil, nil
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

// CheckWritable fails for a wrapper that is only read.
func (w *Wrapper) CheckWritable() error {
	if w.newWriter == nil {
		return core.Unsupported("%s is read but not written; use .gz, .zst or .xz", w.name)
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
