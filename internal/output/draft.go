package output

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/input"
)

// Draft is a file that is written aside, and takes its target's name on Commit.
// Where the system allows, it has no name until then, so that even a killed
// process leaves nothing behind.
type Draft struct {
	target Target
	file   *os.File
	hidden string // the draft's own name, if it has one
	// Disk space is reserved ahead of the size.
	size, reserved int64
}

// NewDraft starts a file for a target that is not a stream.
func (t Target) NewDraft() (*Draft, error) {
	d := &Draft{target: t}
	// Until it has the old file's permissions, a replacement is private.
	mode := fs.FileMode(0o666)
	if t.old != nil {
		mode = 0o600
	}
	var err error
	if d.file, err = createUnnamed(filepath.Dir(t.resolved), mode); err != nil {
		name := d.hiddenName()
		if d.file, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode); err != nil {
			return nil, d.named(err)
		}
		d.hidden = name
	}
	return d, nil
}

func (d *Draft) hiddenName() string {
	return filepath.Join(filepath.Dir(d.target.resolved), ".rugo-"+rand.Text()+".tmp")
}

func (d *Draft) named(err error) error { return input.PathError(d.target.Path, err) }

// Path is the name that the draft will take.
func (d *Draft) Path() string { return d.target.Path }

func (d *Draft) Write(content []byte) (int, error) {
	d.reserve(d.size + int64(len(content)))
	n, err := d.file.Write(content)
	d.size += int64(n)
	return n, d.named(err)
}

// reserve takes disk space in large steps, which spares a third of the time that
// writing takes. If there is none, it is left to the write to fail.
func (d *Draft) reserve(size int64) {
	const smallFile, largestStep = 1 << 20, 32 << 20
	if size > max(d.reserved, smallFile) {
		from := max(d.reserved, d.size)
		d.reserved = size + min(size, largestStep)
		reserveSpace(d.file, from, d.reserved-from)
	}
}

// trim gives back the space that was reserved and not used.
func (d *Draft) trim() error {
	if d.reserved <= d.size {
		return nil
	}
	d.reserved = 0
	return d.named(d.file.Truncate(d.size))
}

// Source reads back what has been written.
func (d *Draft) Source() core.Source { return source.ReaderAt(d.target.Path, d.file, d.size) }

// Park ends writing and gives up the descriptor, so that any number of drafts
// can wait for their Commit.
func (d *Draft) Park() error {
	if d.file == nil {
		return nil
	}
	if err := d.trim(); err != nil {
		return err
	}
	if old := d.target.old; old != nil {
		keepOwner(d.file, old)
		// Synced first, so that a crash cannot leave a hole where the old file was.
		if err := errors.Join(d.file.Chmod(old.Mode().Perm()), d.file.Sync()); err != nil {
			return d.named(err)
		}
	}
	if d.hidden == "" {
		name := d.hiddenName()
		if err := linkUnnamed(d.file, name); err != nil {
			return d.named(err)
		}
		d.hidden = name
	}
	return d.close()
}

func (d *Draft) close() error {
	file := d.file
	d.file = nil
	return d.named(file.Close())
}

// Commit gives the draft its target's name.
func (d *Draft) Commit() error {
	if err := d.trim(); err != nil {
		return err
	}
	if d.hidden == "" && d.target.old == nil {
		err := linkUnnamed(d.file, d.target.resolved)
		if err == nil {
			return d.close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return d.named(err)
		}
	}
	if err := d.Park(); err != nil {
		return err
	}
	// A file may have appeared since Resolve looked.
	if _, err := os.Lstat(d.target.resolved); err == nil && !d.target.overwrite {
		return d.named(ErrExists)
	}
	if err := os.Rename(d.hidden, d.target.resolved); err != nil {
		return d.named(err)
	}
	d.hidden = ""
	return nil
}

// Discard removes a draft that was not committed.
func (d *Draft) Discard() {
	if d.file != nil {
		_ = d.close()
	}
	if d.hidden != "" {
		os.Remove(d.hidden)
		d.hidden = ""
	}
}
