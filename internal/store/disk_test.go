package store

import (
	"testing"

	"github.com/rugo/rugo/core/formattest"
)

func TestTheDiskConforms(t *testing.T) { formattest.RunStore(t, Disk{}, t.TempDir) }
