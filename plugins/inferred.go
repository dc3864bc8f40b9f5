package plugins

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/text"
	"github.com/rugo/rugo/plugins/internal/untyped"
)

// inferredFile works out the types of the string columns that a plugin sends.
type inferredFile struct {
	*untyped.Table
	raw *file
}

// withInference adds what the host does for an untyped plugin to its descriptor.
func withInference(d core.Descriptor) core.Descriptor {
	d.Infers = true
	for _, option := range untyped.Options() {
		if _, declared := d.ReadOptions.Find(option.Name); !declared {
			d.ReadOptions = append(d.ReadOptions, option)
		}
	}
	return d
}

func newInferredFile(ctx context.Context, raw *file) (core.File, error) {
	schema, err := raw.Schema(ctx)
	if err != nil {
		return nil, err
	}
	source := newTextSource(raw, schema)
	stated, err := stateTypedColumns(source, raw.config.Stated)
	if err != nil {
		return nil, raw.locate(err)
	}
	env := raw.config.Env
	return inferredFile{raw: raw, Table: &untyped.Table{
		Source: source, Name: raw.request.Name, Env: env,
		Rules: untyped.Rules(raw.config.Options, env.Allocator), Stated: stated,
	}}, nil
}

// stateTypedColumns keeps inference away from the columns that come with a type.
func stateTypedColumns(source textSource, user core.StatedTypes) (core.StatedTypes, error) {
	stated := user
	stated.Columns = map[string]arrow.DataType{}
	maps.Copy(stated.Columns, user.Columns)
	for i, field := range source.schema.Fields() {
		field.Name = source.names[i]
		if field.Type.ID() == arrow.STRING {
			continue
		}
		if wanted, ok := user.Columns[field.Name]; ok && !arrow.TypeEqual(wanted, field.Type) {
			return stated, &core.OptionError{Name: "type", Err: fmt.Errorf("the file itself says that %q is %s", field.Name, text.TypeName(field.Type))}
		}
		stated.Columns[field.Name] = field.Type
	}
	return stated, nil
}

// RowGroups is unsupported, since bounds of text say nothing of typed values.
func (inferredFile) RowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	return core.NoMetadata{}.RowGroups(ctx, columns)
}

func (f inferredFile) View(ctx context.Context, name string, columns []string) (arrow.RecordBatch, error) {
	return f.raw.View(ctx, name, columns)
}

func (f inferredFile) Close() error { return f.raw.Close() }

type textSource struct {
	raw    *file
	schema *arrow.Schema
	names  []string
	// renamed says that some of the plugin's names were repeated or empty.
	renamed bool
}

func newTextSource(raw *file, schema *arrow.Schema) textSource {
	header := infer.Header{Names: core.ColumnNames(schema)}
	renamed := slices.ContainsFunc(header.Names, func(name string) bool { return name == "" || len(schema.FieldIndices(name)) > 1 })
	if renamed {
		header.Widen(0) // names them as in a CSV file
	}
	return textSource{raw, schema, header.Names, renamed}
}

func (s textSource) Begin(ctx context.Context, columns []int, limit int64) (untyped.Pass, error) {
	scan, pass := core.Scan{Limit: limit}, &textPass{names: s.names, line: 1, limit: limit}
	if s.renamed || columns == nil {
		pass.picks = columns
	} else {
		scan.Columns = make([]string, len(columns))
		for i, index := range columns {
			scan.Columns[i] = s.names[index]
		}
	}
	var err error
	pass.Reader, err = s.raw.Scan(ctx, scan)
	return pass, err
}

// textPass counts rows as lines, having no better word on where they are.
type textPass struct {
	core.Reader
	names []string
	// picks are the wanted columns among those read, or nil for all.
	picks       []int
	line, limit int64
}

func (p *textPass) Header() infer.Header { return infer.Header{Names: p.names} }

func (p *textPass) Next(ctx context.Context) (untyped.Chunk, error) {
	batch, err := p.Read(ctx)
	if err != nil {
		return untyped.Chunk{}, err
	}
	// Both passes must see the same rows, however the plugin cuts its batches.
	if left := p.limit - p.line + 1; p.limit > 0 && left < batch.NumRows() {
		defer batch.Release()
		batch = batch.NewSlice(0, left)
	}
	wanted := batch.Columns()
	if p.picks != nil {
		wanted = make([]arrow.Array, len(p.picks))
		for i, pick := range p.picks {
			wanted[i] = batch.Column(pick)
		}
	}
	columns := make([]untyped.Column, len(wanted))
	for i, values := range wanted {
		if values.DataType().ID() == arrow.STRING {
			columns[i].Cells = infer.StringCells(values.Data(), p.line)
		} else {
			columns[i].Typed = values
		}
	}
	p.line += batch.NumRows()
	return untyped.Chunk{Rows: int(batch.NumRows()), Bytes: column.BatchSize(batch), Columns: columns, Release: batch.Release}, nil
}
