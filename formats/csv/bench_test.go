package csv

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
)

// BenchmarkFiles reads each CSV file in the folder $RUGO_BENCH_DATA on one thread.
func BenchmarkFiles(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("RUGO_BENCH_DATA"), "*.csv"))
	if len(paths) == 0 {
		b.Skip("RUGO_BENCH_DATA names no folder of CSV files")
	}
	for _, path := range paths {
		b.Run(filepath.Base(path)+"/scan", benchmarkFile(path, func(ctx context.Context, f core.File) error {
			reader, err := f.Scan(ctx, core.Scan{Guess: true})
			if err != nil {
				return err
			}
			defer reader.Close()
			for _, err = range core.Batches(ctx, reader) {
			}
			return err
		}))
		b.Run(filepath.Base(path)+"/evidence", benchmarkFile(path, func(ctx context.Context, f core.File) error {
			_, err := f.Evidence(ctx)
			return err
		}))
		b.Run(filepath.Base(path)+"/open", benchmarkFile(path, func(ctx context.Context, f core.File) error {
			return f.(*file).prepare(ctx)
		}))
		b.Run(filepath.Base(path)+"/count", benchmarkFile(path, func(ctx context.Context, f core.File) error {
			_, err := f.NumRows(ctx)
			return err
		}))
	}
}

func benchmarkFile(path string, use func(context.Context, core.File) error) func(*testing.B) {
	return func(b *testing.B) {
		content, err := os.Open(path)
		check(b, err)
		defer content.Close()
		info, err := content.Stat()
		check(b, err)
		b.SetBytes(info.Size())
		config := core.OpenConfig{Env: core.Env{Pool: pipeline.NewPool(1, 0), Allocator: &column.Recycler{}}}
		for b.Loop() {
			f, err := Format{}.Open(b.Context(), source.File(path, content, info.Size()), config)
			check(b, err)
			check(b, use(b.Context(), f))
			check(b, f.Close())
		}
	}
}
