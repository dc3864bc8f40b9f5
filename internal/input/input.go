// Package input turns a path or a stream into a source and its format,
// decompressing on the way.
package input

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/wrapping"
)

// ErrRemote is a path that names no local file.
var ErrRemote = errors.New("only local files are read and written; copy it here first, or use a pipe")

// CheckLocal refuses a URL such as s3://bucket/key.
func CheckLocal(path string) error {
	scheme, _, found := strings.Cut(path, "://")
	if found && len(scheme) > 1 && !strings.ContainsAny(scheme, `/\`) {
		return &core.DataError{Path: path, Err: ErrRemote}
	}
	return nil
}

// Opener opens inputs.
type Opener struct {
	Formats *core.Registry
	// Format, if set, is used in place of detection.
	Format  core.Format
	TempDir string
	// Watch, if set, wraps each source as it is stored, before decompression.
	Watch func(core.Source) core.Source
}

// Input is an open source and its format.
type Input struct {
	Source core.Source
	Format core.Format
	// Stored is the source before decompression.
	Stored core.Source

	closers []io.Closer
	// waitsFor is the spool that Source reads, if any.
	waitsFor *source.Spool
	// steady is nil unless a file is read in place.
	steady *steadyFile
}

// Check fails if what has been read may be a mix of a file's old and new bytes.
func (in *Input) Check() error {
	if in.steady == nil {
		return nil
	}
	return in.steady.check()
}

// Interrupt makes reads fail rather than wait for a stream, until resume is called.
func (in *Input) Interrupt() (resume func()) {
	if in.waitsFor == nil {
		return func() {}
	}
	return in.waitsFor.Interrupt()
}

// Close closes what the Opener opened.
func (in *Input) Close() (err error) {
	for _, closer := range slices.Backward(in.closers) {
		err = errors.Join(err, closer.Close())
	}
	in.closers = nil
	return err
}

// Path opens a file, a FIFO or a device.
func (o Opener) Path(ctx context.Context, path string) (*Input, error) {
	file, err := OpenFile(ctx, path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return o.stream(ctx, &Input{closers: []io.Closer{file}}, path, path, file)
}

// Stream opens what is left of r, which the caller closes after the Input.
func (o Opener) Stream(ctx context.Context, name string, r io.Reader) (*Input, error) {
	return o.stream(ctx, &Input{}, name, "", r)
}

// Source opens src, which the caller closes after the Input.
func (o Opener) Source(ctx context.Context, src core.Source) (*Input, error) {
	return o.recognise(ctx, &Input{Source: src})
}

func (o Opener) stream(ctx context.Context, in *Input, name, path string, r io.Reader) (*Input, error) {
	file, info := wholeFile(r)
	if file == nil {
		in.spool(ctx, name, r, o.TempDir)
		return o.recognise(ctx, in)
	}
	fixed := source.ReaderAt(name, file, info.Size())
	if path != "" {
		fixed = source.File(path, file, info.Size())
	}
	in.steady = newSteadyFile(fixed, file, info)
	in.Source = in.steady
	return o.recognise(ctx, in)
}

// wholeFile returns r if it can be read in place. Files under /proc claim to be
// empty, so an empty file is read as a stream.
func wholeFile(r io.Reader) (*os.File, fs.FileInfo) {
	file, ok := r.(*os.File)
	if !ok {
		return nil, nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, nil
	}
	if at, err := file.Seek(0, io.SeekCurrent); err != nil || at != 0 {
		return nil, nil
	}
	return file, info
}

func (in *Input) spool(ctx context.Context, name string, r io.Reader, tempDir string) {
	spool := source.NewSpool(ctx, name, r, tempDir)
	in.Source, in.waitsFor, in.closers = spool, spool, append(in.closers, spool)
}

func (o Opener) recognise(ctx context.Context, in *Input) (*Input, error) {
	if o.Watch != nil {
		in.Source = o.Watch(in.Source)
	}
	in.Stored = in.Source
	sniff, err := o.unwrap(ctx, in)
	if in.Format = o.Format; err == nil && in.Format == nil {
		name, _ := wrapping.Cut(in.Source.Name())
		in.Format, err = o.Formats.Detect(ctx, sniff, filepath.Ext(name))
	}
	if err != nil {
		return nil, errors.Join(core.InFile(in.Source.Name(), err), in.Close())
	}
	return in, nil
}

// unwrap makes in.Source the decompressed bytes, and sniffs them.
func (o Opener) unwrap(ctx context.Context, in *Input) (core.Sniff, error) {
	sniff, err := core.SniffHead(in.Source)
	if err != nil {
		return sniff, err
	}
	wrapper, err := wrapping.Of(in.Source.Name(), sniff.Head)
	if err != nil {
		return sniff, err
	}
	if wrapper == nil || wrapper.Ambiguous {
		if err := sniff.ReadTail(in.Source); err != nil || wrapper == nil || o.Formats.ByMagic(sniff) != nil {
			return sniff, err
		}
		// A Mosaic file that has lost its footer is not compressed text.
		if named, _ := o.Formats.WithExtension(ctx, ownExtension(in.Source.Name())); named != nil && !named.Describe().IsText() {
			return sniff, nil
		}
	}
	in.spool(ctx, in.Source.Name(), wrapper.NewReader(source.Stream(in.Source)), o.TempDir)
	if sniff, err = core.SniffHead(in.Source); err != nil {
		return sniff, err
	}
	return sniff, sniff.ReadTail(in.Source)
}

// ownExtension is "" for the name of a compressed file.
func ownExtension(name string) string {
	if _, wrapper := wrapping.Cut(name); wrapper != nil {
		return ""
	}
	return filepath.Ext(name)
}

// OpenFile is os.OpenFile for an existing file. It gives up when ctx is done,
// since opening a FIFO waits for its other end.
func OpenFile(ctx context.Context, path string, flag int) (*os.File, error) {
	type opened struct {
		file *os.File
		err  error
	}
	result := make(chan opened)
	go func() {
		file, err := os.OpenFile(path, flag, 0)
		select {
		case result <- opened{file, err}:
		case <-ctx.Done():
			file.Close()
		}
	}()
	select {
	case r := <-result:
		return r.file, PathError(path, r.err)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// PathError rewords an error of package os to name the user's path, and no
// system call or temporary file.
func PathError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return core.InFile(path, err)
}
