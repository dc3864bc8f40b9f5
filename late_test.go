package rugo_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
)

// A second pass takes columns from the first one's Parquet, unless it is to be verified.
func TestASecondPassKeepsOnlyTheColumnsThatWereRight(t *testing.T) {
	for name, one := range map[string]struct{ head, row, late string }{
		"fraction.csv": {"id,n,s\n", "%d,2,ab\n", "7,2.5,ab\n"},
		"word.csv":     {"id,day,n\n", "%d,2024-01-02,007\n", "7,never,8\n"},
		"order.csv":    {"id,a,b\n", "%d,01/02/2024,1\n", "7,13/02/2024,1\n"},
		"mark.csv":     {"id;a;b\n", "%d;1.234;1.5\n", "7;1.234,5;1.5\n"},
		"key.jsonl":    {"", `{"id":%d,"s":"a"}` + "\n", `{"first":true,"id":7,"s":"b"}` + "\n"},
		"field.jsonl":  {"", `{"id":%d,"o":{"a":1}}` + "\n", `{"id":7,"o":{"a":1,"b":[2]}}` + "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			content := []byte(one.head)
			for row := range 400_000 {
				if content = fmt.Appendf(content, one.row, row); row == 333_333 {
					content = append(content, one.late...)
				}
			}
			source, dir := writeFile(t, name, string(content)), t.TempDir()
			spliced, encoded := filepath.Join(dir, "spliced.parquet"), filepath.Join(dir, "encoded.parquet")
			must(rugo.Convert(t.Context(), source, spliced, checked(t, rugo.Options{})))
			must(rugo.Convert(t.Context(), source, encoded, rugo.Options{Verify: true}))
			if err := formattest.Compare(load(t, spliced, rugo.Options{}), load(t, encoded, rugo.Options{})); err != nil {
				t.Error(err)
			}
			if groups := rowGroupsIn(t, spliced); groups != 2 || len(filesIn(dir)) != 2 {
				t.Errorf("%d row groups, in %q", groups, filesIn(dir))
			}
		})
	}
}

func rowGroupsIn(t *testing.T, path string) int {
	table := must(rugo.Open(t.Context(), path, rugo.Options{}))
	defer table.Close()
	return len(must(table.RowGroups(t.Context())))
}

func TestEachBadRowOfALineIsSetAsideOnce(t *testing.T) {
	good := strings.Repeat(`{"n":1,"m":1},`, 200_000)
	source := writeFile(t, "line.json", `[{"n":"x"},{"n":"y"},`+good+`{"n":2,"m":2.5},{"n":300}]`)
	var bad []string
	options := rugo.Options{Reject: func(row core.RejectedRow) { bad = append(bad, string(row.Text)) }}
	options.Stated.Columns = map[string]arrow.DataType{"n": arrow.PrimitiveTypes.Int8}
	done := must(rugo.Convert(t.Context(), source, filepath.Join(t.TempDir(), "out.parquet"), options))
	if want := []string{`{"n":"x"}`, `{"n":"y"}`, `{"n":300}`}; done.NumRows != 200_001 || !slices.Equal(bad, want) {
		t.Errorf("%d rows, and %q", done.NumRows, bad)
	}
}
