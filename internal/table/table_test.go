package table_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// inFolderOf changes to a new folder that has the files.
func inFolderOf(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		must(0, errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)))
	}
}

func listed(t *testing.T, lister table.Lister, location string) string {
	entries, err := lister.List(t.Context(), location)
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Below)
	}
	return strings.Join(names, " ")
}

func TestAFolderOrGlobIsItsDataFilesInNaturalOrder(t *testing.T) {
	inFolderOf(t, map[string]string{
		"d/p10.csv": "", "d/p2.csv": "", "d/_k=1/a.csv": "", "d/_SUCCESS": "", "d/.hidden/a.csv": "", "d/~$p.csv": "", "d/z.json": "", "none/_SUCCESS": "",
	})
	for location, want := range map[string]string{
		"d":          "_k=1/a.csv p2.csv p10.csv z.json",
		"d/*.csv":    "p2.csv p10.csv",
		"d/**/a.csv": "_k=1/a.csv",
		"d/_S*":      "_SUCCESS",
		"none":       "none: no files found",
	} {
		if got := listed(t, table.Lister{}, location); got != want {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
}

func TestALayoutClaimsItsFolderBeforeItIsExpanded(t *testing.T) {
	inFolderOf(t, map[string]string{"lake/t/_log/live": "k=1/new.csv", "lake/t/k=1/new.csv": "", "lake/t/k=1/old.csv": ""})
	layout := table.Layout{Name: "a logged", Marker: "_log", Files: func(_ context.Context, _ table.Lister, root string) ([]table.Entry, error) {
		live, err := os.ReadFile(filepath.Join(root, "_log", "live"))
		return []table.Entry{{Path: filepath.Join(root, string(live)), Below: string(live)}}, err
	}}
	for location, want := range map[string]string{
		"lake/t": "k=1/new.csv", "lake/t/k=1": "is a logged table", "lake": "is a logged table", "lake/t/*/*.csv": "k=1/new.csv k=1/old.csv",
	} {
		if got := listed(t, table.Lister{Layouts: []table.Layout{layout}}, location); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
}

func asJSON(t *testing.T, location string, options rugo.Options) (string, error) {
	var out strings.Builder
	options.To, options.Stdout = "jsonl", &out
	_, err := rugo.Convert(t.Context(), location, "-", options)
	return strings.ReplaceAll(out.String(), "\n", ""), err
}

func TestFilesBecomeOneTable(t *testing.T) {
	inFolderOf(t, map[string]string{
		"hive/day=2024-01-02/a.csv": "n\n1\n", "hive/day=__HIVE_DEFAULT_PARTITION__/a.csv": "n\n2.5\n",
		"drift/a.csv": "a,b\n1,x\n", "drift/b.csv": "b,c\ny,2\n",
	})
	for _, one := range []struct {
		location string
		options  rugo.Options
		want     string
	}{
		{"hive", rugo.Options{}, `{"n":1.0,"day":"2024-01-02"}{"n":2.5,"day":null}`},
		{"hive", rugo.Options{Where: must(rugo.ParseWhere("day = 2024-01-02"))}, `{"n":1.0,"day":"2024-01-02"}`},
		{"drift", rugo.Options{Union: true}, `{"a":1,"b":"x","c":null}{"a":null,"b":"y","c":2}`},
		{"drift", rugo.Options{Union: true, Limit: 1}, `{"a":1,"b":"x","c":null}`},
	} {
		if got, err := asJSON(t, one.location, one.options); got != one.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", one.location, got, err, one.want)
		}
	}
	_, err := asJSON(t, "drift", rugo.Options{})
	if mismatch, ok := errors.AsType[*table.MismatchError](err); !ok || mismatch.Column != "a" || !slices.Equal(core.FlagsOf(err), []core.Flag{"union"}) {
		t.Errorf("got %v", err)
	}
}

func TestFilesWithFewOfTheColumnsShareABatch(t *testing.T) {
	const count = 200
	files := map[string]string{}
	for i := range count {
		files[fmt.Sprintf("d/k=%d/a.jsonl", i)] = fmt.Sprintf(`{"c%d":[%[1]d]}`, i)
	}
	inFolderOf(t, files)
	opened := must(rugo.Open(t.Context(), "d", rugo.Options{}))
	defer opened.Close()
	all := must(opened.Arrow(t.Context()))
	defer all.Release()
	if batches := len(all.Column(0).Data().Chunks()); batches != 1 || all.NumRows() != count {
		t.Errorf("%d rows in %d batches", all.NumRows(), batches)
	}
	for row, err := range opened.Rows(t.Context()) {
		k := must(row, err).At(count).(int64)
		want := make([]any, count+1)
		want[k], want[count] = []any{k}, k
		if !reflect.DeepEqual(row.Values(), want) {
			t.Fatalf("got %v", row.Values())
		}
	}
}

func TestTheFirstRowsOfAFolderCostLittle(t *testing.T) {
	for name, large := range map[string]string{"csv": "n\n" + strings.Repeat("7\n", 8<<20), "jsonl": strings.Repeat(`{"n":7}`+"\n", 2<<20)} {
		small := map[string]string{"csv": "n\n0.5\n", "jsonl": `{"n":0.5}`}[name]
		inFolderOf(t, map[string]string{"d/a." + name: small, "d/b." + name: large, "d/c." + name: large})
		for _, where := range [][]string{nil, {"n > 1"}} {
			var read, before int64
			opened := must(rugo.Open(t.Context(), "d", rugo.Options{Where: must(rugo.ParseWhere(where...)), Progress: func(done, _ int64) {
				read, before = read+max(0, done-before), done
			}}))
			rows := must(opened.Head(t.Context(), 2))
			if got := must(stream.Count(t.Context(), rows)); got != 2 || read > int64(len(large)) || rows.Schema().Field(0).Type.ID() != arrow.FLOAT64 {
				t.Errorf("%s, %v: %d rows of %v from %d bytes", name, where, got, rows.Schema(), read)
			}
			must(0, errors.Join(rows.Close(), opened.Close()))
		}
	}
}

// stalled gives its content, and then nothing until the test ends.
func stalled(t *testing.T, content string) io.Reader {
	silent, writer := io.Pipe()
	t.Cleanup(func() { writer.Close() })
	return io.MultiReader(strings.NewReader(content), silent)
}

func TestALimitDoesNotWaitForTheEndOfAStream(t *testing.T) {
	const rows = "n,m\n1,a\n2,b\n3,"
	var arrows strings.Builder
	must(rugo.Convert(t.Context(), "-", "-", rugo.Options{Stdin: strings.NewReader(rows), Stdout: &arrows, To: "arrows"}))
	const endMark = 8
	var zipped strings.Builder
	zipper := gzip.NewWriter(&zipped)
	must(must(io.WriteString(zipper, rows)), zipper.Flush())
	for _, content := range []string{rows, zipped.String(), `[{"n":1,"m":"a"},{"n":2,"m":"b"},{"n":3},{"n`, arrows.String()[:arrows.Len()-endMark]} {
		if got, err := asJSON(t, "-", rugo.Options{Stdin: stalled(t, content), Limit: 2}); got != `{"n":1,"m":"a"}{"n":2,"m":"b"}` {
			t.Errorf("%.20q: got %s, %v", content, got, err)
		}
	}
}

func TestAFileMayBeCompressedTwice(t *testing.T) {
	var zipped strings.Builder
	outer := gzip.NewWriter(&zipped)
	inner := gzip.NewWriter(outer)
	must(must(io.WriteString(inner, "n\n1\n")), errors.Join(inner.Close(), outer.Close()))
	inFolderOf(t, map[string]string{"a.csv.gz": zipped.String()})
	if got, err := asJSON(t, "a.csv.gz", rugo.Options{}); got != `{"n":1}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestALimitOnAnEndlessStreamEndsAtAnError(t *testing.T) {
	rows := "a,b\n" + strings.Repeat("5,6\n", 2<<20)
	for want, options := range map[string]rugo.Options{
		"does not fit date": {Stated: core.StatedTypes{Columns: map[string]arrow.DataType{"a": arrow.FixedWidthTypes.Date32}}},
		`no column "zz"`:    {Where: must(rugo.ParseWhere("zz = 1"))},
		"--quote":           {Format: core.Options{"quote": {"long"}}},
	} {
		options.Stdin, options.Limit = stalled(t, rows), 2
		if _, err := asJSON(t, "-", options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheHeadOfAFolderAgreesWithTheWholeOnHeaders(t *testing.T) {
	inFolderOf(t, map[string]string{
		"named/a.csv": "id,10,20\n7,1,2\n", "named/b.csv": "id,10,20\nb,30,4\nc,5,60\n", "named/c.csv": "id,10,20\n8,1,2\n9,1,2\n",
		"bare/a.csv": "1,2\n3,4\n5,6\n", "bare/b.csv": "7,8\n5,6\n", "bare/c.csv": "9,8\n5,6\n",
	})
	for folder, rows := range map[string]int{"named": 4, "bare": 2} {
		head := must(asJSON(t, folder, rugo.Options{Limit: int64(rows)}))
		if whole := must(asJSON(t, folder, rugo.Options{})); !strings.HasPrefix(whole, head) || strings.Count(head, "{") != rows {
			t.Errorf("%s begins with %s, not with %s", folder, whole, head)
		}
	}
}

func TestARowThatIsStillArrivingIsWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		go func() {
			defer writer.Close()
			for _, piece := range []string{"n,m\n1,a\n2,\"b\n7,z\n", "c", "d\"\n"} {
				_, _ = io.WriteString(writer, piece)
				time.Sleep(time.Minute)
			}
		}()
		if got, err := asJSON(t, "-", rugo.Options{Stdin: reader, Limit: 2, Reject: func(core.RejectedRow) {}}); got != `{"n":1,"m":"a"}{"n":2,"m":"b\n7,z\ncd"}` {
			t.Errorf("got %s, %v", got, err)
		}
		time.Sleep(time.Hour)
	})
}

func TestAWaitForTheEndOfTextIsExplained(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		go func() { _, _ = io.WriteString(writer, "n\n1\n") }()
		var note string
		got, err := asJSON(t, "-", rugo.Options{Stdin: reader, Note: func(given core.Note) {
			note = given.Message
			writer.Close()
		}})
		if got != `{"n":1}` || !strings.Contains(note, "--schema") {
			t.Errorf("got %s, %v, and the note %q", got, err, note)
		}
	})
}
