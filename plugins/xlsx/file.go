package xlsx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk/cells"
)

// file is a workbook, seen as the one table that some of its sheets hold.
type file struct {
	*cells.Table
	name    string
	env     core.Env
	book    *workbook
	sheets  []sheet
	options core.Options
	// flush marks the sheets that have turned out to have a value left of their first rows.
	flush map[string]bool

	// These are read for the first pass.
	styles  []meaning
	strings *sharedStrings
}

// Open implements [core.Format].
func (format Format) Open(_ context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	options, err := format.Describe().ReadOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	f := &file{name: src.Name(), env: config.Env.WithDefaults(), options: options, flush: map[string]bool{}}
	config.Options = options
	if f.Table, err = cells.NewTable(f, f.name, config); err != nil {
		return nil, err
	}
	f.NumbersHavePoints()
	if f.book, err = openWorkbook(src); err != nil {
		return nil, core.InFile(src.Name(), err)
	}
	if f.sheets, err = f.book.findSheets(options["sheet"]); err != nil {
		return nil, &core.OptionError{Name: "sheet", Err: err}
	}
	for _, s := range f.sheets {
		f.Dialect = append(f.Dialect, core.Finding{Name: "sheet", Value: s.name})
	}
	return f, nil
}

// findSheets gives the first sheet on show if none is wanted.
func (w *workbook) findSheets(wanted []string) (found []sheet, err error) {
	visible := slices.DeleteFunc(slices.Clone(w.sheets), func(s sheet) bool { return s.hidden })
	if len(visible) == 0 {
		visible = w.sheets
	}
	for _, name := range wanted {
		more := visible
		if name != "*" {
			if more, err = w.findSheet(name); err != nil {
				return nil, err
			}
		}
		for _, s := range more {
			if slices.Contains(found, s) {
				return nil, fmt.Errorf("the sheet %q is named twice", s.name)
			}
			found = append(found, s)
		}
	}
	if found == nil {
		return visible[:1], nil
	}
	return found, nil
}

// findSheet takes a name, else a number. It finds none for "".
func (w *workbook) findSheet(wanted string) ([]sheet, error) {
	var names []string
	for i, s := range w.sheets {
		if strings.EqualFold(s.name, wanted) {
			return w.sheets[i : i+1], nil
		}
		names = append(names, s.name)
	}
	if number, err := strconv.Atoi(wanted); err == nil && number >= 1 && number <= len(w.sheets) {
		return w.sheets[number-1 : number], nil
	}
	if wanted == "" {
		return nil, nil
	}
	return nil, fmt.Errorf("the workbook has no sheet %q%s", wanted, cmp.Or(core.DidYouMean(wanted, names), "; `rugo sheets` lists them"))
}

// Begin implements [cells.Source].
func (f *file) Begin(ctx context.Context, _ []int, limit int64) (cells.Pass, error) {
	if err := f.prepare(ctx); err != nil {
		return nil, core.InFile(f.name, err)
	}
	p := &pass{file: f, left: f.sheets, wanted: cmp.Or(limit, -1)}
	if err := p.nextSheet(); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (f *file) prepare(ctx context.Context) (err error) {
	if f.strings != nil {
		return nil
	}
	if f.styles, err = f.book.readStyles(); err != nil {
		return err
	}
	if f.strings, err = f.book.readSharedStrings(ctx, f.env); err != nil {
		return err
	}
	if len(f.book.sheets) > 1 && !f.options.Has("sheet") {
		f.env.Note(core.Note{Path: f.name, Message: fmt.Sprintf("read the sheet %q, one of %d; --sheet chooses others", f.sheets[0].name, len(f.book.sheets))})
	}
	return nil
}

// Scan may be given the evidence of an earlier opening of the file, which does
// not say where the table's left edge turned out to be.
func (f *file) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	if scan.Evidence != nil {
		head, err := f.Begin(ctx, nil, 1)
		if err != nil {
			return nil, err
		}
		if head.Close(); len(f.sheets) > 1 || head.(*pass).table.margin > 0 {
			if _, err := f.Evidence(ctx); err != nil {
				return nil, err
			}
		}
	}
	return f.Table.Scan(ctx, scan)
}

func (*file) RowGroups(context.Context, []string) ([]core.RowGroup, error) {
	return nil, errors.ErrUnsupported
}

func (f *file) View(_ context.Context, name string, _ []string) (arrow.RecordBatch, error) {
	if name != "sheets" {
		return nil, core.Unsupported("workbooks have no view %q", name)
	}
	table := core.NewViewTable("#number", "name", "?hidden")
	for i, s := range f.book.sheets {
		table.Add(i+1, s.name, s.hidden)
	}
	return table.Batch(), nil
}

func (f *file) Close() error {
	if f.strings != nil {
		f.strings.close()
	}
	return nil
}
