package rugo_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rugo/rugo"
)

// The files are those of `make fixtures`, and the values those that interop/fixtures.py gives their writers.
func TestFilesOfOtherWriters(t *testing.T) {
	const plain = `{"id":1,"name":"São Paulo","ratio":0.1,"paid":true,"day":"2024-01-31","at":"2024-01-31T12:00:00.250"%s}
{"id":2,"name":null,"ratio":null,"paid":null,"day":null,"at":null%s}
{"id":-3,"name":"007","ratio":-2.5,"paid":false,"day":"1969-12-31","at":"1969-12-31T23:59:59"%s}
`
	flat := fmt.Sprintf(plain, "", "", "")
	rich := fmt.Sprintf(plain, `,"price":19.99,"tags":["a",null],"place":{"label":"home","x":1}`,
		`,"price":null,"tags":null,"place":null`, `,"price":-0.01,"tags":[],"place":{"label":"","x":null}`)
	for name, want := range map[string]string{
		"pyarrow.parquet": rich, "pyarrow-v2.parquet": rich, "duckdb.parquet": rich, "polars.parquet": rich, "spark.parquet": rich,
		"fastavro-deflate.avro": rich, "fastavro-xz.avro": rich, "openpyxl.xlsx": flat, "openpyxl-iso.xlsx": flat,
		"spark-legacy.parquet": `{"day":"0001-01-01","at":"0001-01-01T12:00:00Z"}
{"day":"1582-10-04","at":"1582-10-04T12:00:00Z"}
{"day":"2024-01-31","at":"2024-01-31T12:00:00Z"}
`,
	} {
		var got strings.Builder
		options := optionsOf()
		options.To, options.Stdout = "jsonl", &got
		if _, err := rugo.Convert(t.Context(), filepath.Join("testdata", "writers", name), "-", options); err != nil || got.String() != want {
			t.Errorf("%s: got %v\n%s", name, err, &got)
		}
	}
}

func TestBoundsOfSparksOldCalendarAreRebased(t *testing.T) {
	options := rugo.Options{Where: must(rugo.ParseWhere("day < 0001-01-01"))}
	table := must(rugo.Open(t.Context(), "testdata/writers/spark-legacy.parquet", options))
	defer table.Close()
	bounds := must(table.RowGroups(t.Context()))[0].Chunks[0].Bounds
	if least, count := bounds.ValueStr(0), must(table.Count(t.Context())); least != "0001-01-01" || count != 0 {
		t.Errorf("the least day is %s, and %d rows come before it", least, count)
	}
}
