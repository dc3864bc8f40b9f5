// Package partition sorts rows by the Hive folder that their keys spell, in
// bounded memory: it groups one run of batches at a time, and sets the groups
// aside on disk. Where there are only a few folders, it passes them straight on.
package partition

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/maruel/natural"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/arrays/spill"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text"
)

// MaxPartitions is more files than any reader of the result would want.
const MaxPartitions = 100_000

// A run is long enough to give each folder of the first batch so many bytes, up
// to a limit. The memory budget has no say, since runs shape the output.
const (
	groupBytes   = 64 << 10
	mostRunBytes = 12 << 20
)

// Each folder that is passed on needs an open file, which holds about writerBytes.
const (
	writerBytes = 32 << 20
	mostDirect  = 16
)

// Partition is the rows of one folder.
type Partition struct {
	// Folder is a relative path such as year=2024/city=Oslo.
	Folder   string
	segments []spill.Segment
}

// Sorter holds the partitions of one table.
type Sorter struct {
	env core.Env
	// schema has the columns that go into files, which are at kept in the input.
	schema *arrow.Schema
	kept   []int
	keys   []arrow.Field

	mayPass bool
	// The first batch settles these two.
	runBytes int64
	direct   map[string]bool

	file       *spill.Batches
	partitions map[string]*Partition
}

// NewSorter is for batches whose last columns are the keys. An earlier column
// that has a key's name is left out, as the folder's name holds its value.
func NewSorter(env core.Env, input *arrow.Schema, keys int) (_ *Sorter, err error) {
	all := input.Fields()
	s := &Sorter{env: env, keys: all[len(all)-keys:], partitions: map[string]*Partition{}}
	for _, key := range s.keys {
		if key.Name == "" {
			return nil, errors.New("a column with no name cannot name a folder")
		}
		if arrow.IsNested(arrays.ResolvedType(key.Type).ID()) {
			return nil, fmt.Errorf("column %q is a %s, which cannot name a folder", key.Name, text.LogicalName(key.Type))
		}
	}
	var fields []arrow.Field
	for i, field := range all[:len(all)-keys] {
		if !slices.ContainsFunc(s.keys, func(key arrow.Field) bool { return key.Name == field.Name }) {
			fields, s.kept = append(fields, field), append(s.kept, i)
		}
	}
	if len(fields) == 0 {
		return nil, errors.New("leaves no column for the files to hold")
	}
	s.schema = metadata.Follow(input, fields)
	s.file, err = spill.NewBatches(env, s.schema)
	return s, err
}

// Schema is that of the partitions' rows.
func (s *Sorter) Schema() *arrow.Schema { return s.schema }

// Sort takes in all of r. The rows of a few folders may go to pass as they come,
// in the batches that Read would have given, and Read then has none for them.
// If pass is nil, all are set aside.
func (s *Sorter) Sort(ctx context.Context, r core.Reader, pass func(folder string, rows arrow.RecordBatch) error) error {
	s.mayPass = pass != nil
	ended := false
	nextRun := func(ctx context.Context) (job pipeline.Job[[]group], _ error) {
		if ended {
			return job, io.EOF
		}
		run, err := s.readRun(ctx, r)
		release := func() { column.ReleaseAll(run) }
		ended = stream.IsEnd(err)
		if err != nil && !ended {
			release()
			return job, err
		}
		return pipeline.Job[[]group]{Bytes: 4 * s.runBytes, Skip: release, Run: func() ([]group, error) {
			defer release()
			return s.group(run)
		}}, nil
	}
	err := stream.NewFeed(s.env.Pool, nextRun, releaseGroups).Each(ctx, func(groups []group) error { return s.store(groups, pass) })
	return cmp.Or(err, s.file.Flush())
}

// readRun returns the batches that came before an error, with it.
func (s *Sorter) readRun(ctx context.Context, r core.Reader) (run []arrow.RecordBatch, err error) {
	for size := int64(0); size == 0 || size < s.runBytes; {
		batch, err := r.Read(ctx)
		if err != nil {
			return run, err
		}
		if run, size = append(run, batch), size+column.BatchSize(batch); s.runBytes == 0 {
			s.settle(batch)
		}
	}
	return run, nil
}

func (s *Sorter) settle(first arrow.RecordBatch) {
	groups, _, _ := s.assign([]arrow.RecordBatch{first}) // the run's job reports an error
	s.runBytes, s.direct = min(int64(len(groups)+1)*groupBytes, mostRunBytes), map[string]bool{}
	if s.mayPass && len(groups) <= int(min(s.env.Pool.Memory()/writerBytes, mostDirect)) {
		for _, g := range groups {
			s.direct[g.folder] = true
		}
	}
}

func (s *Sorter) encodeBatch(batch arrow.RecordBatch) ([]ipcbatch.Message, error) {
	return s.file.Encode(batch)
}

func (s *Sorter) store(groups []group, pass func(folder string, rows arrow.RecordBatch) error) error {
	defer releaseGroups(groups)
	for _, g := range groups {
		if s.partitions[g.folder] == nil {
			s.partitions[g.folder] = &Partition{Folder: g.folder}
			s.noteForOthers(g.folder)
		}
		if p := s.partitions[g.folder]; g.batch == nil {
			p.segments = append(p.segments, s.file.Append(g.encoded))
		} else if err := pass(g.folder, g.batch); err != nil {
			return err
		}
	}
	return cmp.Or(s.file.Err(), checkCount(len(s.partitions)))
}

// noteForOthers tells of the keys and values that no folder's name can give to every engine.
func (s *Sorter) noteForOthers(folder string) {
	for i, name := range strings.Split(folder, "/") {
		_, value, _ := strings.Cut(name, "=")
		message := ""
		switch {
		case strings.HasPrefix(s.keys[i].Name, "_"):
			message = "the folders spell its _ as %5F, since pyarrow would skip them; DuckDB and Polars keep that in the column's name"
		case value == "":
			message = "the empty string makes a folder " + name + ", which Spark refuses; DuckDB, Polars and pyarrow read it"
		case len(value) > 1 && value[0] == '0' && strings.Trim(value, "0123456789") == "":
			message = "other engines may take a folder's digits for a number, and drop its leading zeros; give them the column's type"
		default:
			continue
		}
		s.env.Note(core.Note{Column: s.keys[i].Name, Message: message})
	}
}

func checkCount(partitions int) error {
	if partitions > MaxPartitions {
		return core.Advise("%s makes more than %d folders, which is %w; split by a column with fewer values",
			core.Flag("by"), MaxPartitions, core.ErrLimit)
	}
	return nil
}

// Partitions lists them in the natural order of their folders.
func (s *Sorter) Partitions() []*Partition {
	return slices.SortedFunc(maps.Values(s.partitions), func(a, b *Partition) int {
		return cmp.Or(natural.Compare(a.Folder, b.Folder), cmp.Compare(a.Folder, b.Folder))
	})
}

// Read yields a partition's rows in their first order. Several partitions may be
// read at once.
func (s *Sorter) Read(p *Partition) core.Reader { return s.file.Read(p.segments) }

// Close drops what was set aside.
func (s *Sorter) Close() { s.file.Close() }
