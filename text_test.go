package rugo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
)

// merged joins files into one of the given name, verifies it, and returns its text.
func merged(t *testing.T, name string, options rugo.Options, sources ...string) string {
	t.Helper()
	dest := filepath.Join(t.TempDir(), name)
	options.Verify = true
	if _, err := rugo.Merge(t.Context(), sources, dest, checked(t, options)); err != nil {
		t.Fatal(err)
	}
	return string(must(os.ReadFile(dest)))
}

func TestJSONFilesMergeWhateverKeysTheyHave(t *testing.T) {
	var days []string
	for _, content := range []string{`{"a":1,"b":2}`, `{"b":2.5}`, `{}`, ``, `{"c":"x","b":3,"a":4}`} {
		days = append(days, writeFile(t, "day.jsonl", content))
	}
	for name, want := range map[string]string{
		"all.csv":   "a,b,c\n1,2.0,\n,2.5,\n,,\n4,3.0,x\n",
		"all.jsonl": `{"a":1,"b":2}` + "\n" + `{"b":2.5}` + "\n{}\n" + `{"a":4,"b":3,"c":"x"}` + "\n",
	} {
		if got := merged(t, name, rugo.Options{}, days...); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestARowOfNullsVerifiesInSpelledColumns(t *testing.T) {
	source := writeFile(t, "in.csv", "a,b\n1.50,x\n,\n\"\",y\nNA,z\n\"\",\n")
	if got, want := merged(t, "out.csv", rugo.Options{}, source), "a,b\n1.50,x\n,\n,y\nNA,z\n\"\",\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheJSONValueNullStaysApartFromANullCell(t *testing.T) {
	options := rugo.Options{Stated: core.StatedTypes{Columns: map[string]arrow.DataType{"j": core.JSONType()}}}
	source := writeFile(t, "in.csv", "j\nnull\n\n[null]\n")
	if got, want := merged(t, "out.jsonl", options, source), "{\"j\":null\t}\n{\"j\":null}\n{\"j\":[null]}\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
