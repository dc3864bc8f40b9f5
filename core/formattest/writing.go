package formattest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
)

// sameUnder checks that another environment writes the same bytes, and reads the
// same batches.
func (t *trial) sameUnder(table Table, envs ...core.Env) error {
	want, err := t.write(table)
	if err != nil {
		return err
	}
	for _, env := range envs {
		other := *t
		other.env = env.WithDefaults()
		got, err := other.write(table)
		switch {
		case err != nil:
			return err
		case !bytes.Equal(got, want):
			return fmt.Errorf("the file differs with %d threads and %d bytes of memory", other.env.Pool.Threads(), other.env.Pool.Memory())
		}
		if err := other.verify(got, table); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) checkDeterminism() error {
	table := mild(8).Table(t.typicalSchema(), 3000, 1, 5000, 700, 2000)
	return t.sameUnder(table,
		core.Env{Pool: pipeline.NewPool(1, 1), Allocator: t.env.Allocator},
		core.Env{Pool: pipeline.NewPool(8, 1<<30), Allocator: t.env.Allocator})
}

func (t *trial) checkDirtyMemory() error {
	recycler := &column.Recycler{}
	var buffers [][]byte
	for size := 256; size < 1<<19; size += size / 7 {
		for range min(32, 1<<19/size) {
			buffers = append(buffers, recycler.Allocate(size))
		}
	}
	for _, buffer := range buffers {
		spoil(buffer[:cap(buffer)])
		recycler.Free(buffer)
	}
	env := core.Env{Pool: t.env.Pool, Allocator: recycler}
	return t.sameUnder(mild(9).Table(t.typicalSchema(), 501, 3, 1000), env, env)
}

// writeFlushing flushes after each batch, and calls flushed then.
func (t *trial) writeFlushing(writer core.Writer, table Table, flushed func(batches int) error) error {
	for i := range table.Batches {
		if err := writeBatches(t.ctx, writer, Table{Batches: table.Batches[i : i+1]}, t.env.Allocator); err != nil {
			return err
		}
		if err := writer.Flush(t.ctx); err != nil {
			return err
		}
		if flushed != nil {
			if err := flushed(i + 1); err != nil {
				return err
			}
		}
	}
	return writer.Finish(t.ctx)
}

func (t *trial) checkFlush() error {
	table := mild(10).Table(t.typicalSchema(), 0, 40, 0, 25, 1)
	var sink bytes.Buffer
	writer, err := t.Format.Create(t.ctx, &sink, table.Schema, t.createConfig())
	if err != nil {
		return err
	}
	defer writer.Close()
	before := 0
	err = t.writeFlushing(writer, table, func(batches int) error {
		if t.IsText() && table.Batches[batches-1].NumRows() > 0 && sink.Len() == before {
			return errors.New("a flush left rows unwritten")
		}
		before = sink.Len()
		return nil
	})
	if err != nil {
		return err
	}
	if err := t.verify(sink.Bytes(), table); err != nil || !t.Reads {
		return err
	}
	return t.inspect(sample{content: sink.Bytes()}, func(file core.File) error {
		groups, err := file.RowGroups(t.ctx, []string{})
		if err == nil && len(groups) != 3 {
			return fmt.Errorf("three flushes of rows made %d row groups", len(groups))
		}
		return unlessUnsupported(err)
	})
}

var errSink = errors.New("the disk is full")

// failingSink fails one write and accepts the later ones, as a disk may.
type failingSink struct{ failAt, writes int }

func (s *failingSink) Write(bytes []byte) (int, error) {
	if s.writes++; s.writes-1 == s.failAt {
		return len(bytes) / 2, errSink
	}
	return len(bytes), nil
}

func (t *trial) checkFailingSink() error {
	table := mild(11).Table(t.typicalSchema(), 30, 20)
	for failAt := 0; ; failAt++ {
		sink := &failingSink{failAt: failAt}
		err := t.failWriting(sink, table)
		if err != nil || sink.writes <= failAt {
			return during(err, "failing write %d", failAt)
		}
	}
}

func (t *trial) failWriting(sink *failingSink, table Table) error {
	// A plugin's errors arrive as text.
	isReported := func(err error) bool { return err != nil && strings.Contains(err.Error(), errSink.Error()) }
	writer, err := t.Format.Create(t.ctx, sink, table.Schema, t.createConfig())
	if isReported(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer writer.Close()
	err = t.writeFlushing(writer, table, nil)
	switch {
	case sink.writes <= sink.failAt:
		return err
	case !isReported(err):
		return fmt.Errorf("the sink's error came back as %v", fmt.Sprint(err))
	case !isReported(writer.Write(t.ctx, table.Batches[0])), !isReported(writer.Flush(t.ctx)), !isReported(writer.Finish(t.ctx)):
		return errors.New("a later call did not return the first error")
	}
	return nil
}

// endsInMagic reports whether a whole file can be told from a part of one.
func (t *trial) endsInMagic() bool {
	return slices.ContainsFunc(t.Magic, func(magic core.Magic) bool { return magic.Offset < 0 })
}

func (t *trial) checkAbandoning() error {
	table := mild(12).Table(t.typicalSchema(), 500, 500, 500)
	var sink bytes.Buffer
	writer, err := t.Format.Create(t.ctx, &sink, table.Schema, t.createConfig())
	if err != nil {
		return err
	}
	err = errors.Join(writeBatches(t.ctx, writer, table, t.env.Allocator), writer.Flush(t.ctx),
		writeBatches(t.ctx, writer, table, t.env.Allocator), writer.Close())
	if err != nil || !t.Reads || !t.endsInMagic() {
		return err
	}
	if _, err := t.read(sample{content: sink.Bytes()}, core.Scan{}); err == nil {
		return errors.New("an abandoned file reads as a whole one")
	}
	return nil
}

func (t *trial) checkCancelledWrite() error {
	table := mild(13).Table(t.typicalSchema(), 500, 500)
	ctx, cancel := context.WithCancel(t.ctx)
	defer cancel()
	writer, err := t.Format.Create(ctx, io.Discard, table.Schema, t.createConfig())
	if err != nil {
		return err
	}
	defer writer.Close()
	if err := writeBatches(ctx, writer, table, t.env.Allocator); err != nil {
		return err
	}
	cancel()
	return wantCancelled(writer.Finish(ctx))
}

func wantCancelled(err error) error {
	if !errors.Is(err, context.Canceled) {
		return fmt.Errorf("got %v, want the context's error", fmt.Sprint(err))
	}
	return nil
}
