package rugo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/dataset"
	"github.com/rugo/rugo/internal/partition"
)

// byColumns sorts the rows into partitions on disk, and then writes each as a
// file, so that memory does not depend on how many there are.
func (s *splitter) byColumns(ctx context.Context, req request) error {
	j := s.table.job
	if children, _ := os.ReadDir(s.dir); len(children) > 0 && !j.Overwrite {
		return &core.DataError{Path: s.dir, Err: ErrExists}
	}
	req.keys = s.how.By
	var sorted *partition.Sorter
	defer func() { sorted.Close() }()
	err := s.table.consume(ctx, req, func(r core.Reader) (err error) {
		sorted.Close()
		if sorted, err = partition.NewSorter(j.env, r.Schema(), len(req.keys)); err != nil {
			return &core.OptionError{Name: "by", Err: err}
		}
		return sorted.Sort(ctx, r)
	})
	if err != nil {
		return s.table.named(err)
	}
	if err := s.set.MakeFolder(s.dir); err != nil {
		return err
	}
	partitions := sorted.Partitions()
	s.parts = make([]Part, len(partitions))
	return j.env.Pool.Drivers(0).Each(ctx, len(partitions), func(i int) (err error) {
		path := filepath.Join(s.dir, partitions[i].Folder, "part0000"+s.encoding.extension())
		s.parts[i], err = s.write(ctx, path, sorted.Schema(), func(w *Writer) error {
			r := sorted.Read(partitions[i])
			return errors.Join(w.WriteAll(ctx, r), r.Close())
		})
		return err
	})
}

// strangerInDir returns a file in the output folder that is not a part, or "".
func (s *splitter) strangerInDir() string {
	entries, _ := dataset.List(s.dir)
	ours := map[string]bool{}
	for _, part := range s.parts {
		ours[part.Path] = true
	}
	if i := slices.IndexFunc(entries, func(entry dataset.Entry) bool { return !ours[entry.Path] }); i >= 0 {
		return entries[i].Path
	}
	return ""
}
