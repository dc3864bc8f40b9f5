package xlsx

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
)

const maxSharedStrings = 1 << 26

// sharedStrings is the workbook's table of text. Its head, where the common
// strings are, stays in memory, and the rest goes to a temporary file.
type sharedStrings struct {
	// bounds has where each string starts, and where the last one ends.
	bounds []int64
	head   []byte
	rest   *os.File
}

func (w *workbook) readSharedStrings(ctx context.Context, env core.Env) (*sharedStrings, error) {
	table := &sharedStrings{bounds: []int64{0}}
	if !w.has(w.sharedStrings) {
		return table, nil
	}
	part, err := w.open(w.sharedStrings)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	s := &scanner{source: part}
	var (
		pending []byte
		stored  int64
	)
	for s.next(nil) {
		if !s.is("si") || !s.opens {
			continue
		}
		pending = s.appendRichText(pending, "si")
		if table.bounds = append(table.bounds, stored+int64(len(pending))); len(table.bounds) > maxSharedStrings {
			s.fail(fmt.Errorf("the number of strings is %w of %d", core.ErrLimit, maxSharedStrings))
		}
		if len(pending) >= scanBytes {
			s.fail(table.store(pending, env))
			s.fail(ctx.Err())
			pending, stored = pending[:0], stored+int64(len(pending))
		}
	}
	if s.fail(table.store(pending, env)); s.err != nil {
		table.close()
		return nil, fmt.Errorf("reading %s: %w", w.sharedStrings, s.err)
	}
	return table, nil
}

func (t *sharedStrings) store(text []byte, env core.Env) (err error) {
	if t.rest == nil && int64(len(t.head)+len(text)) <= env.Pool.Memory()/8 {
		t.head = append(t.head, text...)
		return nil
	}
	if t.rest == nil {
		if t.rest, err = source.TempFile(env.TempDir); err != nil {
			return err
		}
	}
	_, err = t.rest.Write(text)
	return err
}

func (t *sharedStrings) appendAt(dst []byte, index int) ([]byte, error) {
	if index < 0 || index+1 >= len(t.bounds) {
		return dst, fmt.Errorf("a cell refers to a string that is not among the workbook's %d", len(t.bounds)-1)
	}
	from, to := t.bounds[index], t.bounds[index+1]
	if to <= int64(len(t.head)) {
		return append(dst, t.head[from:to]...), nil
	}
	start := len(dst)
	dst = slices.Grow(dst, int(to-from))[:start+int(to-from)]
	return dst, core.ReadFull(t.rest, dst[start:], from-int64(len(t.head)))
}

func (t *sharedStrings) close() {
	if t.rest != nil {
		t.rest.Close()
	}
}
