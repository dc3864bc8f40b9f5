package mosaiccmd

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text"
)

func (c *call) eachBatch(read readFunc, use func(arrow.RecordBatch) error) error {
	r, err := read()
	if err != nil {
		return err
	}
	defer r.Close()
	for batch, err := range core.Batches(c.ctx, r) {
		if err != nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
	return nil
}

// printLines prints a JSON object for each row, formatting batches in parallel.
func (c *call) printLines(read readFunc) error {
	r, err := read()
	if err != nil {
		return err
	}
	defer r.Close()
	var spare sync.Pool
	format := func(batch arrow.RecordBatch, _ int64) (*[]byte, error) {
		lines, _ := spare.Get().(*[]byte)
		formatted, err := appendLines((*cmp.Or(lines, new([]byte)))[:0], batch)
		return &formatted, err
	}
	return stream.Reduce(c.ctx, pipeline.NewPool(c.options.Threads, c.options.Memory), r, format, func(lines *[]byte) error {
		defer spare.Put(lines)
		_, err := c.out.Write(*lines)
		return err
	})
}

func appendLines(dst []byte, batch arrow.RecordBatch) ([]byte, error) {
	object, err := objects(batch.Schema().Fields(), batch.Columns())
	if err != nil {
		return nil, err
	}
	for row := range int(batch.NumRows()) {
		dst = append(object(dst, row), '\n')
	}
	return dst, nil
}

// printTables prints a table for each part that has rows.
func (c *call) printTables(parts []readFunc) error {
	empty := true
	for _, read := range parts {
		var t grid
		if err := c.eachBatch(read, t.measure); err != nil {
			return err
		}
		if t.names == nil {
			continue
		}
		empty = false
		if err := c.printTable(&t, read); err != nil {
			return err
		}
	}
	c.print(form{text: "%s"}, remark(empty, "(no rows)\n"))
	return nil
}

// A grid needs its widths before its first line. A small one keeps its cells
// while it measures them, and a large one is read twice.
type grid struct {
	names  []string
	widths []int
	kept   [][]string
	bytes  int
}

const mostKeptBytes = 4 << 20

func (t *grid) measure(batch arrow.RecordBatch) error {
	if t.names == nil {
		t.names, t.widths = core.ColumnNames(batch.Schema()), make([]int, batch.NumCols())
		for i, name := range t.names {
			t.names[i], t.widths[i] = harmless(name), utf8.RuneCountInString(name)
		}
	}
	return eachRow(batch, func(cells []string) error {
		for i, cell := range cells {
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(cell))
			t.bytes += len(cell) + 16
		}
		if t.bytes <= mostKeptBytes {
			t.kept = append(t.kept, slices.Clone(cells))
		}
		return nil
	})
}

func eachRow(batch arrow.RecordBatch, use func(cells []string) error) (err error) {
	appenders, cells := make([]text.Appender, batch.NumCols()), make([]string, batch.NumCols())
	for i, values := range batch.Columns() {
		if appenders[i], err = plainCells(values); err != nil {
			return err
		}
	}
	var cell []byte
	for row := 0; row < int(batch.NumRows()) && err == nil; row++ {
		for i, appendCell := range appenders {
			cell = appendCell(cell[:0], row)
			cells[i] = harmless(string(cell))
		}
		err = use(cells)
	}
	return err
}

func (c *call) printTable(t *grid, read readFunc) error {
	var rule strings.Builder
	for _, width := range t.widths {
		rule.WriteString("+" + strings.Repeat("-", width+2))
	}
	var line []byte
	printRow := func(cells []string) error {
		line = line[:0]
		for i, cell := range cells {
			line = append(append(line, "| "...), cell...)
			for range t.widths[i] - utf8.RuneCountInString(cell) + 1 {
				line = append(line, ' ')
			}
		}
		line = append(line, "|\n"...)
		_, err := c.out.Write(line)
		return err
	}
	printRule := func() { c.print(form{text: "%s+\n"}, rule.String()) }

	printRule()
	err := printRow(t.names)
	printRule()
	if t.bytes > mostKeptBytes {
		err = c.eachBatch(read, func(batch arrow.RecordBatch) error { return eachRow(batch, printRow) })
	} else {
		for i := 0; i < len(t.kept) && err == nil; i++ {
			err = printRow(t.kept[i])
		}
	}
	if err == nil {
		printRule()
	}
	return err
}
