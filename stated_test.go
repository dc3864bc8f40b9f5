package rugo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/text"
)

func withType(column, spelled string) rugo.Options {
	options := optionsOf()
	t, form, err := text.ParseStated(spelled)
	options.Stated.Columns = map[string]arrow.DataType{column: must(t, err)}
	if form != "" {
		options.Stated.Forms = map[string]string{column: form}
	}
	return options
}

// lastOf converts a file to CSV, and returns its last line.
func lastOf(t *testing.T, path string, options rugo.Options) (string, error) {
	out := filepath.Join(t.TempDir(), "out.csv")
	options.Verify = true
	if _, err := rugo.Convert(t.Context(), path, out, options); err != nil {
		return "", err
	}
	lines := strings.Fields(string(must(os.ReadFile(out))))
	return lines[len(lines)-1], nil
}

func TestEveryFormatTakesTheSameSpellings(t *testing.T) {
	cases := []struct{ stated, value, want string }{
		{"bool", "Yes", "true"},
		{"decimal(12,2)", "($1,200.50)", "-1200.50"},
		{"float64", "1.200,50-", "-1200.5"},
		{"int32", "7,00 €", "7"},
		{"date", "31-JAN-69", "1969-01-31"},
		{"date", "1/31/68", "2068-01-31"},
		{"date:%Y-%d-%m", "2024-01-02", "2024-02-01"},
		{"timestamp[ms]:epoch", "-0.5", "1969-12-31T23:59:59.500"},
		{"float64:percent", "12.5%", "0.125"},
	}
	for _, extension := range []string{".tsv", ".jsonl", ".xlsx", ".parquet", ".mosaic", ".arrow", ".avro"} {
		for _, c := range cases {
			source, path := filepath.Join(t.TempDir(), "source.jsonl"), filepath.Join(t.TempDir(), "in"+extension)
			check(os.WriteFile(source, fmt.Appendf(nil, `{"id":1,"v":%q}`, c.value), 0o600))
			must(rugo.Convert(t.Context(), source, path, optionsOf()))
			if got, err := lastOf(t, path, withType("v", c.stated)); got != "1,"+c.want {
				t.Errorf("%s: %q as %s gave %q, %v; want %s", extension, c.value, c.stated, got, err, c.want)
			}
		}
	}
}

func TestTheOfferedTypeReadsALongFile(t *testing.T) {
	offered := regexp.MustCompile(`--type '?v=([^' ]+)'? reads`)
	cases := []struct{ usual, last, want string }{
		{"5", "(0.12345)", "-0.12345"},
		{"$5", "$12345678901234567890.5", "12345678901234567890.5"},
		{"1.200 €", "7,5 €", "7.5"},
		{"5%", "0.5%", "0.005"},
		{"1/2/24", "1/31/24 10:00", "2024-01-31T10:00:00"},
		{"$5", "€5", ""},
		{"$5", "five", ""},
		{"5%", "5", ""},
	}
	for _, c := range cases {
		path := filepath.Join(t.TempDir(), "in.tsv")
		check(os.WriteFile(path, []byte("id\tv\n"+strings.Repeat("1\t"+c.usual+"\n", 400_000)+"2\t"+c.last+"\n"), 0o600))
		options, stated := optionsOf(), ""
		options.Note = func(note core.Note) {
			if found := offered.FindStringSubmatch(note.Message); found != nil {
				stated = found[1]
			}
		}
		must(rugo.Convert(t.Context(), path, path+".parquet", options))
		if (stated == "") != (c.want == "") {
			t.Errorf("%q then %q: offered %q", c.usual, c.last, stated)
		} else if stated != "" {
			if got, err := lastOf(t, path, withType("v", stated)); got != "2,"+c.want {
				t.Errorf("%q as %s gave %q, %v; want %s", c.last, stated, got, err, c.want)
			}
		}
	}
}

func TestAMisfitNamesItsRowInTheFile(t *testing.T) {
	source := filepath.Join(t.TempDir(), "in.csv")
	check(os.WriteFile(source, []byte("id,v\n"+strings.Repeat("1,5\n", 2500)+"2,5\n2,300\n2,400\n"), 0o600))
	must(rugo.Convert(t.Context(), source, source+".parquet", optionsOf("--row-group-size", "1000")))
	options := withType("v", "int8")
	options.Where = []core.Predicate{{Column: "id", Op: core.Equal, Value: "2"}}
	if _, err := lastOf(t, source+".parquet", options); err == nil || !strings.Contains(err.Error(), `row 2502: "300"`) {
		t.Errorf("got %v", err)
	}
}

func TestAStatedDictionaryHasOnlyTheOrderOfItsSource(t *testing.T) {
	batch := formattest.OrderedBatch([]string{"low", "mid", "high"}, 2, 0)
	table := formattest.Table{Schema: batch.Schema(), Batches: []arrow.RecordBatch{batch}}
	for name, want := range map[string]string{
		"a.parquet": `ordered_dictionary<int8, varchar> ["low" "mid" "high"]`,
		"a.csv":     `dictionary<int8, varchar> ["high" "low"]`,
		"a.jsonl":   `dictionary<int8, varchar> ["high" "low"]`,
	} {
		path := save(t, filepath.Join(t.TempDir(), name), table, rugo.Options{})
		values := load(t, path, withType("grade", "ordered_dictionary<int8, varchar>")).Batches[0].Column(0).(*array.Dictionary)
		if got := fmt.Sprint(text.TypeName(values.DataType()), " ", values.Dictionary()); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
