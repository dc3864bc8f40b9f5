package csv

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/testcases"
)

func TestCases(t *testing.T) {
	for _, c := range testcases.Load(t, "../..") {
		// The root package runs the cases whose flags are not this format's own.
		if !slices.Contains([]string{".csv", ".tsv", ".txt"}, filepath.Ext(c.FileName)) || slices.Contains(c.Args, "--from") || slices.Contains(c.Args, "--type") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			r := reading{format: Format{Tabs: filepath.Ext(c.FileName) == ".tsv"}, flags: strings.TrimPrefix(strings.Join(c.Args, "="), "--")}
			content := string(c.Input(t))
			for _, r.stream = range []bool{false, true} {
				r.scan = core.Scan{Guess: true}
				got := r.read(t, content)
				check(t, c.Check(got.schema, got.batches, got.err))
			}
		})
	}
}
