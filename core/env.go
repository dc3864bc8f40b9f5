package core

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/pipeline"
)

// Env is what the readers and writers of one job share. A format calls
// [Env.WithDefaults] on the one that it is given.
type Env struct {
	// Pool runs parallel work, and bounds the bytes that wait in each queue.
	Pool *pipeline.Pool
	// Allocator holds batches and large buffers.
	Allocator memory.Allocator
	// TempDir holds spool files; "" is the system's folder.
	TempDir string
	// Note receives remarks that are not errors. A File or Writer gives each
	// remark once, and folds many of a kind into one. It may be called from any
	// goroutine.
	Note func(Note)
}

// WithDefaults fills in what is unset.
func (e Env) WithDefaults() Env {
	if e.Pool == nil {
		e.Pool = pipeline.NewPool(0, 0)
	}
	if e.Allocator == nil {
		e.Allocator = memory.NewGoAllocator()
	}
	if e.Note == nil {
		e.Note = func(Note) {}
	}
	return e
}

// Note tells of a decision that the user might have made otherwise. Its message
// gives the cause and the flag that decides.
type Note struct {
	Path    string `json:"path,omitempty"`
	Line    int64  `json:"line,omitempty"`
	Column  string `json:"column,omitempty"`
	Message string `json:"message"`
}

func (n Note) String() string { return located(n.Path, n.Line, n.Column, n.Message) }

// located reads like `trips.csv, line 812, column "fare": message`.
func located(path string, line int64, column, message string) string {
	place := path
	if line > 0 {
		place += fmt.Sprintf(", line %d", line)
	}
	if column != "" {
		place += fmt.Sprintf(", column %q", column)
	}
	if place == "" {
		return message
	}
	if path == "" {
		place = place[len(", "):]
	}
	return place + ": " + message
}
