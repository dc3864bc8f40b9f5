// Package store is the first step of every verb: it says where bytes are. It gives the
// disk, zip files and every [core.Store] one face, and makes their files into sources for formats.
package store

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/store/distant"
	"github.com/rugo/rugo/internal/store/shelf"
)

// ErrRemote is a URL whose scheme no store has.
var ErrRemote = distant.ErrRemote

// AtOnce is how many small requests are worth making side by side.
const AtOnce = distant.AtOnce

// Config says which stores there are beside the disk.
type Config = distant.Config

// Object is one version of an open file.
type Object = distant.Object

// Stores are all the places that one call reads and writes. The zero value is the plain disk.
// Its methods may be called concurrently.
type Stores struct {
	distant  *distant.Session
	archives *archives
	// shelf keeps copies of drafts.
	shelf *shelf.Shelf
	// ahead counts the bytes that all sources together have fetched ahead.
	ahead *atomic.Int64
}

// New returns the stores for one call, which sees each distant file and folder as it was at first sight.
func New(env core.Env, config Config) Stores {
	all := Stores{
		distant: distant.NewSession(config, shelf.New(env.TempDir, env.Pool.Memory()/16)),
		shelf:   shelf.New(env.TempDir, env.Pool.Memory()/32),
		ahead:   &atomic.Int64{},
	}
	all.archives = &archives{outer: all, env: env, byPath: map[string]*archive{}}
	return all
}

// place is the disk, the distant stores, or the inside of one zip file.
type place interface {
	Stat(ctx context.Context, path string) (fs.FileInfo, error)
	List(ctx context.Context, folder, prefix string) ([]fs.DirEntry, error)
	Open(ctx context.Context, path string) (Object, error)
}

func (all Stores) placeOf(ctx context.Context, path string) (place, error) {
	inside, err := all.archives.holding(ctx, path)
	switch {
	case err != nil:
		return nil, err
	case inside != nil:
		return inside, nil
	case IsLocal(path):
		return disk{}, nil
	case all.distant == nil:
		return nil, core.InFile(Shown(path), ErrRemote)
	}
	return all.distant, nil
}

// Admit returns the path by which a typed location is known from now on. It holds no credential
// and no query, and so may be shown anywhere. It must not itself be admitted.
func (all Stores) Admit(ctx context.Context, typed string) (path string, _ error) {
	switch {
	case lacksASlash(typed):
		return "", core.InFile(Shown(strings.Replace(typed, ":/", "://", 1)), errOneSlash)
	case IsLocal(typed):
		return typed, nil
	case all.distant == nil:
		return "", core.InFile(Shown(typed), ErrRemote)
	}
	return all.distant.Admit(ctx, typed, outermost)
}

// Stat describes a file or a folder, following links. A file that is not regular is a stream, and a zip file is a folder.
func (all Stores) Stat(ctx context.Context, path string) (fs.FileInfo, error) {
	where, err := all.placeOf(ctx, path)
	if err != nil {
		return nil, err
	}
	return where.Stat(ctx, path)
}

// isDistant is false in a zip file, whose folders take no request to list.
func (all Stores) isDistant(ctx context.Context, path string) bool {
	where, _ := all.placeOf(ctx, path) // Using the path reports that.
	return where == place(all.distant)
}

// IsFolder takes fewer requests than Stat. What cannot be looked at is no folder.
func (all Stores) IsFolder(ctx context.Context, path string) bool {
	if all.isDistant(ctx, path) {
		isFolder, _ := all.distant.IsFolder(ctx, path)
		return isFolder
	}
	info, err := all.Stat(ctx, path)
	return err == nil && info.IsDir()
}

// List returns what is directly in a folder, sorted by name. A zip file is listed as a file, so
// that a folder's rows are not read again from the archive that they were unpacked from.
func (all Stores) List(ctx context.Context, folder string) ([]fs.DirEntry, error) {
	return all.ListPrefix(ctx, folder, "")
}

// ListPrefix is List for the names that begin so.
func (all Stores) ListPrefix(ctx context.Context, folder, prefix string) ([]fs.DirEntry, error) {
	where, err := all.placeOf(ctx, folder)
	if err != nil {
		return nil, err
	}
	return where.List(ctx, folder, prefix)
}

func withPrefix(entries []fs.DirEntry, prefix string) []fs.DirEntry {
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !strings.HasPrefix(entry.Name(), prefix) })
}

// ListBelow lists every depth of a distant folder at once, so that List and Stat there take no request.
func (all Stores) ListBelow(ctx context.Context, folder, prefix string) error {
	if !all.isDistant(ctx, folder) {
		return nil
	}
	return all.distant.ListBelow(ctx, folder, prefix)
}

// Expect spares the request that would find a distant file's size. Another size is then an error.
func (all Stores) Expect(path string, size int64) {
	if !IsLocal(path) && all.distant != nil {
		all.distant.Expect(path, size)
	}
}

// Hold announces files that will be opened in about this order, and perhaps more than once.
// Distant ones are fetched ahead, and what is downloaded is kept until release is called.
func (all Stores) Hold(paths []string) (release func()) {
	if all.distant == nil {
		return func() {}
	}
	var urls []string
	for _, path := range paths {
		if !IsLocal(path) {
			urls = append(urls, all.archives.storedAs(path))
		}
	}
	releaseArchives, releaseFiles := all.archives.hold(), all.distant.Hold(slices.Compact(urls))
	return func() {
		releaseArchives()
		releaseFiles()
	}
}

// AreTogether reports whether two paths are in one bucket or one zip file, or both plainly on the disk.
func (all Stores) AreTogether(ctx context.Context, a, b string) bool {
	placeA, errA := all.placeOf(ctx, a)
	placeB, errB := all.placeOf(ctx, b)
	return errA == nil && errB == nil && placeA == placeB && bucketOf(a) == bucketOf(b)
}

// bucketOf is "" on the disk.
func bucketOf(path string) string {
	scheme, rest := distant.CutScheme(path)
	if scheme == "" {
		return ""
	}
	bucket, _, _ := strings.Cut(rest, "/")
	return strings.ToLower(scheme) + "://" + bucket
}

// AreSame reports whether two paths lead to one file or folder, which exists.
func (all Stores) AreSame(ctx context.Context, a, b string) bool {
	if !IsLocal(a) || !IsLocal(b) {
		return Absolute(a) == Absolute(b) && all.Exists(ctx, a)
	}
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && IsSame(infoA, infoB)
}

// SameAs returns a quick test of whether a listed file is the one at a path.
func (Stores) SameAs(path string) func(listed string, size int64) bool {
	if !IsLocal(path) {
		path = Absolute(path)
		return func(listed string, _ int64) bool { return !IsLocal(listed) && Absolute(listed) == path }
	}
	info, err := os.Stat(path)
	return func(listed string, size int64) bool {
		if err != nil || size != info.Size() {
			return false
		}
		other, err := os.Stat(listed)
		return err == nil && IsSame(info, other)
	}
}

// IsSame reports whether two descriptions are of one file. Only the disk has links, and
// so gives one file two paths.
func IsSame(a, b fs.FileInfo) bool { return os.SameFile(a, b) }
