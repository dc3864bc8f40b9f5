package jsonl

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
)

func benchmarkRows(change func(*rand.Rand, []string) []string) []string {
	random := rand.New(rand.NewPCG(1, 1))
	rows := make([]string, 50_000)
	for i := range rows {
		members := []string{
			fmt.Sprintf(`"id":%d`, i),
			fmt.Sprintf(`"price":%.2f`, 1000*random.Float64()),
			fmt.Sprintf(`"score":%v`, random.Float64()),
			fmt.Sprintf(`"in_stock":%t`, random.IntN(2) == 0),
			fmt.Sprintf(`"title":"%s"`, strings.Repeat("word ", 1+random.IntN(8))),
			fmt.Sprintf(`"seller":{"id":%d,"country":"NO"}`, random.IntN(9999)),
			fmt.Sprintf(`"sizes":[{"eu":%d},{"eu":40}]`, 30+random.IntN(9)),
			`"added":"2024-01-31"`,
		}
		rows[i] = "{" + strings.Join(change(random, members), ",") + "}"
	}
	return rows
}

func BenchmarkRead(b *testing.B) {
	rows := benchmarkRows(func(_ *rand.Rand, members []string) []string { return members })
	shuffled := benchmarkRows(func(random *rand.Rand, members []string) []string {
		random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		return members
	})
	missing := benchmarkRows(func(random *rand.Rand, members []string) []string {
		return slices.DeleteFunc(members, func(string) bool { return random.IntN(3) == 0 })
	})
	array := "[" + strings.Join(rows, ",") + "]"
	var pretty bytes.Buffer
	if err := json.Indent(&pretty, []byte(array), "", "  "); err != nil {
		b.Fatal(err)
	}
	for _, c := range []struct{ name, content string }{
		{"lines", lines(rows...)},
		{"spaced", strings.NewReplacer(":", ": ", ",", ", ").Replace(lines(rows...))},
		{"escaped", strings.ReplaceAll(lines(rows...), "or", `\u00f8r`)},
		{"shuffled", lines(shuffled...)},
		{"missing", lines(missing...)},
		{"array", array},
		{"pretty", pretty.String()},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkScan(b, []byte(c.content), core.Scan{Guess: true}) })
	}
}

func benchmarkScan(b *testing.B, content []byte, scan core.Scan) {
	env := core.Env{Pool: pipeline.NewPool(1, 0), Allocator: &column.Recycler{}}
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		f, err := Format{}.Open(b.Context(), source.Bytes("in", content), core.OpenConfig{Env: env})
		if err != nil {
			b.Fatal(err)
		}
		r, err := f.Scan(b.Context(), scan)
		if err != nil {
			b.Fatal(err)
		}
		for _, err := range core.Batches(b.Context(), r) {
			if err != nil {
				b.Fatal(err)
			}
		}
		r.Close()
		f.Close()
	}
}
