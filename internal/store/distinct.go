package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// CheckDistinct refuses paths below dir of which two files or folders would be one, as
// US and us are on macOS, on Windows and on most memory cards.
func CheckDistinct(dir string, paths []string) error {
	if !IsLocal(dir) {
		return nil
	}
	return checkDistinct(dir, paths, func(a, b string) (bool, error) { return areOneName(dir, a, b) })
}

func checkDistinct(dir string, paths []string, areOne func(a, b string) (bool, error)) error {
	type place struct{ folder, likeness string }
	spellings := map[place][]string{}
	// A file system that tells one pair apart tells apart all that differ in the same way.
	toldApart := map[bool]bool{}
	for _, path := range paths {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			name := filepath.Base(path)
			at := place{filepath.Dir(path), strings.ToLower(strings.ToUpper(norm.NFD.String(name)))}
			if slices.Contains(spellings[at], name) {
				break
			}
			for _, other := range spellings[at] {
				byCaseAlone := strings.EqualFold(name, other)
				if toldApart[byCaseAlone] {
					continue
				}
				if one, err := areOne(other, name); err != nil {
					return PathError(dir, err)
				} else if one {
					return fmt.Errorf("%s and %s would be one and the same, as this file system does not tell such names apart; write to one that does",
						filepath.Join(dir, at.folder, other), filepath.Join(dir, path))
				}
				toldApart[byCaseAlone] = true
			}
			spellings[at] = append(spellings[at], name)
		}
	}
	return nil
}

// areOneName tries the names out, in dir or the nearest folder above it that exists.
func areOneName(dir, a, b string) (bool, error) {
	trial, err := os.MkdirTemp(dir, ".rugo-*.tmp")
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return areOneName(filepath.Dir(dir), a, b)
	}
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(trial)
	if err := os.WriteFile(filepath.Join(trial, a), nil, 0o600); err != nil {
		return false, err
	}
	_, err = os.Lstat(filepath.Join(trial, b))
	return err == nil, nil
}
