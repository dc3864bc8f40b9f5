//go:build unix

package plugins

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/formats/parquet"
	"github.com/rugo/rugo/internal/store/spool"
	"github.com/rugo/rugo/internal/text/infer"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

func TestEveryFormatConformsThroughServe(t *testing.T) {
	for name := range realFormats() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			formattest.Run(t, running(t, program(t, name)))
		})
	}
}

func do(action string) core.Options { return core.Options{"do": {action}} }

func readDoing(ctx context.Context, host *Host, action string) (formattest.Table, error) {
	return formattest.ReadAll(ctx, host, []byte("ab"), core.OpenConfig{Options: do(action)}, core.Scan{})
}

func writeDoing(t *testing.T, host *Host, action string) ([]byte, error) {
	return formattest.WriteAll(t.Context(), host, test.Table(t, "n: uint8", `{"n":7}`), core.CreateConfig{Options: do(action)})
}

func wantBroken(t *testing.T, err error, parts ...string) {
	t.Helper()
	test.WantError(t, err, parts...)
	if _, ok := errors.AsType[*Error](err); !ok || errors.Is(err, io.EOF) {
		t.Errorf("%v is not the plugin's fault", err)
	}
}

func TestACrashIsNeverTheEnd(t *testing.T) {
	for action, want := range map[string][]string{
		"crash": {"stopped unexpectedly (exit status 2)", "\n  panic: the plugin fell over"},
		"exit":  {"stopped unexpectedly (exit status 0)", "\n  giving  [31mup"},
	} {
		_, err := readDoing(t.Context(), running(t, program(t, "scripted")), action)
		wantBroken(t, err, want...)
		_, err = writeDoing(t, running(t, program(t, "scripted")), action)
		wantBroken(t, err, want...)
	}
}

func TestBatchesMustKeepToTheSchema(t *testing.T) {
	host := running(t, program(t, "scripted"))
	for action, want := range map[string]string{
		"other type": "differ from its schema", "bad text": "malformed", "bad offsets": "malformed", "bad null": "null",
	} {
		_, err := readDoing(t.Context(), host, action)
		wantBroken(t, err, "sample", want)
	}
}

func TestErrorsKeepTheirTypes(t *testing.T) {
	host := running(t, program(t, "scripted"))
	_, err := readDoing(t.Context(), host, "data")
	if data, ok := errors.AsType[*core.DataError](err); !ok || data.Path != "sample" || data.Line != 812 || data.Column != "fare" || !errors.Is(err, core.ErrLimit) {
		t.Errorf("a data error came as %#v", err)
	}
	_, err = writeDoing(t, host, "option")
	if option, ok := errors.AsType[*core.OptionError](err); !ok || option.Error() != "--do: not that" {
		t.Errorf("an option error came as %#v", err)
	}
	if _, err = readDoing(t.Context(), host, "unsupported"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("an unsupported file came as %#v", err)
	}
	for action, want := range map[string]string{"cut": "cut short", "panic": "internal error: a bug"} {
		_, err = readDoing(t.Context(), host, action)
		test.WantError(t, err, want)
	}
	_, err = host.Open(t.Context(), source.Bytes("a", nil), core.OpenConfig{Options: core.Options{"other": {"1"}}})
	test.WantError(t, err, "--other")
}

func TestRequestsAndNotesCrossTheWire(t *testing.T) {
	host := running(t, program(t, "scripted"))
	config := core.OpenConfig{Options: do("echo"), Env: core.Env{Pool: pipeline.NewPool(7, 0)}}
	scan := core.Scan{Columns: []string{"text"}, Where: []core.Predicate{{Column: "text", Op: core.Greater, Value: "a"}}, Limit: 5}
	table, err := formattest.ReadAll(t.Context(), host, nil, config, scan)
	test.Check(t, err)
	test.Equal(t, test.Show(t, table), "text: varchar\n"+`["[text] [{text > a false  [] []}] 5 7"]`)
	test.Equal(t, test.Read(t, host, []byte("ab"), core.OpenConfig{Options: do("note")}), "text: varchar\n[\"ab\"]\nsample, line 3: a remark")

	var notes test.Notes
	content, err := formattest.WriteAll(t.Context(), host, test.Table(t, "n: uint8", `{"n":7}`), core.CreateConfig{Options: do("note"), Env: notes.Env()})
	test.Check(t, err)
	test.Equal(t, string(content)+" "+notes.String(), "int64:[7] line 3: a remark")
}

func TestValuesPassGRPCsUsualLimit(t *testing.T) {
	host, large := running(t, program(t, "scripted")), strings.Repeat("x", 6<<20)
	table, err := formattest.ReadAll(t.Context(), host, []byte(large), core.OpenConfig{}, core.Scan{})
	test.Check(t, err)
	content, err := formattest.WriteAll(t.Context(), host, table, core.CreateConfig{})
	if test.Check(t, err); !bytes.Contains(content, []byte(large)) {
		t.Errorf("%d bytes came back", len(content))
	}
}

func TestAHungPluginCanBeCancelled(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := readDoing(ctx, running(t, program(t, "scripted")), "hang"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func readText(t *testing.T, host *Host, src core.Source, tempDir string) (string, error) {
	file, err := host.Open(t.Context(), src, core.OpenConfig{Env: core.Env{TempDir: tempDir}})
	if err != nil {
		return "", err
	}
	defer file.Close()
	rows, err := file.Scan(t.Context(), core.Scan{})
	if err != nil {
		return "", err
	}
	defer rows.Close()
	batch, err := rows.Read(t.Context())
	if err != nil {
		return "", err
	}
	return batch.Column(0).ValueStr(0), nil
}

func TestEveryKindOfSource(t *testing.T) {
	host, tempDir := running(t, program(t, "scripted")), t.TempDir()
	t.Chdir(t.TempDir())
	test.Check(t, os.WriteFile("relative", []byte("ab"), 0o600))
	open, err := os.Open("relative")
	test.Check(t, err)
	defer open.Close()
	pipe := spool.New(t.Context(), "pipe", strings.NewReader("ab"), "")
	defer pipe.Close()
	for _, src := range []core.Source{pipe, source.File("relative", open, 2), source.File(fmt.Sprint("/dev/fd/", open.Fd()), open, 2)} {
		if got, err := readText(t, host, src, tempDir); got != "ab" || err != nil {
			t.Errorf("%s: got %q and %v", src.Name(), got, err)
		}
	}

	cut := spool.New(t.Context(), "cut", iotest.ErrReader(io.ErrUnexpectedEOF), "")
	defer cut.Close()
	_, err = readText(t, host, cut, tempDir)
	test.WantError(t, err, "cut: unexpected EOF")
	_, err = readText(t, host, source.File("relative", open, 3), tempDir)
	test.WantError(t, err, "shrank")
	if left, _ := filepath.Glob(filepath.Join(tempDir, "*")); len(left) > 0 {
		t.Errorf("%v were left behind", left)
	}
}

func TestManyFilesAtOnce(t *testing.T) {
	host := running(t, program(t, "scripted"))
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			want := fmt.Sprint("file ", i)
			if got, err := readText(t, host, source.Bytes("a", []byte(want)), ""); got != want || err != nil {
				t.Errorf("got %q and %v, want %q", got, err, want)
			}
		})
	}
	all.Wait()
}

func encoded(t *testing.T, format core.Format, columns string, rows ...string) []byte {
	content, err := formattest.WriteAll(t.Context(), format, test.Table(t, columns, rows...), core.CreateConfig{})
	test.Check(t, err)
	return content
}

func TestTheHostInfersUntypedText(t *testing.T) {
	host := running(t, program(t, "untyped"))
	content := encoded(t, parquet.Format{}, "n: varchar, zip: varchar, day: varchar, typed: int8",
		`{"n":"1","zip":"10001","day":"01/02/2024","typed":1}`, `{"n":"NA","zip":""}`, `{"n":"2.5","zip":"00501"}`)
	test.Equal(t, test.Read(t, host, content, core.OpenConfig{}), `n: float64, zip: varchar, day: varchar, typed: int8
		[1.0,"10001","01/02/2024",1]
		[null,"",null,null]
		[2.5,"00501",null,null]
		sample, line 1, column "day": read as text because of "01/02/2024": no value shows whether day or month comes first; --date-order decides`)

	config := core.OpenConfig{Options: core.Options{"date-order": {"dmy"}}}
	config.Stated.Columns = map[string]arrow.DataType{"n": arrow.PrimitiveTypes.Float32}
	table, err := formattest.ReadAll(t.Context(), host, content, config, core.Scan{Columns: []string{"day", "n"}, Limit: 1})
	test.Check(t, err)
	test.Equal(t, test.Show(t, table), "day: date, n: float32\n[\"2024-02-01\",1.0]")

	config.Stated.Columns["n"] = arrow.PrimitiveTypes.Int64
	_, err = formattest.ReadAll(t.Context(), host, content, config, core.Scan{})
	test.WantError(t, err, `sample, line 3, column "n"`)
}

func TestEvidenceGivesSeveralFilesEqualTypes(t *testing.T) {
	sheets, texts := running(t, program(t, "xlsx")), running(t, program(t, "untyped"))
	hosts := []*Host{sheets, texts}
	contents := [][]byte{encoded(t, sheets, "n: int64, x: float64", `{"n":1,"x":0.5}`), encoded(t, texts, "n: varchar, x: varchar", `{"n":"2.5"}`)}
	var all []core.Evidence
	for i, host := range hosts {
		file, err := host.Open(t.Context(), source.Bytes("a", contents[i]), core.OpenConfig{})
		test.Check(t, err)
		evidence, err := file.Evidence(t.Context())
		test.Check(t, errors.Join(err, file.Close()))
		all = append(all, evidence)
	}
	test.Equal(t, fmt.Sprint(all[0].Explain()), `{[{sheet Sheet1}] [every value is an integer line 2 holds "0.5"]}`)
	for i, evidence := range infer.Together(all) {
		table, err := formattest.ReadAll(t.Context(), hosts[i], contents[i], core.OpenConfig{}, core.Scan{Evidence: evidence})
		test.Check(t, err)
		test.Equal(t, test.Show(t, table), "n: float64, x: float64\n"+[]string{"[1.0,0.5]", "[2.5,null]"}[i])
	}
}

func TestRejectedRowsReachTheHost(t *testing.T) {
	var rejected []string
	config := core.OpenConfig{Reject: func(row core.RejectedRow) {
		rejected = append(rejected, fmt.Sprintf("%s %d %s", row.Path, row.Line, row.Text))
	}}
	got := test.Read(t, running(t, program(t, "jsonl")), []byte("{\"a\":1}\n{oops}\n{\"a\":2}\n"), config)
	test.Equal(t, got+strings.Join(rejected, "\n"), "a: int64\n[1]\n[2]\nsample 2 {oops}")
}

func TestRowGroupsCrossTheWire(t *testing.T) {
	content := encoded(t, parquet.Format{}, "n: int64, s: varchar, l: list<date>", `{"n":1,"l":["2024-01-31"]}`, `{"n":5}`)
	var shown []string
	for _, format := range []core.Format{running(t, program(t, "parquet")), parquet.Format{}} {
		file, err := format.Open(t.Context(), source.Bytes("a", content), core.OpenConfig{})
		test.Check(t, err)
		groups, err := file.RowGroups(t.Context(), nil)
		test.Check(t, errors.Join(err, file.Close()))
		shown = append(shown, fmt.Sprint(groups))
	}
	if test.Equal(t, shown[0], shown[1]); !strings.Contains(shown[0], "[1 5]") {
		t.Errorf("no bounds in %s", shown[0])
	}
}

func TestDeepNestingCrossesTheWire(t *testing.T) {
	const depth = 100
	table := test.Table(t, "a: "+strings.Repeat("list<", depth)+"int64"+strings.Repeat(">", depth),
		`{"a":`+strings.Repeat("[", depth)+"1"+strings.Repeat("]", depth)+"}")
	host := running(t, program(t, "avro"))
	content, err := formattest.WriteAll(t.Context(), host, table, core.CreateConfig{})
	test.Check(t, err)
	test.Equal(t, test.Read(t, host, content, core.OpenConfig{}), test.Show(t, table))
}
