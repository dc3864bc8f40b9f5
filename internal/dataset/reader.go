package dataset

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/lower"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/stream"
)

// Scan implements [core.File]. It never guesses. Scan.RowGroups refers to the
// last call of RowGroups.
func (f *File) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	if err := f.survey(ctx); err != nil {
		return nil, err
	}
	schema, _, err := core.Project(f.schema, scan.Columns)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(f.parts, func(p *part) bool { return p.format.Syntax != f.format.Syntax }) {
		scan.SpellFor = nil
	}
	scans := f.partScans(scan, schema)
	if scan.SpellFor != nil {
		if schema, err = f.asScanned(ctx, schema, scan); err != nil {
			return nil, err
		}
	}
	discard := func(r core.Reader) { r.Close() }
	ahead, stop := context.WithCancel(ctx)
	return &reader{file: f, schema: schema, scans: scans, ahead: ahead, stop: stop, queue: pipeline.NewQueue(f.drivers, 2, discard)}, nil
}

type partScan struct {
	*part
	core.Scan
}

func (f *File) partScans(scan core.Scan, wanted *arrow.Schema) (scans []partScan) {
	groups, firstGroup := scan.RowGroups, 0
	for _, p := range f.parts {
		own := p.scan(scan, wanted)
		if scan.RowGroups != nil {
			for ; len(groups) > 0 && groups[0] < firstGroup+p.rowGroups; groups = groups[1:] {
				own.RowGroups = append(own.RowGroups, groups[0]-firstGroup)
			}
			firstGroup += p.rowGroups
		}
		// Objects with no keys are rows all the same.
		if (p.schema.NumFields() > 0 || p.isJSON()) && (scan.RowGroups == nil || own.RowGroups != nil) {
			scans = append(scans, partScan{p, own})
		}
	}
	return scans
}

func (p *part) scan(scan core.Scan, wanted *arrow.Schema) core.Scan {
	own := core.Scan{Columns: p.stored(wanted), Evidence: p.evidence, SpellFor: scan.SpellFor}
	if len(own.Columns) == 0 && p.schema.NumFields() > 0 {
		own.Columns = []string{p.schema.Field(0).Name} // for the number of rows
	}
	return own
}

// asScanned takes from the parts' own readers what only they know: which columns
// are spelled, and the dialect.
func (f *File) asScanned(ctx context.Context, schema *arrow.Schema, scan core.Scan) (*arrow.Schema, error) {
	fields, metadata := schema.Fields(), schema.Metadata()
	seen := map[string]bool{}
	for i, p := range f.parts {
		if !slices.ContainsFunc(p.stored(schema), func(name string) bool { return !seen[name] }) {
			continue
		}
		err := f.visit(ctx, p, func(member Member) error {
			r, err := member.Scan(ctx, p.scan(scan, schema))
			if err != nil {
				return err
			}
			if i == 0 {
				metadata = r.Schema().Metadata()
			}
			for _, field := range r.Schema().Fields() {
				if seen[field.Name] = true; core.IsSpelled(field) {
					fields[schema.FieldIndices(field.Name)[0]] = field
				}
			}
			return r.Close()
		})
		if err != nil {
			return nil, err
		}
	}
	return arrow.NewSchema(fields, &metadata), nil
}

// reader reads parts in order, and starts the next few while they are small.
type reader struct {
	file    *File
	schema  *arrow.Schema
	scans   []partScan
	ahead   context.Context
	stop    context.CancelFunc
	queue   *pipeline.Queue[core.Reader]
	current core.Reader
}

func (r *reader) Schema() *arrow.Schema { return r.schema }

func (r *reader) Read(ctx context.Context) (batch arrow.RecordBatch, err error) {
	for {
		r.startAhead()
		if r.current == nil {
			if r.queue.Len() == 0 {
				return nil, io.EOF
			}
			if r.current, err = r.queue.Pop(ctx); err != nil {
				return nil, err
			}
		}
		if batch, err = r.current.Read(ctx); !stream.IsEnd(err) {
			return batch, err
		}
		if err := r.closeCurrent(); err != nil {
			return nil, err
		}
	}
}

func (r *reader) startAhead() {
	for len(r.scans) > 0 {
		next := r.scans[0]
		large := next.Size == core.Unknown || next.Size > readAheadBytes
		if !r.queue.HasRoom(next.Size) || large && (r.current != nil || r.queue.Len() > 0) {
			return
		}
		r.scans = r.scans[1:]
		r.queue.Push(pipeline.Job[core.Reader]{Bytes: next.Size, Run: func() (core.Reader, error) { return r.start(next) }})
	}
}

// start opens a part and decodes its first batch.
func (r *reader) start(next partScan) (core.Reader, error) {
	member, err := r.file.config.Open(r.ahead, next.Entry, next.Adopted)
	if err != nil {
		return nil, err
	}
	rows, err := member.Scan(r.ahead, next.Scan)
	if err != nil {
		return nil, errors.Join(err, member.Close())
	}
	cursor := stream.NewCursor(stream.Map(r.file.config.Env.Pool, rows, r.schema, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		return r.conform(next.part, batch)
	}))
	_, _, _ = cursor.Peek(r.ahead) // the cursor keeps an error for its Read
	return &partReader{Reader: cursor, member: member}, nil
}

// conform gives a part's batch the table's columns.
func (r *reader) conform(p *part, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	conformed, err := stream.Build(r.schema, int(batch.NumRows()), func(i int) (arrow.Array, error) {
		return r.conformColumn(p, batch, r.schema.Field(i))
	})
	return conformed, core.InFile(p.Path, err)
}

func (r *reader) conformColumn(p *part, batch arrow.RecordBatch, field arrow.Field) (arrow.Array, error) {
	allocator, rows := r.file.config.Env.Allocator, int(batch.NumRows())
	if found := batch.Schema().FieldIndices(field.Name); len(found) > 0 && !p.empty[field.Name] {
		if core.IsSpelled(field) != core.IsSpelled(batch.Schema().Field(found[0])) {
			return nil, errors.New("its values are not spelled as in the other files")
		}
		return lower.Cast(allocator, batch.Column(found[0]), field.Type)
	}
	if c, ok := r.file.constant(field.Name); ok {
		return c.repeat(allocator, p, rows)
	}
	return column.Null(allocator, field.Type, rows)
}

func (r *reader) closeCurrent() error {
	current := r.current
	if r.current = nil; current == nil {
		return nil
	}
	return current.Close()
}

func (r *reader) Close() error {
	r.stop()
	r.queue.Close()
	return r.closeCurrent()
}

type partReader struct {
	core.Reader
	member Member
}

func (p *partReader) Close() error { return errors.Join(p.Reader.Close(), p.member.Close()) }
