package rugo_test

import (
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo"
)

func TestFileMetadataIsKeptAsFarAsItStaysTrue(t *testing.T) {
	dir := t.TempDir()
	for name, entries := range map[string]map[string]string{
		"a.parquet": {"owner": "sales", "day": "1", "empty": "", "geo": `{"columns":{"g":{"crs":"x","bbox":[0,0,1,1]}}}`, "r": "opaque"},
		"b.parquet": {"owner": "sales", "day": "2", "geo": `{"columns":{"g":{"crs":"x","bbox":[5,5,6,6]}}}`, "r": "opaque"},
	} {
		table := numbered(3, []string{"g", "n"}, noise)
		table.Schema = arrow.NewSchema(table.Schema.Fields(), new(arrow.MetadataFrom(entries)))
		save(t, filepath.Join(dir, name), table, rugo.Options{})
	}
	out := func(name string) string { return filepath.Join(t.TempDir(), name) }
	merged, filtered, first := out("merged.parquet"), out("filtered.parquet"), filepath.Join(dir, "a.parquet")
	must(rugo.Merge(t.Context(), []string{dir}, merged, rugo.Options{}))
	must(rugo.Convert(t.Context(), first, filtered, rugo.Options{Columns: []string{"n"}, Where: must(rugo.ParseWhere("g != 0"))}))
	parts := must(rugo.Split(t.Context(), first, rugo.Splitting{By: []string{"g"}, Dir: out("lake")}, rugo.Options{}))
	for path, want := range map[string]map[string]string{
		merged:        {"owner": "sales", "geo": `{"columns":{"g":{"crs":"x"}}}`, "r": "opaque"},
		filtered:      {"owner": "sales", "day": "1", "empty": ""},
		parts[0].Path: {"owner": "sales", "day": "1", "empty": ""},
	} {
		if got := load(t, path, rugo.Options{}).Schema.Metadata(); !got.Equal(arrow.MetadataFrom(want)) {
			t.Errorf("%s has %v", filepath.Base(path), got)
		}
	}
}
