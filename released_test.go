package rugo_test

import (
	"path/filepath"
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
