package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// openDrafts is how many finished drafts keep their descriptors, and so stay
// nameless, within even a low limit on open files.
const openDrafts = 24

// Set is several files that appear together or not at all. Its methods may be
// called concurrently, but for Commit and Abort.
type Set struct {
	mutex   sync.Mutex
	drafts  []*Draft
	folders []string
}

// MakeFolder makes a folder and its parents. Only the disk has folders of their own.
func MakeFolder(path string) error {
	if !IsLocal(path) {
		return nil
	}
	return PathError(path, os.MkdirAll(path, 0o777))
}

// MakeFolder makes a folder and its parents. Abort removes those that were new.
func (s *Set) MakeFolder(path string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var missing []string
	for dir := path; IsLocal(dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, dir)
	}
	slices.Reverse(missing)
	s.folders = append(s.folders, missing...)
	return MakeFolder(path)
}

// Add takes over a draft that is finished.
func (s *Set) Add(d *Draft) error {
	s.mutex.Lock()
	s.drafts = append(s.drafts, d)
	crowded := len(s.drafts) > openDrafts
	s.mutex.Unlock()
	if crowded {
		return d.park()
	}
	return nil
}

func (d *Draft) park() error {
	if onDisk, ok := d.Draft.(*diskDraft); ok {
		return d.named(onDisk.park())
	}
	return nil
}

// Commit names every draft. If one fails, the new files are removed again. Old
// files are replaced last, when nothing is left to do but rename.
func (s *Set) Commit(ctx context.Context) error {
	var fresh, replacing []*Draft
	for _, d := range s.drafts {
		if d.old == nil {
			fresh = append(fresh, d)
			continue
		}
		if err := d.park(); err != nil {
			return err
		}
		replacing = append(replacing, d)
	}
	// Once begun, it is not left half done.
	ctx = context.WithoutCancel(ctx)
	for i, d := range slices.Concat(fresh, replacing) {
		if err := d.Commit(ctx); err != nil {
			for _, done := range fresh[:min(i, len(fresh))] {
				_ = done.store.Remove(ctx, done.Path) // The first error is the one to tell.
			}
			return err
		}
	}
	s.drafts, s.folders = nil, nil
	return nil
}

// Abort removes all that was not committed.
func (s *Set) Abort() {
	for _, d := range s.drafts {
		d.Abort()
	}
	for _, folder := range slices.Backward(s.folders) {
		os.Remove(folder)
	}
	s.drafts, s.folders = nil, nil
}
