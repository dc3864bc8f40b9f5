// Package dataset makes one table of many files: those of a folder or a glob, or
// the inputs of a merge. It holds only a few of them open at a time.
package dataset

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/pipeline"
)

// Member is an open file of a dataset.
type Member interface {
	core.File
	Describe() core.Descriptor
}

// Config says how files become one table.
type Config struct {
	Env core.Env
	// Open opens one file. It is called concurrently, and more than once for a file.
	Open func(ctx context.Context, entry Entry, adopted Adopted) (Member, error)
	// Stated types the columns that folders supply.
	Stated core.StatedTypes
	// Union matches columns by name, and widens their types.
	Union bool
	// FilenameColumn, if set, is added to hold each row's path.
	FilenameColumn string
	// Where leaves out the folders whose values fail it.
	Where []core.Predicate
}

// Adopted is what a file takes from the others, beside what the user has stated.
type Adopted struct {
	Types   map[string]arrow.DataType
	Options core.Options
}

// File is a [core.File] whose rows are those of its parts, in order.
type File struct {
	core.NoMetadata
	config Config
	format core.Descriptor
	// parts are the files to read, and skipped those that Where rules out.
	parts, skipped []*part
	// constants are the columns that paths supply. Each has a value for each entry.
	constants []constant
	// drivers runs the goroutines that wait for the parts' own jobs.
	drivers *pipeline.Pool
	// schema is nil until the parts have been surveyed.
	schema *arrow.Schema
}

type part struct {
	Entry
	Adopted
	index     int
	format    core.Descriptor
	schema    *arrow.Schema
	evidence  core.Evidence
	first     *infer.FirstRow
	rowGroups int
	rows      int64
	// empty holds the columns that have only nulls, and so fit any type in a union.
	empty map[string]bool
}

func (p *part) isJSON() bool { return p.format.Syntax == "json" }

// readAheadBytes of small files are opened while an earlier one is read.
const readAheadBytes = 8 << 20

// Open looks only at the first file.
func Open(ctx context.Context, entries []Entry, config Config) (*File, error) {
	f := &File{config: config, drivers: config.Env.Pool.Drivers(2 * readAheadBytes)}
	var err error
	if f.constants, err = constantsOf(entries, config); err != nil {
		return nil, err
	}
	all := make([]*part, len(entries))
	for i, entry := range entries {
		all[i] = &part{Entry: entry, index: i}
	}
	// An error here may come from a key that the files hold too, so it can wait.
	f.parts, f.skipped, _ = f.passing(all)
	if err := f.refuseManifests(ctx); err != nil {
		return nil, err
	}
	if err := f.visit(ctx, f.parts[0], func(member Member) error { return f.learnFirst(ctx, member) }); err != nil {
		return nil, err
	}
	f.parts, f.skipped, err = f.passing(all)
	return f, err
}

// learnFirst takes the format from a file. If Where is to rule out folders, it
// also drops the keys that the file holds, whose values are then the files' own.
func (f *File) learnFirst(ctx context.Context, member Member) error {
	f.format = member.Describe()
	if !slices.ContainsFunc(f.config.Where, func(p core.Predicate) bool { return f.IsFromPath(p.Column) }) {
		return nil
	}
	head, err := HeadSchema(ctx, member)
	if err != nil {
		return err
	}
	f.constants = slices.DeleteFunc(f.constants, func(c constant) bool {
		return c.name != f.config.FilenameColumn && head.HasField(c.name)
	})
	return nil
}

// Describe gives the format of the first file.
func (f *File) Describe() core.Descriptor { return f.format }

// Paths lists the files that Where did not rule out.
func (f *File) Paths() []string {
	paths := make([]string, len(f.parts))
	for i, p := range f.parts {
		paths[i] = p.Path
	}
	return paths
}

// Close implements [core.File].
func (*File) Close() error { return nil }

func (f *File) visit(ctx context.Context, p *part, do func(Member) error) error {
	member, err := f.config.Open(ctx, p.Entry, p.Adopted)
	if err != nil {
		return err
	}
	return errors.Join(do(member), member.Close())
}

func (f *File) visitAll(ctx context.Context, parts []*part, do func(i int, member Member) error) error {
	return f.drivers.Each(ctx, len(parts), func(i int) error {
		return f.visit(ctx, parts[i], func(member Member) error { return do(i, member) })
	})
}

// visitAgreed visits every file, and again each that was wrong about its header.
func (f *File) visitAgreed(ctx context.Context, do func(*part, Member) error) error {
	visit := func(parts []*part) error {
		return f.visitAll(ctx, parts, func(i int, member Member) error {
			parts[i].learnFirstRow(member)
			return do(parts[i], member)
		})
	}
	if err := visit(f.parts); err != nil {
		return err
	}
	return visit(f.agreeOnHeaders())
}

// AreAlike reports whether every file has the format and, just as it is, the
// table's schema, which must have been asked for.
func (f *File) AreAlike(format string) bool {
	return !slices.ContainsFunc(f.parts, func(p *part) bool { return p.format.Name != format || !p.schema.Equal(f.schema) })
}

// Members opens each file in turn.
func (f *File) Members(ctx context.Context, do func(Member) error) error {
	for _, p := range f.parts {
		if err := f.visit(ctx, p, do); err != nil {
			return err
		}
	}
	return nil
}

// Schema implements [core.Inspector].
func (f *File) Schema(ctx context.Context) (*arrow.Schema, error) {
	err := f.survey(ctx)
	return f.schema, err
}

// NumRows implements [core.Inspector].
func (f *File) NumRows(ctx context.Context) (total int64, err error) {
	count := func(p *part, member Member) (err error) {
		p.rows, err = member.NumRows(ctx)
		return err
	}
	err = f.visitAgreed(ctx, count)
	for _, p := range f.parts {
		total += p.rows
	}
	return total, err
}

// RowGroups lists those of every file. A column that a file lacks, or that its
// path supplies, has a chunk that tells its figures.
func (f *File) RowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	if f.format.Infers {
		return nil, errors.ErrUnsupported
	}
	if err := f.survey(ctx); err != nil {
		return nil, err
	}
	wanted, _, err := core.Project(f.schema, columns)
	if err != nil {
		return nil, err
	}
	groups := make([][]core.RowGroup, len(f.parts))
	err = f.visitAll(ctx, f.parts, func(i int, member Member) (err error) {
		p := f.parts[i]
		if groups[i], err = member.RowGroups(ctx, p.stored(wanted)); err != nil {
			return err
		}
		p.rowGroups = len(groups[i])
		return f.complete(p, groups[i], wanted)
	})
	return slices.Concat(groups...), err
}

// stored lists the wanted columns that the file itself holds.
func (p *part) stored(wanted *arrow.Schema) []string {
	return slices.DeleteFunc(core.ColumnNames(wanted), func(name string) bool { return !p.schema.HasField(name) })
}

// View is for single files.
func (*File) View(context.Context, string, []string) (arrow.RecordBatch, error) {
	return nil, core.Unsupported("a view shows one file; name one")
}
