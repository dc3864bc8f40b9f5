package rugo_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text"
)

type countingReader struct {
	io.ReaderAt
	read atomic.Int64
}

func (r *countingReader) ReadAt(dst []byte, offset int64) (int, error) {
	r.read.Add(int64(len(dst)))
	return r.ReaderAt.ReadAt(dst, offset)
}

func TestAQuestionReadsOnlyItsShareOfTheFile(t *testing.T) {
	table := numbered(600_000, []string{"id", "a", "b"}, func(row, column int) int64 {
		return []int64{int64(row), noise(row, 1), noise(row, 2)}[column]
	})
	count := func(r core.Reader, err error) int64 {
		defer must(r, err).Close()
		return must(stream.Count(t.Context(), r))
	}
	for _, format := range []string{"parquet", "mosaic", "csv"} {
		options := rugo.Options{}
		if format != "csv" {
			options.Format = core.Options{"row-group-size": {"20000"}}
		}
		content := must(os.ReadFile(save(t, filepath.Join(t.TempDir(), "in."+format), table, options)))
		for name, question := range map[string]struct {
			where []string
			ask   func(*rugo.Table) int64
			want  int64
		}{
			"head":  {nil, func(table *rugo.Table) int64 { return count(table.Head(t.Context(), 7)) }, 7},
			"tail":  {nil, func(table *rugo.Table) int64 { return count(table.Tail(t.Context(), 20_001)) }, 20_001},
			"count": {nil, func(table *rugo.Table) int64 { return must(table.Count(t.Context())) }, 600_000},
			"where": {[]string{"id >= 39999", "id < 40002"}, func(table *rugo.Table) int64 { return count(table.Read(t.Context())) }, 3},
		} {
			file := &countingReader{ReaderAt: bytes.NewReader(content)}
			options := checked(t, rugo.Options{Where: must(rugo.ParseWhere(question.where...)), Threads: 2})
			opened := must(rugo.OpenSource(t.Context(), source.ReaderAt("in."+format, file, int64(len(content))), options))
			if got := question.ask(opened); got != question.want {
				t.Errorf("%s of %s: got %d, want %d", name, format, got, question.want)
			}
			if check(opened.Close()); (format != "csv" || name == "head") && file.read.Load() > int64(len(content)/8) {
				t.Errorf("%s of %s read %d of %d bytes", name, format, file.read.Load(), len(content))
			}
		}
	}
}

func TestRowsHoldPlainGoValues(t *testing.T) {
	line := `{"n":1,"s":"x","d":"2024-02-29","t":"01:00:00","m":{"k":1.5},"l":[{"a":true},null],"big":1.000000000000000001,"none":null}`
	options := checked(t, rugo.Options{})
	options.Stated.Columns = map[string]arrow.DataType{
		"d": must(text.ParseType("date")), "t": must(text.ParseType("time[us]")), "m": must(text.ParseType("map<varchar, float32>")),
	}
	table := must(rugo.OpenReader(t.Context(), "pipe", strings.NewReader(line), options))
	defer table.Close()
	var got []any
	for row, err := range table.Rows(t.Context()) {
		check(err)
		got = row.Values()
	}
	want := []any{
		int64(1), "x", time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC), time.Hour, [][2]any{{"k", float32(1.5)}},
		[]any{map[string]any{"a": true}, nil}, "1.000000000000000001", nil,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
	if _, _, err := rugo.Column[float64](t.Context(), table, "n"); err == nil {
		t.Error("an int64 column was read as float64")
	}
}

func TestErrorsAreTyped(t *testing.T) {
	convert := func(source, dest string, options rugo.Options) error {
		_, err := rugo.Convert(t.Context(), source, dest, checked(t, options))
		return err
	}
	good, out := writeFile(t, "good.csv", "a\n1\n"), filepath.Join(t.TempDir(), "out.parquet")
	_, mismatch := rugo.Merge(t.Context(), []string{good, writeFile(t, "other.csv", "b\n1\n")}, out, rugo.Options{})
	data, _ := errors.AsType[*core.DataError](convert(writeFile(t, "bad.csv", "a,b\n1,2\n3,4,5\n6,7\n"), out, rugo.Options{}))
	for name, typed := range map[string]bool{
		"missing":     errors.Is(convert("missing.csv", out, rugo.Options{}), fs.ErrNotExist),
		"exists":      errors.Is(convert(good, good, rugo.Options{}), rugo.ErrExists),
		"remote":      errors.Is(convert("http://localhost/a.csv", out, rugo.Options{}), rugo.ErrRemote),
		"unsupported": errors.Is(convert(good, out+".bz2", rugo.Options{}), errors.ErrUnsupported),
		"column":      errors.As(convert(good, out, rugo.Options{Columns: []string{"b"}}), new(*core.UnknownColumnError)),
		"option":      errors.As(convert(good, out, rugo.Options{Format: core.Options{"level": {"x"}}}), new(*core.OptionError)),
		"mismatch":    errors.As(mismatch, new(*rugo.MismatchError)),
		"line":        data != nil && data.Line == 3,
	} {
		if !typed {
			t.Errorf("%s: the error has another type", name)
		}
	}
}

func TestDiffByKeyAgreesWithAPlainCount(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 20 {
		var (
			tables [2]*rugo.Table
			// surplus is, for each key and value, the left's rows less the right's.
			surplus [30][3]int64
		)
		for side, sign := range []int64{1, -1} {
			var content strings.Builder
			for range 1 + random.IntN(60) {
				key, value := random.IntN(30), random.IntN(3)
				surplus[key][value] += sign
				fmt.Fprintf(&content, `{"key":%d,"value":%s}`+"\n", key, []string{"null", `""`, `"x"`}[value])
			}
			tables[side] = must(rugo.OpenBytes(t.Context(), "in.jsonl", []byte(content.String()), checked(t, rugo.Options{Memory: 4096})))
		}
		var want rugo.RowDiff
		for _, values := range surplus {
			var left, right int64
			for _, n := range values {
				left, right = left+max(n, 0), right+max(-n, 0)
			}
			want.Changed, want.Removed, want.Added = want.Changed+min(left, right), want.Removed+max(left-right, 0), want.Added+max(right-left, 0)
		}
		if got := must(rugo.DiffRows(t.Context(), tables[0], tables[1], []string{"key"}, 0)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		check(errors.Join(tables[0].Close(), tables[1].Close()))
	}
}

func TestSummariesOfManyBatchesAreExactOrMarked(t *testing.T) {
	const rows = 400_000
	// Neighbours this large have the same float, so only an exact comparison finds the ends.
	cell := func(row, column int) int64 { return []int64{1<<62 + int64(row*7919%rows), int64(row % 1000)}[column] }
	path := save(t, filepath.Join(t.TempDir(), "in.parquet"), numbered(rows, []string{"many", "few"}, cell), rugo.Options{})
	table := must(rugo.Open(t.Context(), path, checked(t, rugo.Options{})))
	defer table.Close()
	summaries := must(table.Summarize(t.Context()))
	many, few := summaries[0], summaries[1]
	if many.Bounds.String() != fmt.Sprint([]int64{1 << 62, 1<<62 + rows - 1}) || !many.DistinctEstimated || math.Abs(float64(many.DistinctCount)/rows-1) > 0.03 {
		t.Errorf("%+v", many)
	}
	if few.Bounds.String() != "[0 999]" || few.DistinctEstimated || few.DistinctCount != 1000 || *few.Mean != 499.5 {
		t.Errorf("%+v", few)
	}
}

func TestByDefaultAValueOutlivesItsBatch(t *testing.T) {
	var content strings.Builder
	for row := range 300_000 {
		fmt.Fprintf(&content, "%d,word%d\n", row, row)
	}
	source := writeFile(t, "in.csv", "id,word\n"+content.String())
	for _, format := range fiveFormats {
		path := filepath.Join(t.TempDir(), "in."+format)
		must(rugo.Convert(t.Context(), source, path, rugo.Options{}))
		table := must(rugo.Open(t.Context(), path, rugo.Options{}))
		kept := map[int64]string{}
		for batch, err := range table.Batches(t.Context()) {
			check(err)
			kept[batch.Column(0).(*array.Int64).Value(0)] = batch.Column(1).(*array.String).Value(0)
		}
		check(table.Close())
		for id, word := range kept {
			if word != fmt.Sprint("word", id) {
				t.Errorf("%s: row %d now holds %q", format, id, word)
			}
		}
	}
}

func TestAStalledStreamHoldsUpNeitherACancelledCallNorClose(t *testing.T) {
	stalled, sender := io.Pipe()
	defer sender.Close()
	go fmt.Fprint(sender, "a,b\n"+strings.Repeat("1,2\n", 1_500_000))
	table := must(rugo.OpenReader(t.Context(), "in.csv", stalled, checked(t, rugo.Options{})))
	defer table.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := table.Count(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	head := must(table.Head(t.Context(), 3))
	if rows := must(stream.Count(t.Context(), head)); rows != 3 || head.Close() != nil {
		t.Errorf("then read %d rows", rows)
	}
}

func TestAConvertedFileIsIdenticalToItsSource(t *testing.T) {
	for _, name := range []string{"single_nan", "nulls.snappy", "nullable.impala", "page_v2_empty_compressed", "floating_orders_nan_count", "nested_maps.snappy"} {
		source := formattest.Shared(t, "parquet-testing/"+name+".parquet")
		for _, format := range fiveFormats {
			dest := filepath.Join(t.TempDir(), "out."+format)
			must(rugo.Convert(t.Context(), source, dest, rugo.Options{Verify: true}))
			left, right, err := rugo.OpenPair(t.Context(), source, dest, checked(t, rugo.Options{}))
			check(err)
			if diff := must(rugo.DiffRows(t.Context(), left, right, nil, 1)); !diff.Identical() {
				t.Errorf("%s as %s: %+v", name, format, diff)
			}
			check(errors.Join(left.Close(), right.Close()))
		}
	}
}

func TestACrowdedKeyGivesTheSameDiffInLittleMemory(t *testing.T) {
	side := func(rows, changed int) string {
		return save(t, filepath.Join(t.TempDir(), "in.arrow"), numbered(rows, []string{"key", "value"}, func(row, column int) int64 {
			if row%changed == changed-1 {
				return int64(column * (1000 + changed))
			}
			return int64(row % []int{3, 500}[column])
		}), rugo.Options{})
	}
	diff := func(a, b string, memory int64) rugo.RowDiff {
		left, right, err := rugo.OpenPair(t.Context(), a, b, rugo.Options{Memory: memory})
		check(err)
		defer left.Close()
		defer right.Close()
		return must(rugo.DiffRows(t.Context(), left, right, []string{"key"}, 5))
	}
	base := side(30_000, 1<<20)
	for _, other := range []string{side(30_000, 7), side(30_100, 1<<20), side(29_000, 9000), side(30_010, 30_000)} {
		if got, want := diff(base, other, 64<<10), diff(base, other, 0); !reflect.DeepEqual(got, want) || want.Identical() {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}
