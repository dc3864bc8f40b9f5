package rugo_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/plugins/avro"
)

func TestFilesOfReleasedVersionsOpenWhole(t *testing.T) {
	const release = "testdata/released/9eb6309"
	options := rugo.Options{Formats: rugo.Builtins().With(avro.Format{})}
	for name, source := range map[string]string{
		"types.parquet": "types", "types.mosaic": "types", "types.avro": "types",
		"ordered.parquet": "ordered", "ordered.mosaic": "ordered",
		"nulls.csv": "nulls", "one-column.csv": "one-column",
	} {
		got := load(t, filepath.Join(release, name), options)
		want := load(t, filepath.Join(release, source+".arrow"), options)
		if err := formattest.Compare(got, want); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}

	// Folders are read in the order of their names, so rows are paired by their ids.
	want := load(t, filepath.Join(release, "keys.arrow"), options)
	for id := range want.NumRows() {
		options.Where = []core.Predicate{{Column: "id", Op: core.Equal, Value: want.Batches[0].Column(0).ValueStr(int(id))}}
		if err := formattest.Compare(load(t, filepath.Join(release, "keys"), options), want.Slice(id, id+1)); err != nil {
			t.Errorf("keys, row %d: %v", id, err)
		}
	}
}

// That version dropped the zone of Spark's timestamps, and kept the mark of its old calendar.
func TestAReleasedCopyOfSparksOldCalendarKeepsItsDays(t *testing.T) {
	got := load(t, "testdata/released/9eb6309/spark-legacy.parquet", rugo.Options{}).Batches[0]
	if day, at := got.Column(0).ValueStr(0), got.Column(1).ValueStr(0); day != "0001-01-01" || !strings.HasPrefix(at, "0001-01-01") {
		t.Errorf("got %s and %s", day, at)
	}
}
