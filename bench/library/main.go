// Command library times the library's calls, with default options, for tasks.py.
// It prints the seconds that they took.
//
//	library SOURCE       reads a table into memory
//	library SOURCE DEST  writes one from memory
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo"
)

func main() {
	ctx, start := context.Background(), time.Now()
	table, err := read(ctx, os.Args[1])
	if err == nil && len(os.Args) > 2 {
		start = time.Now()
		err = write(ctx, os.Args[2], table)
	}
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(start).Seconds())
}

func read(ctx context.Context, path string) (arrow.Table, error) {
	table, err := rugo.Open(ctx, path, rugo.Options{})
	if err != nil {
		return nil, err
	}
	defer table.Close()
	return table.Arrow(ctx)
}

func write(ctx context.Context, path string, table arrow.Table) error {
	w, err := rugo.Create(ctx, path, table.Schema(), rugo.Options{})
	if err != nil {
		return err
	}
	defer w.Close()
	batches := array.NewTableReader(table, 0)
	defer batches.Release()
	for batches.Next() {
		if err := w.Write(ctx, batches.RecordBatch()); err != nil {
			return err
		}
	}
	return w.Finish(ctx)
}
