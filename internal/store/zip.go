package store

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/encoding/wrapping"
	"github.com/rugo/rugo/internal/store/distant"
	"github.com/rugo/rugo/internal/store/zipped"
)

// zipEnds returns the lengths of those starts of a path that are named as zip files.
func zipEnds(location string) (ends []int) {
	const extension = ".zip"
	slashed := filepath.ToSlash(location) + "/"
	for end := len(bucketOf(location)) + len(extension) + 1; end < len(slashed); end++ {
		if slashed[end] == '/' && strings.EqualFold(slashed[end-len(extension):end], extension) {
			ends = append(ends, end)
		}
	}
	return ends
}

// IsZip reports whether a name, or a pattern for names, is that of a zip file.
func IsZip(name string) bool { return strings.EqualFold(path.Ext(name), ".zip") }

// CheckZip fails for a zip file whose directory cannot be read.
func (all Stores) CheckZip(ctx context.Context, location string) error {
	a, err := all.archives.holding(ctx, location)
	if err != nil || a == nil {
		return err
	}
	return PathError(a.path, a.damage)
}

// outermost is the file that a path seems to lead into, or else the path.
func outermost(location string) string {
	if ends := zipEnds(location); ends != nil {
		return location[:ends[0]]
	}
	return location
}

// archives are the zip files that a call has looked at. A nil one opens none.
type archives struct {
	// outer has the zip files themselves, so that one inside another is not entered.
	outer Stores
	env   core.Env

	mutex  sync.Mutex
	byPath map[string]*archive
	holds  int
}

// holding returns the zip file that a path is or leads into, or nil.
func (all *archives) holding(ctx context.Context, location string) (*archive, error) {
	if all == nil {
		return nil, nil
	}
	for _, end := range zipEnds(location) {
		a := all.at(location[:end])
		isArchive, err := a.load(ctx)
		if err == nil && isArchive && a.nameOf(location) != "" {
			err = a.damage
		}
		if err != nil || isArchive {
			return a, PathError(a.path, err)
		}
	}
	return nil, nil
}

func (all *archives) at(location string) *archive {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	key := Join(location)
	if all.byPath[key] == nil {
		all.byPath[key] = &archive{all: all, path: location}
	}
	return all.byPath[key]
}

// storedAs is the file that has a path's bytes, as far as is known.
func (all *archives) storedAs(location string) string {
	for _, end := range zipEnds(location) {
		if a := all.at(location[:end]); a.directory.Load() != nil {
			return a.path
		}
	}
	return location
}

// refuse fails for a folder that is a zip file, or lies in one.
func (all *archives) refuse(ctx context.Context, folder string) error {
	inside, err := all.holding(ctx, folder)
	if inside != nil && err == nil {
		return core.InFile(inside.path, core.Unsupported("a zip file is read as a folder, but nothing is written into it"))
	}
	return err
}

// hold keeps what has been downloaded of the archives, until the last hold is released.
func (all *archives) hold() (release func()) {
	all.mutex.Lock()
	defer all.mutex.Unlock()
	all.holds++
	return sync.OnceFunc(func() {
		all.mutex.Lock()
		defer all.mutex.Unlock()
		if all.holds--; all.holds == 0 {
			for _, a := range all.byPath {
				a.dropCopy()
			}
		}
	})
}

// archive is a zip file as a place. Its directory is read once, and its bytes are open only
// while some entry is, so that any number of archives can be listed.
type archive struct {
	all       *archives
	path      string
	directory atomic.Pointer[zipped.Archive]
	source    atomic.Pointer[Source]

	mutex    sync.Mutex
	isLoaded bool
	// damage, if set, is why there is no directory. The archive is then one bad file, so
	// that work on many files can go on past it.
	damage error
	size   int64
	users  int
	// hasCopy says that the archive is distant, and is one of its own users.
	hasCopy bool
	// opened counts the entries that were opened, and stopFetching is set once they are many.
	opened       int64
	stopFetching func()
}

func (a *archive) load(ctx context.Context) (isArchive bool, _ error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.isLoaded {
		return a.directory.Load() != nil || a.damage != nil, nil
	}
	info, err := a.all.outer.Stat(ctx, a.path)
	if err != nil && !IsLocal(a.path) && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err != nil || info.IsDir() || IsLocal(a.path) && !info.Mode().IsRegular() {
		a.isLoaded = true
		return false, nil
	}
	if err := a.use(ctx); err != nil {
		return false, err
	}
	defer a.leave()
	src := a.source.Load()
	defer context.AfterFunc(ctx, func() { src.Interrupt() })()
	size, err := src.Size()
	if err != nil {
		return false, err
	}
	directory, err := a.readDirectory(size)
	if ctx.Err() != nil {
		return false, ctx.Err()
	}
	a.isLoaded = true
	switch {
	case errors.Is(err, zipped.ErrNoArchive):
		return false, nil
	case err != nil:
		a.damage, a.size = err, size
		return true, nil
	}
	a.directory.Store(directory)
	if !IsLocal(a.path) {
		a.hasCopy = true
		a.users++
	}
	return true, nil
}

var errWrappedZip = errors.New("the server sends this zip file compressed once more; download it with `curl --compressed`")

// readDirectory looks first for a server's compression, through which the directory may still show.
func (a *archive) readDirectory(size int64) (*zipped.Archive, error) {
	if !IsLocal(a.path) {
		head := make([]byte, min(size, 16))
		if _, err := a.ReadAt(head, 0); err == nil {
			if wrapper, _ := wrapping.Of("", head); wrapper != nil {
				return nil, errWrappedZip
			}
		}
	}
	return zipped.Read(a, size)
}

// use and leave are called with the mutex held.
func (a *archive) use(ctx context.Context) error {
	if a.users == 0 {
		src, err := a.all.outer.Open(ctx, a.all.env, a.path)
		if err != nil {
			return err
		}
		a.source.Store(src)
	}
	a.users++
	return nil
}

func (a *archive) leave() {
	if a.users--; a.users == 0 {
		if a.stopFetching != nil {
			a.stopFetching()
			a.stopFetching = nil
		}
		a.source.Load().Close()
	}
}

func (a *archive) dropCopy() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.hasCopy {
		a.hasCopy = false
		a.leave()
	}
}

// ReadAt reads the zip file itself.
func (a *archive) ReadAt(dst []byte, offset int64) (int, error) {
	return a.source.Load().ReadAt(dst, offset)
}

// nameOf is a path as the directory has it.
func (a *archive) nameOf(location string) string {
	ends := zipEnds(location)
	own := slices.IndexFunc(ends, func(end int) bool { return Join(location[:end]) == Join(a.path) })
	name := path.Clean("./" + filepath.ToSlash(location[ends[own]:]))
	if name == "." {
		return ""
	}
	return name
}

func (a *archive) Stat(_ context.Context, location string) (fs.FileInfo, error) {
	if a.damage != nil {
		return distant.FileInfo(filepath.Base(a.path), a.size), nil //nolint:nilerr // opening it reports the damage
	}
	return a.directory.Load().Stat(a.nameOf(location))
}

func (a *archive) List(_ context.Context, folder, prefix string) ([]fs.DirEntry, error) {
	if a.damage != nil {
		return nil, PathError(a.path, a.damage)
	}
	entries, err := a.directory.Load().List(a.nameOf(folder))
	return withPrefix(entries, prefix), err
}

func (a *archive) Open(ctx context.Context, location string) (Object, error) {
	name := a.nameOf(location)
	switch {
	case a.damage != nil:
		return nil, a.damage
	case name == "":
		return nil, errors.New("is a zip file, which is read only if it is named, or matched by a glob")
	case IsZip(name):
		return nil, core.Unsupported("a zip file in another is not read; unpack the outer one")
	}
	if err := a.useForEntry(ctx); err != nil {
		return nil, err
	}
	m := &member{archive: a, name: name, stopFetching: func() {}}
	m.first.member = m
	if err := m.first.begin(); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// useForEntry fetches the whole archive once that is quicker than the requests for its entries have been.
func (a *archive) useForEntry(ctx context.Context) error {
	const fewEntries, bytesPerRequest = 8, 1 << 20
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if err := a.use(ctx); err != nil {
		return err
	}
	a.opened++
	src := a.source.Load()
	if a.stopFetching == nil && a.opened > fewEntries && a.opened*bytesPerRequest > src.KnownSize() {
		a.stopFetching = src.Want(slices.Values([]core.Range{{Size: src.KnownSize()}}))
	}
	return nil
}
