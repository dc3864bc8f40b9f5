package formattest

import (
	"context"
	"os"
	"path/filepath"

	"github.com/rugo/rugo/core"
)

// T is the part of *testing.T that this package uses. Naming it here keeps
// package testing out of the programs that run the suite.
type T interface {
	Helper()
	Skipf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Runner is a T that has subtests.
type Runner[Self any] interface {
	T
	Context() context.Context
	Run(name string, test func(Self)) bool
}

// Run runs the conformance suite on a format.
func Run[R Runner[R]](t R, format core.Format) { RunSuite(t, Suite{Format: format}) }

// RunSuite runs each of the suite's cases as a subtest.
func RunSuite[R Runner[R]](t R, suite Suite) {
	for _, one := range suite.Cases() {
		t.Run(one.Name, func(t R) {
			if err := one.Run(t.Context()); err != nil {
				t.Fatalf("%v", err)
			}
		})
	}
}

// Shared returns a path in the folder of other people's files, ../shared from
// the module's root. It skips the test if the path does not exist.
func Shared(t T, relative string) string {
	t.Helper()
	root, err := os.Getwd()
	if err != nil {
		t.Fatalf("%v", err)
	}
	for !exists(filepath.Join(root, "go.mod")) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	path := filepath.Join(root, "..", "shared", filepath.FromSlash(relative))
	if !exists(path) {
		t.Skipf("../shared/%s is absent", relative)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
