package store

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/store/distant"
)

// Shown is a location that a user has typed, without a URL's user and query.
func Shown(location string) string { return distant.Shown(location) }

// Redacted is text in which every URL is [Shown].
func Redacted(text string) string { return distant.Redacted(text) }

// IsLocal reports whether a path is on the disk, or in a zip file there.
func IsLocal(location string) bool {
	scheme, _ := distant.CutScheme(location)
	return scheme == ""
}

var (
	oneSlash    = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]+:)/[^/]`)
	errOneSlash = errors.New("this was typed with one slash after the colon, where a URL has two")
)

// lacksASlash tells a URL that was cleaned as if it were a path. As a path, it would be shown with its secrets.
func lacksASlash(location string) bool {
	found := oneSlash.FindStringSubmatch(location)
	if found == nil {
		return false
	}
	_, err := os.Stat(found[1])
	return err != nil
}

// Join is [filepath.Join] for a folder in any store.
func Join(folder string, below ...string) string {
	scheme, rest := distant.CutScheme(folder)
	if scheme == "" {
		return filepath.Join(folder, filepath.Join(below...))
	}
	// Nothing lies above a bucket.
	bucket, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + bucket + strings.TrimSuffix(path.Join("/", key, filepath.ToSlash(filepath.Join(below...))), "/")
}

// Dir is [filepath.Dir] for a path in any store. A bucket is its own folder.
func Dir(location string) string {
	scheme, rest := distant.CutScheme(location)
	switch {
	case scheme == "":
		return filepath.Dir(location)
	case !strings.Contains(rest, "/"):
		return location
	}
	return scheme + "://" + path.Dir(rest)
}

// Absolute is a path as it would be written from any working directory.
func Absolute(location string) string {
	if absolute, err := filepath.Abs(location); err == nil && IsLocal(location) {
		return absolute
	}
	scheme, _ := distant.CutScheme(location)
	return Join(strings.ToLower(scheme) + location[len(scheme):])
}

// Followed is where a path leads through links, if anything is there.
func Followed(location string) string {
	if target, err := filepath.EvalSymlinks(location); err == nil && IsLocal(location) {
		return target
	}
	return location
}

// PathError rewords a store's error to name the user's path, and no system call or
// temporary file.
func PathError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return core.InFile(path, err)
}
