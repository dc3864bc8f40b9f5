package csv

import (
	"testing"

	"github.com/rugo/rugo/core/formattest"
)

func TestConformance(t *testing.T) {
	t.Run("csv", func(t *testing.T) { formattest.Run(t, Format{}) })
	t.Run("tsv", func(t *testing.T) { formattest.Run(t, Format{Tabs: true}) })
	t.Run("pgcopy", func(t *testing.T) { formattest.Run(t, Format{Copy: true}) })
}
