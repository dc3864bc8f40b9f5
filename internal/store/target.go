package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/store/shelf"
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

	// A distant store can neither show a draft nor keep one waiting, so that either takes a
	// copy on this machine. IsReadBack and IsOneOfSet say that they will be needed.
	IsReadBack, IsOneOfSet bool

	stores    Stores
	old       fs.FileInfo
	overwrite bool
	// mayReplace says that removing the new file would not bring back what was there.
	mayReplace bool
}

// CheckWritable refuses a typed path that no output can have.
func (all Stores) CheckWritable(ctx context.Context, path string) error {
	if err := all.checkStore(ctx, path); err != nil {
		return err
	}
	return all.archives.refuse(ctx, Dir(path))
}

// CheckFolder refuses a typed path that no output can be below.
func (all Stores) CheckFolder(ctx context.Context, dir string) error {
	if err := all.checkStore(ctx, dir); err != nil {
		return err
	}
	return all.archives.refuse(ctx, dir)
}

func (all Stores) checkStore(ctx context.Context, path string) error {
	if _, err := all.Admit(ctx, path); err != nil || IsLocal(path) {
		return err
	}
	store, err := all.distant.StoreOf(ctx, path)
	switch {
	case err != nil:
		return err
	case store.Describe().ReadOnly:
		return core.InFile(Shown(path), core.Unsupported("such URLs are read but not written; write a file, and upload it"))
	case Shown(path) != path:
		return core.InFile(Shown(path), core.Unsupported("the URL of an output takes no user and no query"))
	}
	return nil
}

// glance describes what is where an output is to be. A zip file is then a file.
func (all Stores) glance(ctx context.Context, path string) (fs.FileInfo, error) {
	switch {
	case IsLocal(path):
		return os.Stat(path)
	case all.distant == nil:
		return nil, ErrRemote
	}
	return all.distant.Glance(ctx, path)
}

// Exists reports whether anything is where an output is to be.
func (all Stores) Exists(ctx context.Context, path string) bool {
	_, err := all.glance(ctx, path)
	return err == nil
}

// Target refuses a file that exists, unless overwrite is set. A typed path has passed CheckWritable.
func (all Stores) Target(ctx context.Context, path string, overwrite bool) (t Target, err error) {
	t = Target{Path: path, stores: all, overwrite: overwrite}
	if !IsLocal(path) && all.distant == nil {
		return t, core.InFile(Shown(path), ErrRemote)
	}
	if !IsLocal(path) && Join(path) != path {
		return t, core.InFile(path, errors.New("is no plain name for a file; it ends in a slash, or has an empty part, . or .. in it"))
	}
	t.old, err = all.glance(ctx, path)
	// Some credentials may only write. The store itself then sees that nothing is replaced.
	isHidden := !IsLocal(path) && errors.Is(err, fs.ErrPermission)
	if err != nil && !isHidden && !errors.Is(err, fs.ErrNotExist) {
		return t, PathError(path, err)
	}
	if t.old != nil && IsZip(path) {
		if err := all.archives.refuse(ctx, path); err != nil {
			return t, err
		}
	}
	t.mayReplace = t.old != nil || isHidden && overwrite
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

// draft is a file that is being written. Nothing is under its name until Commit.
type draft interface {
	core.Draft
	// Finish ends the writing.
	Finish(ctx context.Context) error
	// ReadBack opens what was written, between Finish and Commit.
	ReadBack(ctx context.Context) (Object, error)
}

// Draft is a file that is being written, and whose errors name its target.
type Draft struct {
	draft
	Target
}

// Create starts the file.
func (t Target) Create(ctx context.Context) (_ *Draft, err error) {
	d := &Draft{Target: t}
	if IsLocal(t.Path) {
		d.draft, err = disk{}.Create(ctx, t.Path, t.overwrite)
	} else {
		d.draft, err = t.newUpload(ctx)
	}
	if err != nil {
		return nil, t.named(err)
	}
	return d, nil
}

// Writer is where the bytes go. It is a file, if the target is a terminal.
func (d *Draft) Writer() io.Writer { return d.draft }

// HasRoomForAnother reports whether the draft, which has so many bytes, is on a disk that can well hold them again.
func (d *Draft) HasRoomForAnother(size int64) bool {
	own, isOnDisk := d.draft.(*diskDraft)
	return isOnDisk && shelf.FreeSpace(filepath.Dir(own.path))/2 > size
}

// Interrupt makes a write that waits for a distant store fail, and the draft with it.
func (d *Draft) Interrupt() {
	if sending, ok := d.draft.(*upload); ok {
		sending.cancel()
	}
}

func (d *Draft) takeBack(ctx context.Context) error {
	if IsLocal(d.Path) {
		return disk{}.Remove(ctx, d.Path)
	}
	return d.stores.distant.Remove(ctx, d.Path)
}

func (t Target) named(err error) error {
	if errors.Is(err, fs.ErrExist) {
		err = ErrExists
	}
	return PathError(t.Path, err)
}

// Finish ends the writing.
func (d *Draft) Finish(ctx context.Context) error { return d.named(d.draft.Finish(ctx)) }

// Commit gives the file its name.
func (d *Draft) Commit(ctx context.Context) error { return d.named(d.draft.Commit(ctx)) }
