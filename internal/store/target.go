package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"

	"github.com/rugo/rugo/core"
)

// ErrExists is an output that is there already. It is also [fs.ErrExist].
var ErrExists error = existsError{core.Advise("already exists; use %s to replace it", core.Flag("overwrite"))}

type existsError struct{ error }

func (e existsError) Unwrap() []error { return []error{e.error, fs.ErrExist} }

// Target is where a file is to be written, and what is there now.
type Target struct {
	// Path is the user's spelling.
	Path string
	// IsStream says that it is a FIFO, a device or a descriptor. What is written
	// there cannot be taken back.
	IsStream bool

	store     core.Store
	old       fs.FileInfo
	overwrite bool
}

// Target refuses a file that exists, unless overwrite is set.
func (all Stores) Target(ctx context.Context, path string, overwrite bool) (t Target, err error) {
	t = Target{Path: path, overwrite: overwrite}
	if t.store, err = all.For(path); err != nil {
		return t, err
	}
	if t.old, err = t.store.Stat(ctx, path); errors.Is(err, fs.ErrNotExist) {
		t.old = nil
	} else if err != nil {
		return t, PathError(path, err)
	}
	if IsLocal(path) {
		_, t.IsStream = followLinks(path)
	}
	switch {
	case t.old == nil:
	case t.old.IsDir():
		return t, &core.DataError{Path: path, Err: errors.New("is a folder; name a file in it")}
	case !t.old.Mode().IsRegular():
		t.IsStream = true
	case !t.IsStream && !overwrite:
		return t, &core.DataError{Path: path, Err: ErrExists}
	}
	return t, nil
}

// Is reports whether the target is now this open file. Windows gives devices and pipes
// no identity, so that NUL would pass for any of them.
func (t Target) Is(w io.Writer) bool {
	file, isFile := w.(*os.File)
	if !isFile || t.old == nil {
		return false
	}
	info, err := file.Stat()
	if err != nil {
		return false
	}
	hasIdentity := runtime.GOOS != "windows" || info.Mode().IsRegular()
	return hasIdentity && os.SameFile(t.old, info)
}

// Draft is a store's draft, whose errors name its target.
type Draft struct {
	core.Draft
	Target
}

// Create starts the file.
func (t Target) Create(ctx context.Context) (*Draft, error) {
	draft, err := t.store.Create(ctx, t.Path, t.overwrite)
	if err != nil {
		return nil, t.named(err)
	}
	return &Draft{Draft: draft, Target: t}, nil
}

func (t Target) named(err error) error {
	if errors.Is(err, fs.ErrExist) {
		err = ErrExists
	}
	return PathError(t.Path, err)
}

// Finish implements [core.Draft].
func (d *Draft) Finish(ctx context.Context) error { return d.named(d.Draft.Finish(ctx)) }

// Commit implements [core.Draft].
func (d *Draft) Commit(ctx context.Context) error { return d.named(d.Draft.Commit(ctx)) }
