// Package output writes files so that each appears under its name only when whole.
package output

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/input"
)

// ErrExists is an output that is there already. It is also [fs.ErrExist].
var ErrExists error = existsError{}

type existsError struct{}

func (existsError) Error() string { return "already exists; use --overwrite to replace it" }
func (existsError) Unwrap() error { return fs.ErrExist }

// Target is where a path leads, and what is there now.
type Target struct {
	// Path is the user's spelling, for messages.
	Path string

	resolved  string
	old       fs.FileInfo
	overwrite bool
	stream    bool
}

// Resolve follows links, and refuses a file that exists unless overwrite is set.
func Resolve(path string, overwrite bool) (Target, error) {
	if err := input.CheckLocal(path); err != nil {
		return Target{}, err
	}
	t := Target{Path: path, overwrite: overwrite}
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return t, input.PathError(path, err)
	}
	t.old = old
	t.resolved, t.stream = followLinks(path)
	switch {
	case old == nil:
	case old.IsDir():
		return t, &core.DataError{Path: path, Err: errors.New("is a folder; name a file in it")}
	case !old.Mode().IsRegular():
		t.stream = true
	case !t.stream && !overwrite:
		return t, &core.DataError{Path: path, Err: ErrExists}
	}
	return t, nil
}

// followLinks returns where a chain of links ends, even if nothing is there yet.
// A chain through a descriptor's name, as from /dev/stdout, leads to a stream.
func followLinks(path string) (end string, stream bool) {
	for range 255 {
		parent, name := filepath.Split(path)
		if dir, err := filepath.EvalSymlinks(parent + "."); err == nil {
			path = filepath.Join(dir, name)
		}
		if strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/") {
			return path, true
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(next) {
			next = filepath.Dir(path) + string(filepath.Separator) + next
		}
		path = next
	}
	return path, false
}

// IsStream reports whether the target is a FIFO, a device or a descriptor. What
// is written there cannot be taken back.
func (t Target) IsStream() bool { return t.stream }

// Is reports whether the target is now this open file. Windows gives devices and pipes
// no identity, so that NUL would pass for any of them.
func (t Target) Is(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || t.old == nil || runtime.GOOS == "windows" && !info.Mode().IsRegular() {
		return false
	}
	return os.SameFile(t.old, info)
}

// OpenStream opens a target that is a stream.
func (t Target) OpenStream(ctx context.Context) (io.WriteCloser, error) {
	return input.OpenFile(ctx, t.Path, os.O_WRONLY|os.O_APPEND)
}
