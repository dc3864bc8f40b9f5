package core

import (
	"context"
	"io"
	"io/fs"
	"iter"
)

// Store is where bytes are kept. It is given paths whole, as the user wrote them, and
// its methods may be called concurrently. A path that leads to nothing is [fs.ErrNotExist].
type Store interface {
	Describe() StoreDescriptor
	// Stat describes a file or a folder. A file that is not regular is a stream.
	Stat(ctx context.Context, path string) (fs.FileInfo, error)
	// List returns what is directly in a folder, sorted by name.
	List(ctx context.Context, folder string) ([]fs.DirEntry, error)
	Open(ctx context.Context, path string) (Object, error)
	// Create starts a file. Without overwrite, a file that is there is [fs.ErrExist],
	// now or at the latest on Commit.
	Create(ctx context.Context, path string, overwrite bool) (Draft, error)
	// Remove takes back a file that was committed, when those that go with it fail.
	Remove(ctx context.Context, path string) error
}

// StoreDescriptor is all that the verbs know about a store.
type StoreDescriptor struct {
	Name string `json:"name"`
	// Schemes begin the store's paths, as s3 does s3://bucket/key. The disk has none.
	Schemes []string `json:"schemes"`
}

// Object is one version of a stored file.
type Object interface {
	// Size is [Unknown] for a stream.
	Size() int64
	// ReadRange is [io.ReaderAt] under a context, and may be called concurrently.
	// A stream is instead read once and in order, and may give fewer bytes than asked.
	ReadRange(ctx context.Context, dst []byte, offset int64) (int, error)
	// Check fails if what has been read may be a mix of two versions.
	Check() error
	Close() error
}

// Draft is a file that is being written. Nothing is under its name until Commit.
type Draft interface {
	io.Writer
	// Finish ends the writing.
	Finish(ctx context.Context) error
	// ReadBack opens what was written, between Finish and Commit.
	ReadBack(ctx context.Context) (Object, error)
	Commit(ctx context.Context) error
	// Abort drops a draft that was not committed, and otherwise does nothing.
	Abort()
}

// Range is a run of a file's bytes.
type Range struct{ Offset, Size int64 }

// End is the offset after the range.
func (r Range) End() int64 { return r.Offset + r.Size }

// Fetcher is a [Source] that gains from knowing what will be read.
type Fetcher interface {
	Want(ranges iter.Seq[Range]) (stop func())
}

// Want announces the ranges that a reader will read, in about that order, so that a
// distant store can fetch them ahead. The reader calls stop when it is closed. For a
// source that has its bytes at hand, ranges is never run.
func Want(src io.ReaderAt, ranges iter.Seq[Range]) (stop func()) {
	if fetcher, ok := src.(Fetcher); ok {
		return fetcher.Want(ranges)
	}
	return func() {}
}
