package rugo

import (
	"context"
	"errors"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/dataset"
)

// errNoSplice says that nothing was written, and the rows must be decoded.
var errNoSplice = errors.New("the row groups cannot be copied")

// splice copies the table's row groups undecoded, where the writer takes them.
func (t *Table) splice(ctx context.Context, w *Writer) error {
	files, several := t.file.(*dataset.File)
	splicer, able := w.inner.(core.Splicer)
	j := t.job
	if !several || !able || j.Columns != nil || len(j.Where) > 0 || j.Verify || !files.AreAlike(w.encoding.format.Describe().Name) {
		return errNoSplice
	}
	return files.Members(ctx, func(member dataset.Member) error { return w.spliceFile(ctx, splicer, member.(*file)) })
}

func (w *Writer) spliceFile(ctx context.Context, splicer core.Splicer, from *file) error {
	groups, err := from.RowGroups(ctx, []string{})
	if err != nil {
		return err
	}
	for index, group := range groups {
		_, err := guarded(ctx, from, func() (any, error) { return nil, splicer.Splice(ctx, from.inner, index) })
		if errors.Is(err, errors.ErrUnsupported) {
			err = w.decodeGroup(ctx, from, index)
		} else {
			w.rows += group.NumRows
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) decodeGroup(ctx context.Context, from *file, index int) error {
	r, err := from.Scan(ctx, core.Scan{RowGroups: []int{index}})
	if err != nil {
		return err
	}
	return errors.Join(w.WriteAll(ctx, r), r.Close())
}
