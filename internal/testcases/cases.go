// Package testcases loads the inputs of testdata/cases, and checks what a
// reader made of them.
package testcases

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Case is one input and its right result.
type Case struct {
	Name string `json:"-"`
	// FileName is the input's own name, such as input.csv.
	FileName string   `json:"input"`
	Args     []string `json:"args"`

	Columns       []struct{ Name, Type string } `json:"columns"`
	Rows          [][]any                       `json:"rows"`
	NumRows       int                           `json:"num_rows"`
	FirstRows     [][]any                       `json:"first_rows"`
	LastRows      [][]any                       `json:"last_rows"`
	ErrorMentions []string                      `json:"error_mentions"`

	folder string
}

// Load reads every case under the project's root.
func Load(t testing.TB, root string) []Case {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(root, "testdata", "cases", "*", "expected.json"))
	if len(paths) == 0 {
		t.Fatalf("no cases under %s", root)
	}
	cases := make([]Case, len(paths))
	for i, path := range paths {
		c := &cases[i]
		content, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(content, c)
		}
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		c.folder = filepath.Dir(path)
		c.Name = filepath.Base(c.folder)
		if inputs, _ := filepath.Glob(filepath.Join(c.folder, "input*")); len(inputs) > 0 {
			c.FileName, c.NumRows, c.FirstRows = filepath.Base(inputs[0]), len(c.Rows), c.Rows
		}
	}
	return cases
}

// Path is that of the case's file or folder, or "" if the input is generated.
func (c Case) Path() string {
	path := filepath.Join(c.folder, c.FileName)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// Input reads or generates the case's file.
func (c Case) Input(t testing.TB) []byte {
	t.Helper()
	const late = 299_999
	switch c.Name {
	case "csv-late-day-month-order":
		return generate("id,shipped\n", late, func(int) string { return "%d,03/04/2024\n" }, "300000,03/28/2024\n")
	case "csv-late-fraction":
		return generate("id,amount\n", late, func(i int) string { return fmt.Sprintln("%d," + fmt.Sprint(i%100)) }, "300000,19.75\n")
	case "csv-late-text":
		return generate("id,dose\n", late, func(i int) string { return []string{"%d,NA\n", "%d,1.50\n"}[i%2] }, "300000,trace\n")
	case "csv-many-quoted-newlines":
		return generate("id,body\n", 150_000, func(int) string { return "%d,\"a\n7,b\n8,c\n9,d\"\n" }, "")
	case "jsonl-late-key":
		return generate("", late, func(int) string { return "{\"id\":%d}\n" }, "{\"id\":300000,\"refund\":12}\n")
	}
	content, err := os.ReadFile(filepath.Join(c.folder, c.FileName))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// generate puts each row's number, from 1, into the layout that it is given.
func generate(first string, rows int, layout func(row int) string, last string) []byte {
	content := []byte(first)
	for row := 1; row <= rows; row++ {
		content = fmt.Appendf(content, layout(row), row)
	}
	return append(content, last...)
}
