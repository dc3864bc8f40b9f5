package rugo_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/formats/parquet"
	"github.com/rugo/rugo/internal/text"
)

var fiveFormats = []string{"csv", "jsonl", "parquet", "mosaic", "arrow"}

func everydaySchema() *arrow.Schema {
	var types []arrow.DataType
	for _, name := range []string{
		"int64", "uint32", "float64", "bool", "varchar", "binary", "date", "timestamp[us]", "timestamp[ns, UTC]",
		"decimal(20,4)", "uuid", "list<varchar>", "struct<a: int32, b: list<float32>>", "map<varchar, int64>",
	} {
		types = append(types, must(text.ParseType(name)))
	}
	return formattest.SchemaOf(types...)
}

// stating gives the schema to a format that records none.
func stating(format string, schema *arrow.Schema, options rugo.Options) rugo.Options {
	if format == "csv" || format == "jsonl" {
		options.Stated.Schema = schema
	}
	return options
}

func TestEveryPairOfFormatsKeepsAndVerifiesEveryValue(t *testing.T) {
	generator := formattest.NewGenerator(1)
	generator.Mild = true
	want, dir := generator.Table(everydaySchema(), 300, 1, 200), t.TempDir()
	for _, from := range fiveFormats {
		source := save(t, filepath.Join(dir, "in."+from), want, rugo.Options{Verify: true})
		for _, to := range fiveFormats {
			dest := filepath.Join(dir, from+"."+to)
			if _, err := rugo.Convert(t.Context(), source, dest, checked(t, stating(from, want.Schema, rugo.Options{Verify: true}))); err != nil {
				t.Errorf("%s to %s: %v", from, to, err)
			} else if err := formattest.Compare(load(t, dest, stating(to, want.Schema, rugo.Options{})), want); err != nil {
				t.Errorf("%s to %s: %v", from, to, err)
			}
		}
	}
}

func TestRealFilesSurviveEveryFormat(t *testing.T) {
	for _, name := range []string{"space_missions.parquet", "birdstrikes.csv", "zipcodes.csv", "seattle-weather.csv", "unemployment.tsv", "penguins.json"} {
		source := formattest.Shared(t, "real/"+name)
		want := load(t, source, rugo.Options{})
		for _, to := range fiveFormats {
			dest := filepath.Join(t.TempDir(), "out."+to)
			must(rugo.Convert(t.Context(), source, dest, rugo.Options{Verify: true}))
			if err := formattest.Compare(load(t, dest, stating(to, want.Schema, rugo.Options{})), want); err != nil {
				t.Errorf("%s to %s: %v", name, to, err)
			}
		}
	}
}

// lateFraction hides its one fraction from any sample.
func lateFraction() string {
	return "id,amount\n" + strings.Repeat("1,2\n", 700_003) + "2,19.75\n" + strings.Repeat("1,2\n", 100_001)
}

func TestALateValueRetypesTheColumnWhereverTheOutputGoes(t *testing.T) {
	source := writeFile(t, "late.csv", lateFraction())
	where := must(rugo.ParseWhere("amount = 19.75"))
	var piped bytes.Buffer
	dir := t.TempDir()
	must(rugo.Convert(t.Context(), source, filepath.Join(dir, "file.parquet"), checked(t, rugo.Options{})))
	must(rugo.Convert(t.Context(), "-", "-", checked(t, rugo.Options{To: "parquet", Stdin: strings.NewReader(lateFraction()), Stdout: &piped})))
	check(os.WriteFile(filepath.Join(dir, "piped.parquet"), piped.Bytes(), 0o644))
	must(rugo.Split(t.Context(), source, rugo.Splitting{Rows: 300_000, Dir: dir}, checked(t, rugo.Options{To: "parquet"})))
	must(rugo.Convert(t.Context(), source, filepath.Join(dir, "where.parquet"), checked(t, rugo.Options{Where: where})))

	all := must(rugo.Open(t.Context(), dir, rugo.Options{Where: where}))
	defer all.Close()
	if found, _, err := rugo.Column[float64](t.Context(), all, "amount"); !slices.Equal(found, []float64{19.75, 19.75, 19.75, 19.75}) {
		t.Errorf("found %v, %v", found, err)
	}
}

func TestThreadsAndMemoryChangeNoByte(t *testing.T) {
	source := writeFile(t, "late.csv", lateFraction())
	for _, to := range append(fiveFormats, "csv.gz", "csv.zst") {
		var outputs [2]bytes.Buffer
		must(rugo.Convert(t.Context(), source, "-", rugo.Options{To: to, Stdout: &outputs[0], Threads: 1, Memory: 1}))
		must(rugo.Convert(t.Context(), source, "-", rugo.Options{To: to, Stdout: &outputs[1], Threads: 5}))
		if !bytes.Equal(outputs[0].Bytes(), outputs[1].Bytes()) {
			t.Errorf("%s differs", to)
		}
	}
}

// failingSink fails at its nth write.
type failingSink struct{ left int }

var errDiskFull = errors.New("disk full")

func (s *failingSink) Write(content []byte) (int, error) {
	if s.left--; s.left == -1 {
		return len(content) / 2, errDiskFull
	}
	return len(content), nil
}

func TestAFailureAtAnyWriteIsReported(t *testing.T) {
	for _, to := range append(fiveFormats, "csv.gz", "jsonl.zst") {
		for nth := 0; ; nth++ {
			sink := &failingSink{left: nth}
			_, err := rugo.Convert(t.Context(), "testdata/trips.csv", "-", checked(t, rugo.Options{To: to, Stdout: sink}))
			if sink.left >= 0 {
				check(err)
				break
			}
			if !errors.Is(err, errDiskFull) {
				t.Errorf("%s, write %d: got %v", to, nth, err)
			}
		}
	}
}

func TestASourceThatShrinksOrACancellationLeavesTheOldOutput(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, fault := range []struct {
		cause func(path string)
		want  error
	}{
		{func(path string) { check(os.Truncate(path, 2_000_002)) }, source.ErrShrank},
		{func(string) { cancel() }, context.Canceled},
	} {
		path, dest := writeFile(t, "late.csv", lateFraction()), writeFile(t, "out.parquet", "old")
		options := rugo.Options{Overwrite: true, Progress: func(int64, int64) { fault.cause(path) }}
		if _, err := rugo.Convert(ctx, path, dest, checked(t, options)); !errors.Is(err, fault.want) {
			t.Errorf("got %v, want %v", err, fault.want)
		}
		if left := filesIn(filepath.Dir(dest)); len(left) != 1 || string(must(os.ReadFile(dest))) != "old" {
			t.Errorf("%v left %v", fault.want, left)
		}
	}
}

// faulty is Parquet with a writer that tampers with each batch.
type faulty struct {
	parquet.Format
	tamper func(arrow.RecordBatch) arrow.RecordBatch
}

func (f faulty) Create(ctx context.Context, w io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	writer, err := f.Format.Create(ctx, w, schema, config)
	return faultyWriter{writer, f.tamper}, err
}

type faultyWriter struct {
	core.Writer
	tamper func(arrow.RecordBatch) arrow.RecordBatch
}

func (w faultyWriter) Write(ctx context.Context, batch arrow.RecordBatch) error {
	return w.Writer.Write(ctx, w.tamper(batch))
}

func TestVerifyCatchesAFaultyWriterAndNoPanicEscapes(t *testing.T) {
	path := writeFile(t, "in.csv", "a,b\n1,5\n2,6\n")
	swapped := numbered(2, []string{"a", "b"}, func(row, column int) int64 { return []int64{1, 6, 2, 5}[2*row+column] })
	for want, tamper := range map[string]func(arrow.RecordBatch) arrow.RecordBatch{
		`column "b": verification failed`: func(arrow.RecordBatch) arrow.RecordBatch { return swapped.Batches[0] },
		"2 rows were written, but 1 read": func(batch arrow.RecordBatch) arrow.RecordBatch { return batch.NewSlice(0, 1) },
		"internal error: oops":            func(arrow.RecordBatch) arrow.RecordBatch { panic("oops") },
	} {
		dir := t.TempDir()
		options := rugo.Options{Verify: true, Formats: rugo.Builtins().With(faulty{tamper: tamper})}
		_, err := rugo.Convert(t.Context(), path, filepath.Join(dir, "out.parquet"), options)
		if err == nil || !strings.Contains(err.Error(), want) || len(filesIn(dir)) > 0 {
			t.Errorf("got %v and files %v, want %s", err, filesIn(dir), want)
		}
	}
}

func TestMergeCopiesLargeRowGroupsAndJoinsTinyOnes(t *testing.T) {
	dir := t.TempDir()
	var sources []string
	for i, rows := range []int{110_000, 10, 20, 30} {
		sources = append(sources, save(t, filepath.Join(dir, fmt.Sprint(i, ".parquet")), numbered(rows, []string{"n"}, noise), rugo.Options{}))
	}
	dest := filepath.Join(t.TempDir(), "all.parquet")
	if done := must(rugo.Merge(t.Context(), sources, dest, checked(t, rugo.Options{}))); done.NumRows != 110_060 {
		t.Errorf("reported %d rows", done.NumRows)
	}
	merged := must(rugo.Open(t.Context(), dest, rugo.Options{}))
	defer merged.Close()
	if sizes := must(merged.RowGroupSizes(t.Context())); !slices.Equal(sizes, []int64{110_000, 60}) {
		t.Errorf("row groups of %v rows", sizes)
	}
	if err := formattest.Compare(load(t, dest, rugo.Options{}), load(t, dir, rugo.Options{})); err != nil {
		t.Error(err)
	}
}

func TestAnEncodingWithinAnEncodingIsRestored(t *testing.T) {
	words := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
	want := formattest.NewGenerator(3).Table(formattest.SchemaOf(arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, words)), 40)
	for _, format := range []string{"parquet", "mosaic"} {
		path := save(t, filepath.Join(t.TempDir(), "out."+format), want, rugo.Options{Verify: true})
		if err := formattest.Compare(load(t, path, rugo.Options{}), want); err != nil {
			t.Errorf("%s: %v", format, err)
		}
	}
}
