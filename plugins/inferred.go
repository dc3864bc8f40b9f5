package plugins

import (
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text/infer"
	"github.com/rugo/rugo/plugins/sdk/cells"
)

// inferredFile works out the types of the string columns that a plugin sends.
type inferredFile struct {
	*cells.Table
	raw *file
}

// withInference adds what the host does for an untyped plugin to its descriptor.
func withInference(d core.Descriptor) core.Descriptor {
	d.Infers, d.TakesForms = true, true
	for _, option := range infer.ValueOptions() {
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
	source := textSource{raw: raw, schema: schema, header: cells.Named(core.ColumnNames(schema))}
	stated := stateTypedColumns(source, raw.config.Stated)
	// Any options for a header are the plugin's own.
	config := core.OpenConfig{Env: raw.config.Env, Stated: stated, Options: core.Options{}}
	for _, option := range infer.ValueOptions() {
		config.Options[option.Name] = raw.config.Options[option.Name]
	}
	table, err := cells.NewTable(source, raw.request.Name, config)
	return inferredFile{Table: table, raw: raw}, err
}

// stateTypedColumns keeps inference away from the columns that come with a type.
func stateTypedColumns(source textSource, user core.StatedTypes) core.StatedTypes {
	stated := user
	stated.Columns = map[string]arrow.DataType{}
	for i, field := range source.schema.Fields() {
		name := source.header.Names[i]
		isStated := user.AllStrings || user.Schema != nil && user.Schema.HasField(name)
		if field.Type.ID() != arrow.STRING && !isStated {
			stated.Columns[name] = field.Type
		}
	}
	maps.Copy(stated.Columns, user.Columns)
	return stated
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
	header cells.Header
}

func (s textSource) Begin(ctx context.Context, columns []int, limit int64) (_ cells.Pass, err error) {
	scan := core.Scan{Limit: limit}
	pass := &textPass{header: s.header, places: columns, line: 1}
	// Columns that had to be renamed cannot be asked for.
	if columns == nil || !slices.Equal(s.header.Names, core.ColumnNames(s.schema)) {
		_, pass.places, _ = core.Project(s.schema, nil)
	} else {
		scan.Columns = make([]string, len(columns))
		for i, index := range columns {
			scan.Columns[i] = s.header.Names[index]
		}
	}
	// Both passes must see the same rows, however the plugin cuts its batches.
	if pass.Reader, err = s.raw.Scan(ctx, scan); err == nil && limit > 0 {
		pass.Reader = stream.Limit(pass.Reader, limit)
	}
	return pass, err
}

// textPass counts rows as lines, having no better word on where they are.
type textPass struct {
	core.Reader
	header cells.Header
	// places are those, in the table, of the columns that are read.
	places []int
	line   int64
}

func (p *textPass) Header() cells.Header { return p.header }

func (p *textPass) Next(ctx context.Context) (*cells.Chunk, error) {
	batch, err := p.Read(ctx)
	if err != nil {
		return nil, err
	}
	chunk := cells.ChunkOf(batch, p.places, p.line)
	p.line += int64(chunk.Rows)
	return chunk, nil
}
