package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rugo/rugo/internal/input"
)

// openDrafts is how many finished drafts keep their descriptors, and so stay
// nameless, within even a low limit on open files.
const openDrafts = 24

// Set is several files that appear together or not at all. Its methods may be
// called concurrently, but for Commit and Discard.
type Set struct {
	mutex   sync.Mutex
	drafts  []*Draft
	folders []string
}

// MakeFolder makes a folder and its parents. Discard removes those that were new.
func (s *Set) MakeFolder(path string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var missing []string
	for dir := path; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	slices.Reverse(missing)
	s.folders = append(s.folders, missing...)
	return input.PathError(path, os.MkdirAll(path, 0o777))
}

// Add takes over a draft that has been written.
func (s *Set) Add(d *Draft) error {
	s.mutex.Lock()
	s.drafts = append(s.drafts, d)
	crowded := len(s.drafts) > openDrafts
	s.mutex.Unlock()
	if crowded {
		return d.Park()
	}
	return d.trim()
}

// Commit names every draft. If one fails, the new files are removed again. Old
// files are replaced last, when nothing is left to do but rename.
func (s *Set) Commit() error {
	var fresh, replacing []*Draft
	for _, d := range s.drafts {
		if d.target.old == nil {
			fresh = append(fresh, d)
			continue
		}
		if err := d.Park(); err != nil {
			return err
		}
		replacing = append(replacing, d)
	}
	for i, d := range slices.Concat(fresh, replacing) {
		if err := d.Commit(); err != nil {
			for _, done := range fresh[:min(i, len(fresh))] {
				os.Remove(done.target.resolved)
			}
			return err
		}
	}
	s.drafts, s.folders = nil, nil
	return nil
}

// Discard removes all that was not committed.
func (s *Set) Discard() {
	for _, d := range s.drafts {
		d.Discard()
	}
	for _, folder := range slices.Backward(s.folders) {
		os.Remove(folder)
	}
	s.drafts, s.folders = nil, nil
}
