package rugo_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
)

// recordedOrder spells sorting_columns as arrow-go reads them, in the syntax of --sort.
func recordedOrder(t *testing.T, path string) string {
	t.Helper()
	reader := must(file.OpenParquetFile(path, false))
	defer reader.Close()
	var keys []string
	for _, key := range reader.MetaData().RowGroup(reader.NumRowGroups() - 1).SortingColumns() {
		name := reader.MetaData().Schema.Column(int(key.ColumnIdx)).Path()
		if key.Descending {
			name += ":desc"
		}
		if key.NullsFirst {
			t.Errorf("%s has its nulls first", name)
		}
		keys = append(keys, name)
	}
	return strings.Join(keys, ",")
}

func TestParquetRecordsTheOrderThatHolds(t *testing.T) {
	source := writeFile(t, "in.jsonl", `{"tags":[1],"user":{"name":"x","id":2},"Ship Day":3,"n":1}
{"tags":[],"user":{"name":"y","id":1},"Ship Day":3,"n":2}
`)
	keys := []core.SortKey{{Column: "Ship Day"}, {Column: "user.id", Descending: true}, {Column: "n"}}
	for _, c := range []struct {
		options rugo.Options
		want    string
	}{
		{rugo.Options{}, ""},
		{rugo.Options{Sort: keys, Sample: 1, Limit: 1}, "Ship Day,user.id:desc,n"},
		{rugo.Options{Sort: keys, Columns: []string{"user.id", "Ship Day"}}, "Ship Day,user.id:desc"},
		{rugo.Options{Sort: keys, Drop: []string{"user.id"}}, "Ship Day"},
		{rugo.Options{Sort: keys, Drop: []string{"Ship Day"}}, ""},
		{rugo.Options{Sort: keys, CleanNames: true, Rename: map[string]string{"user": "u"}}, "ship_day,u.id:desc,n"},
		{rugo.Options{Sort: keys, Rename: map[string]string{"n": "Ship Day", "Ship Day": "n"}}, "n,user.id:desc,Ship Day"},
		{rugo.Options{Sort: keys, Drop: []string{"Ship Day"}, Rename: map[string]string{"n": "Ship Day"}}, ""},
		{rugo.Options{Sort: []core.SortKey{{Column: "n"}, {Column: "tags"}, {Column: "user.id"}}}, "n"},
	} {
		dest := filepath.Join(t.TempDir(), "out.parquet")
		must(rugo.Convert(t.Context(), source, dest, checked(t, c.options)))
		if got := recordedOrder(t, dest); got != c.want {
			t.Errorf("case for %q: recorded %q", c.want, got)
		}
		// An order is not copied from a source, of which a stage may have moved the rows.
		again := filepath.Join(t.TempDir(), "again.parquet")
		must(rugo.Convert(t.Context(), dest, again, rugo.Options{Sample: 5}))
		if got := recordedOrder(t, again); got != "" {
			t.Errorf("a copy has %q", got)
		}
	}
	for want, how := range map[string]rugo.Splitting{
		"Ship Day,user.id:desc,n": {Rows: 1}, "Ship Day,user.id:desc": {By: []string{"n"}}, "user.id:desc,n": {By: []string{"Ship Day"}},
	} {
		how.Dir = t.TempDir()
		for _, part := range must(rugo.Split(t.Context(), source, how, rugo.Options{Sort: keys, To: "parquet"})) {
			if got := recordedOrder(t, part.Path); got != want {
				t.Errorf("%s has %q, want %q", part.Path, got, want)
			}
		}
	}
}

func TestSortingDropsARangeIndex(t *testing.T) {
	table := numbered(3, []string{"n"}, noise)
	frame := `{"columns":[{"name":"n"}],"index_columns":[{"kind":"range","start":10,"step":1,"stop":13}]}`
	table.Schema = arrow.NewSchema(table.Schema.Fields(), new(arrow.MetadataFrom(map[string]string{"pandas": frame, "owner": "sales"})))
	source := save(t, filepath.Join(t.TempDir(), "in.parquet"), table, rugo.Options{})
	for _, name := range []string{"out.parquet", "out.arrow"} {
		var notes []core.Note
		dest := filepath.Join(t.TempDir(), name)
		must(rugo.Convert(t.Context(), source, dest, rugo.Options{Sort: []core.SortKey{{Column: "n"}}, Note: func(note core.Note) { notes = append(notes, note) }}))
		want := arrow.MetadataFrom(map[string]string{"pandas": `{"columns":[{"name":"n"}],"index_columns":[]}`, "owner": "sales"})
		if got := load(t, dest, rugo.Options{}).Schema.Metadata(); !got.Equal(want) || len(notes) != 1 {
			t.Errorf("%s has %v, with the notes %v", name, got, notes)
		}
	}
}

func TestSortRefusesByNameWhatHasNoOrder(t *testing.T) {
	table := formattest.NewGenerator(1).Table(formattest.SchemaOf(arrow.ListOf(arrow.FixedWidthTypes.MonthDayNanoInterval)), 3)
	source := save(t, filepath.Join(t.TempDir(), "in.arrow"), table, rugo.Options{})
	_, err := rugo.Convert(t.Context(), source, source+".arrow", checked(t, rugo.Options{Sort: []core.SortKey{{Column: "c0"}}}))
	if message := fmt.Sprint(err); !strings.Contains(message, `"c0"`) || !strings.Contains(message, "no order") {
		t.Errorf("got %v", err)
	}
}
