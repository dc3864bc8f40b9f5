package dataset

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/maruel/natural"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/hive"
	"github.com/rugo/rugo/internal/input"
)

// Entry is one file that a path stands for.
type Entry struct {
	Path string
	// Below is the file's path, with slashes, under the folder or the fixed part
	// of the glob that found it. It is empty for a file that was named itself.
	Below string
	// Size is [core.Unknown] for a stream.
	Size int64
}

// Partition returns what the folders between the root and the file say.
func (e Entry) Partition() (pairs []hive.Pair) {
	folders := strings.Split(e.Below, "/")
	for _, folder := range folders[:len(folders)-1] {
		if pair, ok := hive.Parse(folder); ok {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

// List expands each path: a file or "-" stands for itself, and a folder or a
// glob for its files in natural order, without the hidden ones.
func List(paths ...string) (entries []Entry, err error) {
	for _, path := range paths {
		found, err := list(path)
		if err != nil {
			return nil, err
		}
		entries = append(entries, found...)
	}
	return entries, nil
}

func list(path string) ([]Entry, error) {
	if path == "-" {
		return []Entry{{Path: path, Size: core.Unknown}}, nil
	}
	if err := input.CheckLocal(path); err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	var l lister
	switch {
	case err == nil && !info.IsDir():
		return []Entry{{Path: path, Size: sizeOf(info)}}, nil
	case err == nil:
		l.root = path
		if err = RefuseManaged(path); err == nil {
			err = l.walk(".", []fs.FileInfo{info})
		}
	case IsGlob(path):
		err = l.glob(path)
	}
	if err != nil {
		return nil, input.PathError(path, err)
	}
	if len(l.entries) == 0 {
		return nil, &core.DataError{Path: path, Err: noFilesError{}}
	}
	slices.SortFunc(l.entries, func(a, b Entry) int { return compareNaturally(a.Below, b.Below) })
	return slices.CompactFunc(l.entries, func(a, b Entry) bool { return a.Below == b.Below }), nil
}

// IsGlob reports whether a path that names no file is a pattern.
func IsGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

type noFilesError struct{}

func (noFilesError) Error() string { return "no files found" }
func (noFilesError) Unwrap() error { return fs.ErrNotExist }

func sizeOf(info fs.FileInfo) int64 {
	if !info.Mode().IsRegular() {
		return core.Unknown
	}
	return info.Size()
}

// compareNaturally puts part2 before part10, and keeps a folder's files together.
func compareNaturally(a, b string) int {
	key := func(path string) string { return strings.ReplaceAll(path, "/", "\x00") }
	if order := natural.Compare(key(a), key(b)); order != 0 {
		return order
	}
	return strings.Compare(a, b)
}

// isHidden follows Spark, for which _SUCCESS is no data but _key=1 is.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// isLitter is true of what other programs leave among data files: a copy that Hadoop
// has not finished, a marker of a folder on S3, and the files of Windows and Office.
func isLitter(name string) bool {
	return strings.HasSuffix(name, "._COPYING_") || strings.HasSuffix(name, "_$folder$") || strings.HasPrefix(name, "~$") ||
		strings.EqualFold(name, "desktop.ini") || strings.EqualFold(name, "thumbs.db")
}

type lister struct {
	root    string
	entries []Entry
}

func (l *lister) glob(glob string) error {
	var pattern string
	l.root, pattern = doublestar.SplitPattern(filepath.ToSlash(glob))
	matches, err := doublestar.Glob(os.DirFS(l.root), pattern, doublestar.WithFailOnIOErrors())
	if err != nil {
		return err
	}
	// A pattern that spells out a hidden name asks for it.
	wantsHidden := slices.ContainsFunc(strings.Split(pattern, "/"), isHidden)
	for _, match := range matches {
		if match == "." || !wantsHidden && slices.ContainsFunc(strings.Split(match, "/"), isHidden) {
			continue
		}
		if isLitter(path.Base(match)) && !isLitter(path.Base(pattern)) {
			continue
		}
		if err := l.visit(match, nil); err != nil {
			return err
		}
	}
	return nil
}

// visit follows links. The folders above tell when one leads in a circle.
func (l *lister) visit(below string, above []fs.FileInfo) error {
	path := filepath.Join(l.root, below)
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return input.PathError(path, err)
	case !info.IsDir():
		if info.Mode().IsRegular() {
			l.entries = append(l.entries, Entry{Path: path, Below: filepath.ToSlash(below), Size: info.Size()})
		}
		return nil
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return &core.DataError{Path: path, Err: errors.New("this link leads back to a folder above it")}
	}
	return l.walk(below, append(above, info))
}

func (l *lister) walk(below string, above []fs.FileInfo) error {
	folder := filepath.Join(l.root, below)
	children, err := os.ReadDir(folder)
	if err != nil {
		return input.PathError(folder, err)
	}
	hasChild := func(name string) bool {
		return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == name })
	}
	if err := refuseRoot(folder, hasChild); err != nil {
		return err
	}
	for _, child := range children {
		if isHidden(child.Name()) || isLitter(child.Name()) {
			continue
		}
		if err := l.visit(filepath.Join(below, child.Name()), above); err != nil {
			return err
		}
	}
	return nil
}
