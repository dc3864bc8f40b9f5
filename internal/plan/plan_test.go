package plan_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/sink"
	"github.com/rugo/rugo/internal/table"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// opaque does what a stage does but promises nothing, which turns every push-down and shortcut off.
type opaque struct{ stage plan.Stage }

func (opaque) Keeps() plan.Kept          { return 0 }
func (opaque) Needs(plan.Need) plan.Need { return plan.Need{} }

func (o opaque) Apply(env core.Env, in plan.Rows, _ plan.Need) (plan.Rows, error) {
	if o.stage == nil {
		return in, nil
	}
	return o.stage.Apply(env, in, plan.Need{})
}

// someFiles writes a table as one file or a Hive folder, in small row groups. Every text
// column shows its type in the first row, since a limit takes types from the first rows.
func someFiles(t *testing.T, random *rand.Rand) (location string, columns []string) {
	format := []string{"parquet", "mosaic", "arrow", "csv", "jsonl"}[random.IntN(5)]
	dir, files, id := t.TempDir(), 1+random.IntN(3), 0
	columns = []string{"id", "n", "word", "price"}
	isHive := files > 1 && random.IntN(2) == 0
	for file := range files {
		folder := dir
		if isHive {
			folder = filepath.Join(dir, fmt.Sprint("part=", file))
		}
		must(0, os.MkdirAll(folder, 0o700))
		location = filepath.Join(folder, fmt.Sprint(file, ".", format))
		var w *rugo.Writer
		for range 1 + random.IntN(4) {
			text := "id,n,word,price\n"
			for row := range 1 + random.IntN(40) {
				n := fmt.Sprint(random.IntN(10))
				if row > 0 && random.IntN(5) == 0 {
					n = ""
				}
				text += fmt.Sprintf("%d,%s,w%d,%d.25\n", id, n, random.IntN(4), random.IntN(9))
				id++
			}
			rows := must(must(rugo.OpenBytes(t.Context(), "rows.csv", []byte(text), rugo.Options{})).Read(t.Context()))
			if w == nil {
				w = must(rugo.Create(t.Context(), location, rows.Schema(), rugo.Options{}))
			}
			must(0, errors.Join(w.WriteAll(t.Context(), rows), w.Flush(t.Context()), rows.Close()))
		}
		must(0, errors.Join(w.Finish(t.Context()), w.Close()))
	}
	if isHive {
		columns = append(columns, "part")
	}
	if files > 1 {
		location = dir
	}
	return location, columns
}

func someStages(random *rand.Rand, columns []string) (stages []plan.Stage) {
	ops := []core.Op{core.Equal, core.NotEqual, core.Less, core.GreaterOrEqual, core.IsNull, core.IsNotNull}
	for range random.IntN(5) {
		switch random.IntN(7) {
		case 4, 5, 6:
			stages = append(stages, someArrangement(random, columns))
		case 0:
			stages = append(stages, plan.Limit(1+random.IntN(120)))
		case 1:
			columns = slices.Clone(columns)
			random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
			columns = columns[:1+random.IntN(len(columns))]
			stages = append(stages, plan.Pick(columns))
		default:
			column := columns[random.IntN(len(columns))]
			value := cmp.Or(map[string]string{"id": fmt.Sprint(random.IntN(150)), "word": "w2", "price": "4.25"}[column], fmt.Sprint(random.IntN(3)))
			stages = append(stages, plan.Filter{{Column: column, Op: ops[random.IntN(len(ops))], Value: value}})
		}
	}
	return stages
}

// someArrangement is a stage that looks at all rows together.
func someArrangement(random *rand.Rand, columns []string) plan.Stage {
	var (
		names []string
		keys  []core.SortKey
	)
	for _, index := range random.Perm(len(columns))[:1+random.IntN(min(2, len(columns)))] {
		names = append(names, columns[index])
		keys = append(keys, core.SortKey{Column: columns[index], Descending: random.IntN(2) == 0})
	}
	choices := []plan.Stage{
		plan.Sort{Keys: keys}, plan.Sort{Keys: keys, Limit: random.Int64N(50)},
		plan.Distinct{}, plan.Distinct{Columns: names}, plan.DistinctOn(names),
		plan.Sample{Size: 1 + random.Int64N(60), Seed: random.Uint64()},
	}
	if len(names) < len(columns) {
		choices = append(choices, plan.Distinct{Drop: names})
	}
	return choices[random.IntN(len(choices))]
}

func spell(t *testing.T, r core.Reader, err error) string {
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	var out strings.Builder
	w := must(rugo.NewWriter(t.Context(), &out, "jsonl", r.Schema(), rugo.Options{}))
	defer w.Close()
	must(0, errors.Join(w.WriteAll(t.Context(), r), w.Finish(t.Context())))
	return out.String()
}

// answers has what each verb makes of the stages.
func answers(t *testing.T, location string, stages []plan.Stage, n int64) map[string]string {
	ctx := t.Context()
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	env := core.Env{Allocator: allocator}.WithDefaults()
	config := table.Config{
		Opener:  table.Opener{Env: env, Formats: rugo.Builtins()},
		Options: func(core.Descriptor) (core.Options, error) { return core.Options{}, nil },
	}
	open := func() plan.Plan {
		p := must(plan.Open(ctx, location, must(table.Lister{}.List(ctx, location)), config, stages))
		t.Cleanup(func() { p.Table.Close() })
		return p
	}
	all := map[string]string{"count": fmt.Sprint(must(open().Count(ctx))), "schema": fmt.Sprint(must(open().Schema(ctx)).Fields())}
	rows, err := open().Read(ctx)
	all["read"] = spell(t, rows, err)
	rows, err = open().Head(ctx, n)
	all["head"] = spell(t, rows, err)
	rows, err = open().Tail(ctx, n)
	all["tail"] = spell(t, rows, err)

	// In its own format, a table may keep its spellings or have its row groups copied.
	p := open()
	outputs := sink.Config{Env: env, Formats: rugo.Builtins(), Options: func(_, _ core.Descriptor) (core.Options, error) { return nil, nil }}
	saved := filepath.Join(t.TempDir(), "saved."+p.Table.Describe().Name)
	must(must(outputs.Output(ctx, saved)).Save(ctx, p, sink.Saving{SplicesUnchanged: true}))
	all["save"] = string(must(os.ReadFile(saved)))
	if !p.Table.Describe().IsText() {
		back := must(rugo.Open(ctx, saved, rugo.Options{}))
		defer back.Close()
		rows, err = back.Read(ctx)
		all["save"] = spell(t, rows, err)
	}
	return all
}

func TestPushDownAndShortcutsChangeNoResult(t *testing.T) {
	tables := 60
	if testing.Short() {
		tables = 12
	}
	for seed := range tables {
		random := rand.New(rand.NewPCG(uint64(seed), 11))
		location, columns := someFiles(t, random)
		for range 6 {
			stages, plain := someStages(random, columns), []plan.Stage{opaque{}}
			for _, stage := range stages {
				plain = append(plain, opaque{stage})
			}
			n := random.Int64N(30)
			got := answers(t, location, stages, n)
			for verb, want := range answers(t, location, plain, n) {
				if got[verb] != want {
					t.Fatalf("seed %d, %s of %s with %v, n = %d:\ngot\n%s\nwant\n%s", seed, verb, filepath.Base(location), stages, n, got[verb], want)
				}
			}
		}
	}
}
