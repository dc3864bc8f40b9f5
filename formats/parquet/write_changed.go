package parquet

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
)

// encodeChanged makes a file in memory of the columns that change, and finds their chunks there.
func (w *writer) encodeChanged(ctx context.Context, chunks []sourceChunk, group core.StoredGroup, rows int64) error {
	r, err := group.Changed(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	columns, options := make([]int, len(group.Columns)), w.choices
	options.rowGroupSize, options.blooms = int(rows), nil
	var content bytes.Buffer
	changed, err := newWriter(&content, r.Schema(), core.CreateConfig{Env: w.env}, options)
	if err != nil {
		return err
	}
	defer changed.Close()
	count := 0
	for i, stored := range group.Columns {
		if columns[i] = core.Unknown; stored == core.Unknown {
			columns[i] = count
			count++
		}
	}
	changedLeaves := changed.output.leaves
	for _, leaf := range w.output.leaves {
		if columns[leaf.Column] != core.Unknown {
			changedLeaves[0].HasBloom, changedLeaves = leaf.HasBloom, changedLeaves[1:]
		}
	}
	for batch, err := range core.Batches(ctx, r) {
		if err == nil {
			err = changed.Write(ctx, batch)
		}
		if err != nil {
			return err
		}
	}
	if err := changed.Finish(ctx); err != nil {
		return err
	}
	encoded, err := openFile(source.Bytes("", content.Bytes()), w.env, nil)
	if err != nil {
		return err
	}
	if encoded.footer.NumRows != rows {
		return fmt.Errorf("a row group of %d rows has %d in the columns that change", rows, encoded.footer.NumRows)
	}
	if _, ok := w.findChunks(chunks, encoded, 0, columns); !ok {
		return errors.ErrUnsupported
	}
	return nil
}
