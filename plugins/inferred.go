package plugins

import (
	"context"
	"fmt"
	"maps"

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
	stated, err := stateTypedColumns(schema, raw.config.Stated)
	if err != nil {
		return nil, raw.locate(err)
	}
	env := raw.config.Env
	return inferredFile{raw: raw, Table: &untyped.Table{
		Source: textSource{raw, schema}, Name: raw.request.Name, Env: env,
		Rules: untyped.Rules(raw.config.Options, env.Allocator), Stated: stated,
	}}, nil
}

// stateTypedColumns keeps inference away from the columns that come with a type.
func stateTypedColumns(schema *arrow.Schema, user core.StatedTypes) (core.StatedTypes, error) {
	stated := user
	stated.Columns = map[string]arrow.DataType{}
	maps.Copy(stated.Columns, user.Columns)
	for _, field := range schema.Fields() {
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
}

func (s textSource) Begin(ctx context.Context, columns []int, limit int64) (untyped.Pass, error) {
	scan := core.Scan{Limit: limit}
	if columns != nil {
		scan.Columns = make([]string, len(columns))
	}
	for i, index := range columns {
		scan.Columns[i] = s.schema.Field(index).Name
	}
	rows, err := s.raw.Scan(ctx, scan)
	if err != nil {
		return nil, err
	}
	return &textPass{Reader: rows, line: 1, limit: limit}, nil
}

// textPass counts rows as lines, having no better word on where they are.
type textPass struct {
	core.Reader
	line, limit int64
}

func (p *textPass) Header() infer.Header { return infer.Header{Names: core.ColumnNames(p.Schema())} }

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
	columns := make([]untyped.Column, batch.NumCols())
	for i, values := range batch.Columns() {
		if values.DataType().ID() == arrow.STRING {
			columns[i].Cells = infer.StringCells(values.Data(), p.line)
		} else {
			columns[i].Typed = values
		}
	}
	p.line += batch.NumRows()
	return untyped.Chunk{Rows: int(batch.NumRows()), Bytes: column.BatchSize(batch), Columns: columns, Release: batch.Release}, nil
}
