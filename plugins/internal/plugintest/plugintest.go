// Package plugintest has what the tests of the host and of its plugins share.
package plugintest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// Check ends the test at an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError expects an error whose message has every one of the parts.
func WantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

// Equal compares texts, apart from indentation and the space around them.
func Equal(t testing.TB, got, want string) {
	t.Helper()
	want = strings.TrimSpace(strings.ReplaceAll(want, "\t", ""))
	if got = strings.TrimSpace(got); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

// Table makes a table from columns such as "id: int64, tags: list<varchar>" and
// a JSON object for each row.
func Table(t testing.TB, columns string, rows ...string) formattest.Table {
	t.Helper()
	rowType, err := text.ParseType("struct<" + columns + ">")
	Check(t, err)
	builder, err := jsonvalue.NewBuilder(memory.NewGoAllocator(), rowType)
	Check(t, err)
	for _, row := range rows {
		Check(t, builder.Append([]byte(row)))
	}
	data, err := builder.Finish()
	Check(t, err)
	batch := array.RecordFromStructArray(column.NewArray(data).(*array.Struct), nil)
	return formattest.Table{Schema: batch.Schema(), Batches: []arrow.RecordBatch{batch}}
}

// Show has a line of names and types, and then a JSON array for each row.
func Show(t testing.TB, table formattest.Table) string {
	t.Helper()
	var names []string
	for _, field := range table.Schema.Fields() {
		names = append(names, field.Name+": "+text.TypeName(field.Type))
	}
	shown := []byte(strings.Join(names, ", "))
	for _, batch := range table.Batches {
		appenders := make([]text.Appender, batch.NumCols())
		for i, values := range batch.Columns() {
			var err error
			appenders[i], err = text.JSON(values)
			Check(t, err)
		}
		for row := range int(batch.NumRows()) {
			separator := "\n["
			for _, cell := range appenders {
				shown, separator = cell(append(shown, separator...), row), ","
			}
			shown = append(shown, ']')
		}
	}
	return string(shown)
}

// Notes gathers what a format remarks.
type Notes struct {
	mutex sync.Mutex
	lines []string
}

// Env returns one whose notes come to n.
func (n *Notes) Env() core.Env {
	return core.Env{Note: func(note core.Note) {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		n.lines = append(n.lines, note.String())
	}}
}

func (n *Notes) String() string { return strings.Join(n.lines, "\n") }

// Read shows the whole of a file, and then a line for each note.
func Read(t testing.TB, format core.Format, content []byte, config core.OpenConfig) string {
	t.Helper()
	var notes Notes
	config.Env.Note = notes.Env().Note
	table, err := formattest.ReadAll(t.Context(), format, content, config, core.Scan{})
	Check(t, err)
	return Show(t, table) + "\n" + notes.String()
}

// Python returns the interpreter that RUGO_TEST_PYTHON names, or skips the test.
func Python(t testing.TB) string {
	t.Helper()
	python := os.Getenv("RUGO_TEST_PYTHON")
	if python == "" {
		t.Skip("RUGO_TEST_PYTHON does not name a Python with pyarrow, fastavro and openpyxl")
	}
	python, err := exec.LookPath(python)
	Check(t, err)
	python, err = filepath.Abs(python)
	Check(t, err)
	return python
}

// RunPython pipes input through a script.
func RunPython(t testing.TB, input []byte, arguments ...string) []byte {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), Python(t), arguments...)
	command.Stdin, command.Stderr = strings.NewReader(string(input)), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	return output
}
