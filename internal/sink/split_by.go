package sink

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/sink/partition"
)

// folderSplit is one try at writing a file in each Hive folder.
type folderSplit struct {
	*splitter
	sorted *partition.Sorter
	// open holds the files of the few folders whose rows are written as they come.
	open map[string]*Writer
}

func (s *splitter) byColumns(ctx context.Context) error {
	p, keys := s.plan, s.how.By
	if p.KeepsSpelling() {
		// How values may be spelled depends on which columns stay in the files.
		schema, err := p.Schema(ctx)
		if err != nil {
			return err
		}
		if rest := slices.DeleteFunc(core.ColumnNames(schema), func(name string) bool { return slices.Contains(keys, name) }); len(rest) > 0 {
			p = p.Picking(rest)
		}
	}
	return p.Table.Named(p.WithKeys(keys).Run(ctx, func(r core.Reader) error {
		s.set.Abort()
		sorted, err := partition.NewSorter(s.config.Env, r.Schema(), len(keys))
		if err != nil {
			return &core.OptionError{Name: "by", Err: err}
		}
		f := folderSplit{splitter: s, sorted: sorted, open: map[string]*Writer{}}
		defer f.close()
		if err := sorted.Sort(ctx, r, func(folder string, rows arrow.RecordBatch) error { return f.pass(ctx, folder, rows) }); err != nil {
			return err
		}
		return f.finish(ctx)
	}))
}

func (f folderSplit) writer(ctx context.Context, folder string) (*Writer, error) {
	if w := f.open[folder]; w != nil {
		return w, nil
	}
	return f.begin(ctx, f.partPath(folder, 0), f.sorted.Schema())
}

func (f folderSplit) pass(ctx context.Context, folder string, rows arrow.RecordBatch) error {
	w, err := f.writer(ctx, folder)
	if err != nil {
		return err
	}
	f.open[folder] = w
	return w.Write(ctx, rows)
}

// finish writes the rows that were set aside, a few files at a time.
func (f folderSplit) finish(ctx context.Context) error {
	if err := f.set.MakeFolder(f.dir); err != nil {
		return err
	}
	partitions := f.sorted.Partitions()
	f.parts = make([]Part, len(partitions))
	return f.config.Env.Pool.Drivers(0).Each(ctx, len(partitions), func(i int) error {
		w, err := f.writer(ctx, partitions[i].Folder)
		if err != nil {
			return err
		}
		f.parts[i], err = f.end(ctx, w, func(w *Writer) error { return w.WriteAll(ctx, f.sorted.Read(partitions[i])) })
		return err
	})
}

func (f folderSplit) close() {
	for _, w := range f.open {
		w.Close()
	}
	f.sorted.Close()
}
