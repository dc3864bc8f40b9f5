package store

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestNamesThatAFileSystemTakesForOneAreRefused(t *testing.T) {
	ignoresCase := func(a, b string) (bool, error) { return strings.EqualFold(a, b), nil }
	for paths, collide := range map[string]bool{
		"k=US/part0 k=us/part1":         true,
		"k=É/a k=e\u0301/a k=é/b":       true,
		"a/x.csv a/X.csv":               true,
		"a/k=US/p b/k=us/p a/k=US/next": false,
		"k=é/a k=e\u0301/a":             false,
	} {
		if err := checkDistinct("out", strings.Fields(filepath.FromSlash(paths)), ignoresCase); (err != nil) != collide {
			t.Errorf("%s: got %v", paths, err)
		}
	}
}

func TestTheFileSystemItselfIsAsked(t *testing.T) {
	dir := t.TempDir()
	err := CheckDistinct(filepath.Join(dir, "new"), []string{"US", "us"})
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the trial left %v", left)
	}
	if err := os.Mkdir(filepath.Join(dir, "US"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, missing := os.Stat(filepath.Join(dir, "us")); (err != nil) != (missing == nil) {
		t.Errorf("got %v, though looking for the other name gives %v", err, missing)
	}
}

func TestTheNullDeviceIsNoOtherStream(t *testing.T) {
	target, err := Stores{}.Target(t.Context(), os.DevNull, false)
	reader, writer, pipeErr := os.Pipe()
	if err != nil || pipeErr != nil {
		t.Fatal(err, pipeErr)
	}
	defer reader.Close()
	defer writer.Close()
	if !target.IsStream || target.Is(writer) {
		t.Error("the null device was taken for a file, or for a pipe")
	}
}
