package plan_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/plan"
)

func TestAHugeListExplodesInBatches(t *testing.T) {
	const items = 300_000
	content := fmt.Sprintf(`{"note":"%s","n":[%s0]}`, strings.Repeat("x", 100), strings.Repeat("7,", items-1))
	opened := must(rugo.OpenBytes(t.Context(), "in.jsonl", []byte(content), rugo.Options{Explode: []string{"n"}}))
	defer opened.Close()
	var rows int64
	for batch, err := range opened.Batches(t.Context()) {
		if size := column.BatchSize(must(batch, err)); size > 2<<20 {
			t.Fatalf("a batch has %d bytes", size)
		}
		rows += batch.NumRows()
	}
	if rows != items {
		t.Errorf("%d rows", rows)
	}
}

// nestedFiles writes the same rows as JSON, and as a folder of two files in a typed format.
func nestedFiles(t *testing.T, random *rand.Rand, format string) (text, folder string) {
	orNull := func(value string) string { return []string{value, value, value, "null"}[random.IntN(4)] }
	number := func() string { return orNull(fmt.Sprint(random.IntN(5))) }
	lines := []string{`{"id":0,"u":{"a":1,"h":{"x":1,"y":"s"},"b":2},"l":[{"p":1,"q":2}]}`}
	for id := 1; id < 60; id++ {
		var items []string
		for range random.IntN(3) {
			items = append(items, orNull(fmt.Sprintf(`{"p":%s,"q":%s}`, number(), number())))
		}
		home := orNull(fmt.Sprintf(`{"x":%s,"y":"s%d"}`, number(), id))
		user := orNull(fmt.Sprintf(`{"a":%s,"h":%s,"b":%s}`, number(), home, number()))
		lines = append(lines, fmt.Sprintf(`{"id":%d,"u":%s,"l":%s}`, id, user, orNull("["+strings.Join(items, ",")+"]")))
	}
	text, folder = filepath.Join(t.TempDir(), "in.jsonl"), t.TempDir()
	must(0, os.WriteFile(text, []byte(strings.Join(lines, "\n")), 0o600))
	must(rugo.Split(t.Context(), text, rugo.Splitting{Rows: 40, Dir: folder}, rugo.Options{To: format}))
	return text, folder
}

func TestPushDownChangesNoResultOfNestedNames(t *testing.T) {
	for seed := range 18 {
		random := rand.New(rand.NewPCG(uint64(seed), 12))
		text, folder := nestedFiles(t, random, []string{"parquet", "arrow", "mosaic"}[seed%3])
		var stages []plan.Stage
		names := []string{"id", "u.a", "u.b", "u.h.x"}
		if random.IntN(2) == 0 {
			stages, names = append(stages, plan.Explode("l")), append(names, "l.p", "l.q")
		}
		if random.IntN(2) == 0 {
			stages = append(stages, plan.Flatten{})
		}
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		condition := fmt.Sprintf("%s in (1, 3) or not (%s >= 2 and %s is not null)", names[0], names[1], names[random.IntN(len(names))])
		stages = append(stages, plan.Filter(must(rugo.ParseWhere(condition))))
		stages = append(stages, []plan.Stage{plan.Pick(names[1:3]), plan.Drop(names[1:3]), plan.Drop{"u.h.y", "id"}}[random.IntN(3)])
		stages = append(stages, plan.Rename{Clean: true})
		plain := []plan.Stage{opaque{}}
		for _, stage := range stages {
			plain = append(plain, opaque{stage})
		}
		fromText := answers(t, text, plain, 5)["read"]
		for _, location := range []string{text, folder, must(filepath.Glob(folder + "/*"))[0]} {
			got := answers(t, location, stages, 5)
			for verb, want := range answers(t, location, plain, 5) {
				if got[verb] != want || !strings.HasPrefix(fromText, got["read"]) {
					t.Fatalf("seed %d, %s of %s with %v:\ngot\n%s\nwant\n%s", seed, verb, filepath.Base(location), stages, got[verb], want)
				}
			}
		}
	}
}

func TestParquetReadsOnlyTheLeavesThatAreWanted(t *testing.T) {
	var lines strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		fmt.Fprintf(&lines, `{"u":{"big":"%x%x%x%x","n":1},"l":[{"big":"%[1]x%x%x%x","n":2}]}`+"\n", random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64())
	}
	path := filepath.Join(t.TempDir(), "in.parquet")
	must(rugo.Convert(t.Context(), "-", path, rugo.Options{Stdin: strings.NewReader(lines.String())}))
	for want, options := range map[string]rugo.Options{
		`{"u.n":1}`:     {Columns: []string{"u.n"}},
		`{"u":{"n":1}}`: {Drop: []string{"u.big", "l"}},
		`{"l.n":2}`:     {Explode: []string{"l"}, Flatten: true, Columns: []string{"l.n"}, Where: must(rugo.ParseWhere("u.n = 1"))},
	} {
		var (
			out  strings.Builder
			read int64
		)
		options.To, options.Stdout, options.Progress = "jsonl", &out, func(done, _ int64) { read = done }
		must(rugo.Convert(t.Context(), path, "-", options))
		if out.String() != strings.Repeat(want+"\n", 20_000) || read > must(os.Stat(path)).Size()/20 {
			t.Errorf("%s: got %.40q from %d bytes", want, out.String(), read)
		}
	}
}

func TestAConditionSeesALateKey(t *testing.T) {
	content := strings.Repeat(`{"s":"x"}`+"\n", 150_000) + `{"s":"y","late":"b"}`
	opened := must(rugo.OpenBytes(t.Context(), "in.jsonl", []byte(content), rugo.Options{Where: must(rugo.ParseWhere("s = z or late in (b)"))}))
	defer opened.Close()
	if rows := must(opened.Count(t.Context())); rows != 1 {
		t.Errorf("%d rows", rows)
	}
}

func TestALimitHidesNoLateKey(t *testing.T) {
	content := strings.Repeat(`{"u":{"a":1}}`+"\n", 150_000) + `{"new":1,"u":{"z":2}}`
	for _, options := range []rugo.Options{{Drop: []string{"new"}}, {Rename: map[string]string{"new": "n"}}, {Columns: []string{"u.z"}}} {
		options.Limit = 1
		opened := must(rugo.OpenBytes(t.Context(), "in.jsonl", []byte(content), options))
		var rows int64
		for batch, err := range opened.Batches(t.Context()) {
			rows += must(batch, err).NumRows()
		}
		if must(0, opened.Close()); rows != 1 {
			t.Errorf("%+v: %d rows", options, rows)
		}
	}
}
