package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/text/infer"
)

func expect(t *testing.T, got *outcome, want string) {
	t.Helper()
	if got.String() != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func openCounted(t *testing.T, content string) (core.File, *formattest.CountingSource) {
	src := &formattest.CountingSource{Source: source.Bytes("f.csv", []byte(content))}
	f, err := Format{}.Open(t.Context(), src, core.OpenConfig{})
	check(t, err)
	return f, src
}

func TestWrongGuessTakesTwoPasses(t *testing.T) {
	rows := strings.Repeat("12,some text\n", 200_000)
	content := "a,b\n" + rows + "00713,x\n" + rows[:len(rows)/100*37]
	f, src := openCounted(t, content)
	var out outcome
	if err := out.scan(t, f, core.Scan{Guess: true}); !errors.Is(err, core.ErrTypesChanged) {
		t.Fatalf("the first scan gave %v", err)
	}
	check(t, out.scan(t, f, core.Scan{Guess: true}))
	evidence, err := f.Evidence(t.Context())
	check(t, err)
	if reason := evidence.Explain().Reasons[0]; out.schema.Field(0).Type.ID() != arrow.STRING || reason != `line 200,002 holds "00713"` {
		t.Errorf("%s, because %s", out.schema.Field(0).Type, reason)
	}
	if passes := float64(src.Bytes.Load()) / float64(len(content)); passes > 2.6 {
		t.Errorf("read the file %.1f times", passes)
	}
}

func TestLimitReadsOnlyTheHead(t *testing.T) {
	f, src := openCounted(t, "a,b\n"+strings.Repeat("1,x\n", 1_000_000)+"bad row\n")
	var out outcome
	check(t, out.scan(t, f, core.Scan{Limit: 2}))
	expect(t, &out, `a:int64 b:varchar / 1 "x" / 1 "x"`)
	if read := src.Bytes.Load(); read > 1<<20 {
		t.Errorf("read %d bytes", read)
	}
}

func TestTypesDoNotDependOnProjection(t *testing.T) {
	content := "a\tb\n" + strings.Repeat("1.250\t1\n", 150) + "2.500\t0,5\n"
	for _, guess := range []bool{false, true} {
		got := reading{tiny: 64, scan: core.Scan{Columns: []string{"a"}, Guess: guess}}.read(t, content)
		if !strings.HasPrefix(got.String(), "a:varchar") {
			t.Errorf("got %.40s", got)
		}
	}
}

func TestScansGuessSideBySide(t *testing.T) {
	rows := strings.Repeat("1,1\n", 300)
	var out outcome
	f, err := reading{tiny: 64}.open(t, "a,b\n"+rows+"1.5,x\n"+rows, &out)
	check(t, err)
	var readers []core.Reader
	for _, name := range []string{"a", "b"} {
		reader, err := f.Scan(t.Context(), core.Scan{Guess: true, Columns: []string{name}})
		check(t, err)
		defer reader.Close()
		readers = append(readers, reader)
	}
	for _, reader := range readers {
		for _, err := range core.Batches(t.Context(), reader) {
			if err != nil && !errors.Is(err, core.ErrTypesChanged) {
				t.Fatal(err)
			}
		}
	}
	out.schema, out.err = f.Schema(t.Context())
	expect(t, &out, "a:float64 b:varchar")
}

func TestRejects(t *testing.T) {
	const content = "a,b\n1,2\n3\nx,y\n4,\xff\n\"5,6\n7,8\n"
	for _, tiny := range []int{0, 3} {
		r := reading{rejects: true, stated: statedColumns(t, "a=int8"), tiny: tiny, scan: core.Scan{Columns: []string{"b"}}}
		got := r.read(t, content)
		expect(t, got, "b:int64 / 2 / 8")
		if want := []string{"3:3", "4:x,y", "5:4,\xff", `6:"5,6`}; !slices.Equal(got.rejected, want) {
			t.Errorf("rejected %q, want %q", got.rejected, want)
		}
	}
}

func TestSpelling(t *testing.T) {
	const content = "a;b;c;d\n1,50;13/1/2024;NA;7\nNA;;x;8\n"
	to := func(format string) reading {
		return reading{scan: core.Scan{SpellFor: &core.Destination{Format: format}}, stated: statedColumns(t, "d=int8")}
	}
	same := to("csv").read(t, content)
	expect(t, same, `a:spelled b:spelled c:varchar d:int8 / "1,50" "13/1/2024" "NA" 7 / "NA" null "x" 8`)
	if delimiter, _ := same.schema.Metadata().GetValue(delimiterKey); delimiter != ";" {
		t.Errorf("the writer is given the delimiter %q", delimiter)
	}
	expect(t, to("tsv").read(t, content), `a:float64 b:spelled c:varchar d:int8 / 1.5 "13/1/2024" "NA" 7 / null null "x" 8`)
}

func TestFilesTogether(t *testing.T) {
	for _, c := range []struct {
		files, want []string
		spelled     bool
	}{
		{files: []string{"a,b\n1,\n", "b,a,c\ntrue,0.5,x\n"}, want: []string{"a:float64 b:bool / 1.0 null", `b:bool a:float64 c:varchar / true 0.5 "x"`}},
		{files: []string{"a\n1\n", "a\n007\n"}, want: []string{`a:varchar / "1"`, `a:varchar / "007"`}},
		{files: []string{"a\n9007199254740993\n", "a\n0.5\n"}, want: []string{"a:decimal(38,1) / 9007199254740993.0", "a:decimal(38,1) / 0.5"}},
		{files: []string{"a\n1/2/2024\n", "a\n1/13/2024\n"}, want: []string{`a:date / "2024-01-02"`, `a:date / "2024-01-13"`}},
		{files: []string{"a\n1/2/2024\n", "a\n1/13/2024\n", "a\n13/1/2024\n"}, want: []string{`a:varchar / "1/2/2024"`, `a:varchar / "1/13/2024"`, `a:varchar / "13/1/2024"`}},
		{files: []string{"a;\n1.250;\n", "a;\n0,5;\n"}, want: []string{"a:float64 / 1250.0", "a:float64 / 0.5"}},
		{files: []string{"a,\n1.5,\n", "a;\n1,500;\n"}, want: []string{`a:varchar / "1.5"`, `a:varchar / "1,500"`}},
		{spelled: true, files: []string{"a,b\n1/13/2024,1.50\n", "a,b\n13/1/2024,2\n"},
			want: []string{`a:date b:spelled / "2024-01-13" "1.50"`, `a:date b:spelled / "2024-01-13" "2"`}},
		{spelled: true, files: []string{"a;\n1,50;\n", "a,\n2,\n"}, want: []string{"a:float64 / 1.5", "a:float64 / 2.0"}},
	} {
		all := make([]core.Evidence, len(c.files))
		for i, content := range c.files {
			f, _ := openCounted(t, content)
			var err error
			all[i], err = f.Evidence(t.Context())
			check(t, err)
		}
		for i, evidence := range infer.Together(all) {
			scan := core.Scan{Evidence: evidence}
			if c.spelled {
				scan.SpellFor = &core.Destination{Format: "csv"}
			}
			expect(t, reading{scan: scan}.read(t, c.files[i]), c.want[i])
		}
	}
}

// With its schema, nothing in our own text is taken for a title, padding or a dialect.
func TestOwnTextReadsBack(t *testing.T) {
	for _, want := range []string{
		"sep=;\n\n \n\n", "1,2\n3,4\n,\n", " a, a, a\n x, y, z\n", "a,,\nb,,\nc,d,e\n,,\n", "a;b\nc;d\n", "a,b\n\"x\\\"\"y\",\"\\\"\n",
	} {
		var fields []arrow.Field
		for name := range strings.SplitSeq(want[:strings.IndexByte(want, '\n')], ",") {
			fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
		}
		got := reading{stated: core.StatedTypes{Schema: arrow.NewSchema(fields, nil)}}.read(t, want)
		check(t, got.err)
		if rows := int64(strings.Count(want, "\n") - 1); got.rows() != rows || !got.schema.Equal(arrow.NewSchema(fields, nil)) || got.notes != nil {
			t.Errorf("%q gave %s, with the notes %q", want, got, got.notes)
		}
	}
}

func TestManyColumns(t *testing.T) {
	const columns = 100_000
	var header strings.Builder
	for i := range columns {
		fmt.Fprintf(&header, "c%d,", i%50_000)
	}
	f, _ := openCounted(t, header.String()+"\n"+strings.Repeat(strings.Repeat("7,x,", columns/2)+"\n", 3))
	var got outcome
	check(t, got.scan(t, f, core.Scan{}))
	if got.rows() != 3 || got.schema.NumFields() != columns || got.schema.Field(columns-2).Type.ID() != arrow.INT64 {
		t.Errorf("%d rows of %d columns", got.rows(), got.schema.NumFields())
	}
	if got := (reading{}).read(t, strings.Repeat("a,", 3*core.MaxColumns)+"a\n"); !errors.Is(got.err, core.ErrLimit) {
		t.Errorf("too many columns gave %.80s", got)
	}
}

func TestLongFields(t *testing.T) {
	bare, quoted := strings.Repeat("x", 3*longRow), strings.Repeat("a line, \"\"quoted\"\"\r\n", longRow/8)
	got := reading{scan: core.Scan{Guess: true}}.read(t, "a,b\n1,"+bare+"\n2,\""+quoted+"\"\n3,z\n")
	check(t, got.err)
	var values []string
	for _, batch := range got.batches {
		for row := range int(batch.NumRows()) {
			values = append(values, batch.Column(1).ValueStr(row))
		}
	}
	if !slices.Equal(values, []string{bare, strings.ReplaceAll(quoted, `""`, `"`), "z"}) {
		t.Errorf("the %d values are not those of the file", len(values))
	}
}

// endless is a header, then one line again and again.
type endless struct{ header, line string }

func (e endless) ReadAt(dst []byte, offset int64) (int, error) {
	n := copy(dst, e.header[min(offset, int64(len(e.header))):])
	lines := bytes.Repeat([]byte(e.line), len(dst)/len(e.line)+2)
	return n + copy(dst[n:], lines[max(0, offset-int64(len(e.header)))%int64(len(e.line)):]), nil
}

func TestHugeRowsAreRefusedInFlatMemory(t *testing.T) {
	for _, c := range []struct {
		content endless
		size    int64
		want    string
	}{
		{endless{"a,b\n1,x\n2,\"y\n", "3,z\n"}, 100e6, "line 3: a quote opens here, and is never closed"},
		{endless{"a,b\n1,x\n2,\"y\n", "3,z\n"}, 1e12, "line 3: a quoted field, perhaps never closed, is past rugo's limit"},
		{endless{"a,b\n1,x\n2,", "y"}, 1e12, "line 3: a row is past rugo's limit"},
	} {
		allocator := &capped{t: t}
		f, err := Format{}.Open(t.Context(), source.ReaderAt("f.csv", c.content, c.size), core.OpenConfig{Env: core.Env{Allocator: allocator}})
		check(t, err)
		if _, err := f.NumRows(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

// capped fails a test that asks for a large buffer.
type capped struct{ t *testing.T }

func (c *capped) Allocate(size int) []byte {
	if size > 8*longRow {
		c.t.Errorf("allocated %d bytes", size)
	}
	return make([]byte, size)
}
func (c *capped) Reallocate(size int, old []byte) []byte {
	return append(c.Allocate(size)[:0], old...)[:size]
}
func (*capped) Free([]byte) {}

func TestShrunkFileIsAnError(t *testing.T) {
	content := "a,b\n" + strings.Repeat("1,x\n", 100_000)
	f, err := Format{}.Open(t.Context(), source.ReaderAt("f.csv", strings.NewReader(content), int64(len(content))+4), core.OpenConfig{})
	check(t, err)
	if err := new(outcome).scan(t, f, core.Scan{}); !errors.Is(err, source.ErrShrank) || errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestRealFiles(t *testing.T) {
	for name, want := range map[string]string{
		"birdstrikes.csv": "Airport Name:varchar Aircraft Make Model:varchar Effect Amount of damage:varchar Flight Date:date",
		"zipcodes.csv":    "zip_code:varchar latitude:float64", "unemployment.tsv": "id:int64 rate:float64",
	} {
		content, err := os.ReadFile(filepath.Join(formattest.Shared(t, "real"), name))
		check(t, err)
		got := reading{scan: core.Scan{Guess: true}}.read(t, string(content))
		if rows := bytes.Count(bytes.TrimSpace(content), []byte{'\n'}); !strings.HasPrefix(got.String(), want) || got.rows() != int64(rows) || got.notes != nil {
			t.Errorf("%s: %d of %d rows, %.200s, notes %q", name, got.rows(), rows, got, got.notes)
		}
	}
}
