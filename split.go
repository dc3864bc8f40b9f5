package rugo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/dataset"
	"github.com/rugo/rugo/internal/input"
	"github.com/rugo/rugo/internal/metadata"
	"github.com/rugo/rugo/internal/output"
	"github.com/rugo/rugo/internal/stream"
	"github.com/rugo/rugo/internal/wrapping"
)

// Splitting says how [Split] cuts a table. Exactly one of Rows, Size and By is set.
type Splitting struct {
	// Rows is the number of rows in each part but the last.
	Rows int64
	// Size is about how many bytes each part but the last takes.
	Size int64
	// By makes a Hive folder, column=value, for each combination of these
	// columns' values. The files in the folders hold the other columns.
	By []string
	// Dir receives the output. By default, numbered parts go beside the source,
	// and Hive folders into a new folder beside it that has its stem.
	Dir string
	// Append adds the parts to those that are there, under names that are free.
	Append bool
}

// Part is one file that [Split] wrote.
type Part struct {
	Path    string `json:"path"`
	NumRows int64  `json:"num_rows"`
}

// Split writes a table as several files, which appear together or not at all.
// They have the source's format unless [Options.To] is set.
func Split(ctx context.Context, source string, how Splitting, options Options) (_ []Part, err error) {
	defer pipeline.Recover(&err)
	if err := how.check(source); err != nil {
		return nil, err
	}
	options.Overwrite = options.Overwrite && !how.Append
	j := newClosedJob(options)
	t, err := j.open(ctx, source)
	if err != nil {
		return nil, err
	}
	defer t.Close()
	s := &splitter{table: t, how: how}
	defer s.set.Discard()
	if err := s.run(ctx, source); err != nil {
		return nil, err
	}
	if err := errors.Join(t.Close(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := s.checkNeighbours(); err != nil {
		return nil, err
	}
	if err := s.set.Commit(); err != nil {
		return nil, err
	}
	return s.parts, nil
}

func (how Splitting) check(source string) error {
	chosen := 0
	for _, set := range []bool{how.Rows != 0, how.Size != 0, how.By != nil} {
		if set {
			chosen++
		}
	}
	switch {
	case chosen != 1 || how.Rows < 0 || how.Size < 0:
		return &core.OptionError{Name: "rows", Err: errors.New("give exactly one of --rows, --size and --by, above zero")}
	case how.Dir == "" && !isPlainPath(source):
		return &core.OptionError{Name: "out-dir", Err: fmt.Errorf("nothing can be put beside %q, so give a folder", source)}
	}
	return checkDistinct("by", how.By)
}

// isPlainPath is false for a pipe and a glob. A missing file is left for Open to report.
func isPlainPath(path string) bool {
	info, err := os.Stat(path)
	if err != nil {
		return path != "-" && !dataset.IsGlob(path)
	}
	return info.IsDir() || info.Mode().IsRegular()
}

type splitter struct {
	table    *Table
	how      Splitting
	encoding encoding
	// dir receives the parts, and prefix begins the names of numbered ones.
	dir, prefix string
	// neighbours are the files that were in dir before, and would be read with the parts.
	neighbours []dataset.Entry
	// firstFree has, for each folder that is appended to, the number of its first new part.
	firstFree map[string]int
	set       output.Set
	parts     []Part
}

func (s *splitter) run(ctx context.Context, source string) error {
	if err := s.name(ctx, source); err != nil {
		return err
	}
	if err := s.findNeighbours(ctx); err != nil {
		return err
	}
	req, err := s.table.bind(&s.encoding)
	if err != nil {
		return err
	}
	if s.how.By != nil {
		return s.byColumns(ctx, req)
	}
	return s.table.consume(ctx, req, func(r core.Reader) error {
		s.set.Discard()
		s.parts = nil
		rows := stream.NewCursor(nopCloser{r})
		defer rows.Close()
		return s.inOrder(ctx, rows)
	})
}

type nopCloser struct{ core.Reader }

func (nopCloser) Close() error { return nil }

// name settles the parts' format, folder and prefix.
func (s *splitter) name(ctx context.Context, source string) (err error) {
	j := s.table.job
	if j.To == "" {
		_, wrapper := wrapping.Cut(source)
		if j.To = s.table.Format().Name; wrapper != nil && wrapper.CheckWritable() == nil {
			j.To += wrapper.Extension
		}
	}
	if s.encoding, err = j.encodingOf(ctx, ""); err != nil {
		return err
	}
	beside := ""
	if isPlainPath(source) {
		if base := filepath.Base(source); base == "." || base == ".." {
			source, _ = filepath.Abs(source)
		}
		beside = stem(filepath.Clean(source))
	}
	if beside != "" && s.how.By == nil {
		s.prefix = filepath.Base(beside) + "."
	}
	switch {
	case s.how.Dir != "":
		s.dir = s.how.Dir
	case s.how.By == nil:
		s.dir = filepath.Dir(beside)
	case beside == filepath.Clean(source):
		s.dir = beside + ".parts"
	default:
		s.dir = beside
	}
	return cmp.Or(input.CheckLocal(s.dir), dataset.RefuseManaged(s.dir))
}

// partPath names one of the new parts in a folder below dir.
func (s *splitter) partPath(folder string, index int) string {
	folder = filepath.Join(s.dir, folder)
	return filepath.Join(folder, fmt.Sprintf("%spart%04d%s", s.prefix, s.firstFree[folder]+index, s.encoding.extension()))
}

// inOrder writes numbered parts. A table without rows gives one, to keep its columns.
func (s *splitter) inOrder(ctx context.Context, rows *stream.Cursor) error {
	fill := func(w *Writer) error { return w.WriteAll(ctx, rows.First(s.how.Rows)) }
	if s.how.Size > 0 {
		sizer, err := newSizer(ctx, s, rows)
		if err != nil {
			return err
		}
		fill = func(w *Writer) error { return sizer.fill(ctx, w) }
	}
	for {
		part, err := s.write(ctx, s.partPath("", len(s.parts)), rows.Schema(), fill)
		if err != nil {
			return err
		}
		s.parts = append(s.parts, part)
		if _, _, err := rows.Peek(ctx); stream.IsEnd(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *splitter) write(ctx context.Context, path string, schema *arrow.Schema, fill func(*Writer) error) (Part, error) {
	w, err := s.begin(ctx, path, schema)
	if err != nil {
		return Part{}, err
	}
	return s.end(ctx, w, fill)
}

// begin and end may be called concurrently.
func (s *splitter) begin(ctx context.Context, path string, schema *arrow.Schema) (*Writer, error) {
	if err := cmp.Or(checkNotFound(s.table.inputs.entries, path), s.set.MakeFolder(filepath.Dir(path))); err != nil {
		return nil, err
	}
	d, err := s.table.job.destination(path)
	if errors.Is(err, ErrExists) {
		// It may exist under another spelling, which --overwrite would not mend.
		err = cmp.Or(s.checkDistinct([]Part{{Path: path}}), err)
	}
	if err != nil {
		return nil, err
	}
	own := metadata.OfPart(schema)
	if metadata.LosesLabels(schema.Metadata(), own.Metadata()) {
		s.table.job.env.Note(core.Note{Message: metadata.LabelsLeftOut})
	}
	return s.table.job.create(ctx, d, s.encoding, own)
}

func (s *splitter) end(ctx context.Context, w *Writer, fill func(*Writer) error) (Part, error) {
	defer w.Close()
	if err := fill(w); err != nil {
		return Part{}, err
	}
	return Part{Path: w.name, NumRows: w.rows}, w.handOver(ctx, &s.set)
}
