package jsonl

import (
	"strings"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/testcases"
)

func TestCases(t *testing.T) {
	for _, c := range testcases.Load(t, "../..") {
		if !strings.Contains(c.FileName, ".json") {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			read, err := formattest.ReadAll(t.Context(), Format{}, c.Input(t), with(c.Args...).config, core.Scan{})
			defer read.Release()
			if err := c.Check(read.Schema, read.Batches, err); err != nil {
				t.Error(err)
			}
		})
	}
}
