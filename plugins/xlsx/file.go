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
	"github.com/xuri/excelize/v2"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/plugins/internal/untyped"
)

// file is a workbook, seen as the table on one of its sheets.
type file struct {
	*untyped.Table
	book    *workbook
	sheet   sheet
	options core.Options
	// margin is the most empty columns that a pass may leave out on the left.
	margin int

	// These are read for the first pass.
	styles  []meaning
	strings *sharedStrings
}

// Open implements [core.Format].
func (format Format) Open(_ context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	options, err := format.Describe().ReadOptions.Resolve(config.Options)
	switch {
	case err != nil:
		return nil, err
	case options.Int("skip") < 0:
		return nil, &core.OptionError{Name: "skip", Err: errors.New("it cannot be negative")}
	case options.Bool("header") && options.Bool("no-header"):
		return nil, &core.OptionError{Name: "no-header", Err: errors.New("it contradicts --header")}
	}
	f := &file{options: options, margin: excelize.MaxColumns}
	if f.book, err = openWorkbook(src); err != nil {
		return nil, core.InFile(src.Name(), err)
	}
	if f.sheet, err = f.book.findSheet(options.String("sheet")); err != nil {
		return nil, &core.OptionError{Name: "sheet", Err: err}
	}
	env := config.Env.WithDefaults()
	f.Table = &untyped.Table{
		Source: f, Name: src.Name(), Env: env, Stated: config.Stated,
		Rules: untyped.Rules(options, env.Allocator), Dialect: []core.Finding{{Name: "sheet", Value: f.sheet.name}},
	}
	f.Rules.Decimal = '.'
	return f, nil
}

// findSheet takes a name, else a number, and for "" the first sheet on show.
func (w *workbook) findSheet(wanted string) (sheet, error) {
	index := slices.IndexFunc(w.sheets, func(s sheet) bool { return strings.EqualFold(s.name, wanted) || wanted == "" && !s.hidden })
	if index >= 0 || wanted == "" {
		return w.sheets[max(0, index)], nil
	}
	if number, err := strconv.Atoi(wanted); err == nil && number >= 1 && number <= len(w.sheets) {
		return w.sheets[number-1], nil
	}
	var names []string
	for _, s := range w.sheets {
		names = append(names, s.name)
	}
	return sheet{}, fmt.Errorf("the workbook has no sheet %q%s", wanted, cmp.Or(core.DidYouMean(wanted, names), "; `rugo sheets` lists them"))
}

func (f *file) headerMode() infer.HeaderMode {
	switch {
	case f.options.Bool("header"):
		return infer.HasHeader
	case f.options.Bool("no-header"):
		return infer.NoHeader
	}
	return infer.GuessHeader
}

// Begin implements [untyped.Source].
func (f *file) Begin(ctx context.Context, columns []int, limit int64) (untyped.Pass, error) {
	if err := f.prepare(ctx); err != nil {
		return nil, core.InFile(f.Name, err)
	}
	part, err := f.book.open(f.sheet.part)
	if err != nil {
		return nil, core.InFile(f.Name, err)
	}
	part = readAhead(part)
	p := &pass{
		file: f, part: part, picks: columns, wanted: cmp.Or(limit, -1), margin: f.margin, spare: [1]*row{{}},
		rows: &rowReader{scanner: scanner{source: part}, strings: f.strings, styles: f.styles, is1904: f.book.is1904, isStale: f.book.isStale},
	}
	if err := p.findHeader(); err != nil {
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
	if f.strings, err = f.book.readSharedStrings(ctx, f.Env); err != nil {
		return err
	}
	if len(f.book.sheets) > 1 && !f.options.Has("sheet") {
		f.Env.Note(core.Note{Path: f.Name, Message: fmt.Sprintf("read the sheet %q, one of %d; --sheet chooses another", f.sheet.name, len(f.book.sheets))})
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
		if head.Close(); head.(*pass).margin > 0 {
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
