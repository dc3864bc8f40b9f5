package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/encoding/wrapping"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/store"
	"github.com/rugo/rugo/internal/table"
)

// Splitting says how [Config.Split] cuts a table, as the library's type of that name does.
type Splitting struct {
	Rows, Size int64
	By         []string
	Dir        string
	Append     bool
}

// Part is one file that a split wrote.
type Part struct {
	Path    string `json:"path"`
	NumRows int64  `json:"num_rows"`
}

// CheckSplit refuses what can be told to be wrong before the source is opened.
func (c Config) CheckSplit(ctx context.Context, source string, how Splitting) error {
	isCounted, isSized := how.Rows != 0, how.Size != 0
	if isCounted && isSized || !isCounted && !isSized && how.By == nil || how.Rows < 0 || how.Size < 0 {
		err := core.Advise("give %s, or one of %s and %s above zero, or both kinds", core.Flag("by"), core.Flag("rows"), core.Flag("size"))
		return &core.OptionError{Name: "rows", Err: err}
	}
	if how.Dir != "" {
		return c.Stores.CheckFolder(ctx, how.Dir)
	}
	source, err := c.Stores.Admit(ctx, source)
	if err != nil {
		return err
	}
	if !c.isPlainPath(ctx, source) || errors.Is(c.Stores.CheckWritable(ctx, store.Join(source)), errors.ErrUnsupported) {
		return &core.OptionError{Name: "out-dir", Err: fmt.Errorf("nothing can be put beside %q, so give a folder", source)}
	}
	return nil
}

// isPlainPath is false for a pipe and a glob. A missing file is left for opening it to report.
func (c Config) isPlainPath(ctx context.Context, path string) bool {
	info, err := c.Stores.Stat(ctx, path)
	if err != nil {
		return path != table.Dash && !table.IsGlob(path)
	}
	return info.IsDir() || info.Mode().IsRegular()
}

// Split writes the rows of a plan as several files, which appear together or not at all.
// It closes the table before they do.
func (c Config) Split(ctx context.Context, p plan.Plan, how Splitting) ([]Part, error) {
	c.Overwrite = c.Overwrite && !how.Append
	s := &splitter{config: c, plan: p, how: how, lister: c.lister()}
	defer s.set.Abort()
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(p.Table.Close(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := s.checkNeighbours(); err != nil {
		return nil, err
	}
	if err := s.set.Commit(ctx); err != nil {
		return nil, err
	}
	return s.parts, nil
}

type splitter struct {
	config   Config
	lister   table.Lister
	plan     plan.Plan
	how      Splitting
	encoding encoding
	// dir receives the parts, and prefix begins the names of numbered ones.
	dir, prefix string
	// neighbours are the files that were in dir before, and would be read with the parts.
	neighbours []table.Entry
	// firstFree has, for each folder that is appended to, the number of its first new part.
	firstFree map[string]int
	set       store.Set
	parts     []Part
}

func (s *splitter) run(ctx context.Context) (err error) {
	if err := s.name(ctx, s.plan.Table.Name); err != nil {
		return err
	}
	if err := s.findNeighbours(ctx); err != nil {
		return err
	}
	if s.plan, err = s.config.bind(&s.encoding, s.plan); err != nil {
		return err
	}
	if s.how.By != nil {
		return s.byColumns(ctx)
	}
	return s.plan.Run(ctx, func(r core.Reader) (err error) {
		s.set.Abort()
		s.parts, err = s.inOrder(ctx, "", stream.Borrowed(r))
		return err
	})
}

// name settles the parts' format, folder and prefix.
func (s *splitter) name(ctx context.Context, source string) (err error) {
	if s.config.To == "" {
		s.config.To = s.plan.Table.Describe().Name
		if _, wrapper := wrapping.Cut(source); wrapper != nil && wrapper.CheckWritable() == nil {
			s.config.To += wrapper.Extension
		}
	}
	if s.encoding, err = s.config.encodingOf(ctx, ""); err != nil {
		return err
	}
	beside := ""
	if s.isOneNamedSource(ctx, source) {
		if base := filepath.Base(source); base == "." || base == ".." {
			source = store.Absolute(source)
		}
		beside = stem(store.Join(source))
	}
	if beside != "" && s.how.By == nil {
		s.prefix = filepath.Base(beside) + "."
	}
	switch {
	case s.how.Dir != "":
		s.dir = s.how.Dir
	case s.how.By == nil:
		s.dir = store.Dir(beside)
	case beside == store.Join(source):
		s.dir = beside + ".parts"
	default:
		s.dir = beside
	}
	return s.config.CheckFolder(ctx, s.dir)
}

// isOneNamedSource is false for a pipe, a glob and several sources.
func (s *splitter) isOneNamedSource(ctx context.Context, source string) bool {
	info, err := s.config.Stores.Stat(ctx, source)
	return err == nil && (info.IsDir() || info.Mode().IsRegular() || !store.IsLocal(source))
}

// partPath names one of the new parts in a folder below dir.
func (s *splitter) partPath(folder string, index int) string {
	folder = store.Join(s.dir, folder)
	return store.Join(folder, fmt.Sprintf("%spart%04d%s", s.prefix, s.firstFree[folder]+index, s.encoding.extension()))
}

// inOrder writes numbered parts into a folder, and closes r. A table without rows gives
// one, to keep its columns.
func (s *splitter) inOrder(ctx context.Context, folder string, r core.Reader) (parts []Part, _ error) {
	rows := stream.NewCursor(r)
	defer rows.Close()
	if s.how.Rows > 0 {
		return s.byRows(ctx, folder, rows)
	}
	sizer, err := newSizer(ctx, s, rows)
	if err != nil {
		return nil, err
	}
	fill := func(w *Writer) error { return sizer.fill(ctx, w) }
	for {
		w, err := s.begin(ctx, s.partPath(folder, len(parts)), rows.Schema())
		if err != nil {
			return nil, err
		}
		part, err := s.end(ctx, w, fill)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
		if _, _, err := rows.Peek(ctx); stream.IsEnd(err) {
			return parts, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// begin and end may be called concurrently.
func (s *splitter) begin(ctx context.Context, path string, schema *arrow.Schema) (*Writer, error) {
	if err := cmp.Or(s.config.RefuseAmong(path, s.plan.Table.Entries), s.set.MakeFolder(store.Dir(path))); err != nil {
		return nil, err
	}
	o, err := s.config.output(ctx, path, s.encoding)
	if errors.Is(err, store.ErrExists) {
		// It may exist under another spelling, which --overwrite would not mend.
		err = cmp.Or(s.checkDistinct([]Part{{Path: path}}), err)
	}
	if err != nil {
		return nil, err
	}
	o.IsOneOfSet = true
	own := metadata.OfPart(schema)
	if metadata.LosesLabels(schema.Metadata(), own.Metadata()) {
		s.config.Env.Note(core.Note{Message: metadata.LabelsLeftOut})
	}
	return o.createPart(ctx, own)
}

func (o Output) createPart(ctx context.Context, schema *arrow.Schema) (*Writer, error) {
	w, err := o.create(ctx, schema)
	w.isPart = true
	return w, err
}

func (s *splitter) end(ctx context.Context, w *Writer, fill func(*Writer) error) (Part, error) {
	defer w.Close()
	if err := fill(w); err != nil {
		return Part{}, err
	}
	return Part{Path: w.name, NumRows: w.rows}, w.handOver(ctx, &s.set)
}
