package rugo_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
)

func ExampleOpen() {
	ctx := context.Background()
	table, err := rugo.Open(ctx, "testdata/trips.csv", rugo.Options{
		Columns: []string{"id", "payment", "fare"},
		Where:   []core.Predicate{{Column: "zip", Op: core.Equal, Value: "07030"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer table.Close()
	for row, err := range table.Rows(ctx) {
		if err != nil {
			panic(err)
		}
		fare, _ := row.Get("fare")
		fmt.Println(row.At(0), row.At(1), fare)
	}
	// Output: 812 card 17.1
}

func ExampleColumn() {
	ctx := context.Background()
	table := must(rugo.Open(ctx, "testdata/trips.csv", rugo.Options{}))
	defer table.Close()
	tips, valid, err := rugo.Column[float64](ctx, table, "tip")
	fmt.Println(tips[:3], valid[:3], err)
	// Output: [1.38 3.66 0] [true true true] <nil>
}

func ExampleTable_Batches() {
	ctx := context.Background()
	table := must(rugo.OpenBytes(ctx, "prices.jsonl", []byte(`{"price":1.5} {"price":null}`), rugo.Options{}))
	defer table.Close()
	for batch, err := range table.Batches(ctx) {
		if err != nil {
			panic(err)
		}
		fmt.Println(batch.Column(0)) // an Arrow array
	}
	// Output: [1.5 (null)]
}

func ExampleTable_Arrow() {
	ctx := context.Background()
	table := must(rugo.Open(ctx, "testdata/trips.csv", rugo.Options{}))
	defer table.Close()
	whole := must(table.Arrow(ctx))
	defer whole.Release()
	fmt.Println(whole.NumRows(), whole.Schema().Field(1).Type)
	// Output: 1000 timestamp[us]
}

// A Parquet file is made in memory here, with a row group for each Flush. Any
// io.Writer will do, such as an upload.
func ExampleNewWriter() {
	ctx := context.Background()
	table := must(rugo.Open(ctx, "testdata/trips.csv", rugo.Options{}))
	defer table.Close()

	var file bytes.Buffer
	options := rugo.Options{Format: core.Options{"compression": {"snappy"}}}
	writer := must(rugo.NewWriter(ctx, &file, "parquet", must(table.Schema(ctx)), options))
	defer writer.Close()
	for range 2 {
		for batch, err := range table.Batches(ctx) {
			check(err)
			check(writer.Write(ctx, batch))
		}
		check(writer.Flush(ctx))
	}
	check(writer.Finish(ctx))

	written := must(rugo.OpenReader(ctx, "memory", &file, rugo.Options{}))
	defer written.Close()
	fmt.Println(written.Format().Name, must(written.RowGroupSizes(ctx)))
	// Output: parquet [1000 1000]
}

func ExampleWriter_WriteAll() {
	ctx := context.Background()
	table := must(rugo.Open(ctx, "testdata/trips.csv", rugo.Options{Columns: []string{"id", "zip"}}))
	defer table.Close()
	for _, format := range []string{"csv", "jsonl"} {
		rows := must(table.Tail(ctx, 1))
		writer := must(rugo.NewWriter(ctx, os.Stdout, format, rows.Schema(), rugo.Options{}))
		check(writer.WriteAll(ctx, rows))
		check(writer.Finish(ctx))
		writer.Close()
		rows.Close()
	}
	// Output:
	// id,zip
	// 1000,10001
	// {"id":1000,"zip":"10001"}
}

func ExampleConvert() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "trips.parquet")
	done := must(rugo.Convert(ctx, "testdata/trips.csv", path, rugo.Options{Verify: true}))
	fmt.Println(done.NumRows, "rows of", done.DestFormat)

	table := must(rugo.Open(ctx, path, rugo.Options{Columns: []string{"tip"}}))
	defer table.Close()
	tip := must(table.Describe(ctx))[0]
	fmt.Println(tip.NullCount, "nulls, and the rest within", tip.Bounds)
	// Output:
	// 1000 rows of parquet
	// 280 nulls, and the rest within [0 13.28]
}

func ExampleSplit() {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(dir)
	var paths []string
	for _, part := range must(rugo.Split(ctx, "testdata/trips.csv", rugo.Splitting{Rows: 600, Dir: dir}, rugo.Options{To: "mosaic"})) {
		fmt.Println(filepath.Base(part.Path), part.NumRows)
		paths = append(paths, part.Path)
	}
	fmt.Println(must(rugo.Merge(ctx, paths, filepath.Join(dir, "all.parquet"), rugo.Options{})).NumRows)
	// Output:
	// trips.part0000.mosaic 600
	// trips.part0001.mosaic 400
	// 1000
}

func ExampleDiffRows() {
	ctx := context.Background()
	left := must(rugo.OpenBytes(ctx, "old.csv", []byte("id,fare\n1,10\n2,20\n"), rugo.Options{}))
	defer left.Close()
	right := must(rugo.OpenBytes(ctx, "new.jsonl", []byte(`{"id":2,"fare":20.5} {"id":1,"fare":10}`), rugo.Options{}))
	defer right.Close()
	fmt.Println(must(rugo.DiffSchemas(ctx, left, right)).Identical())
	diff := must(rugo.DiffRows(ctx, left, right, []string{"id"}, 10))
	fmt.Printf("%d changed: %+v\n", diff.Changed, diff.First[0].Cells)
	// Output:
	// false
	// 1 changed: [{Column:fare Left:20.0 Right:20.5}]
}

// must and check stand for a program's own handling of errors.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
