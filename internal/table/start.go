package table

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/store"
)

// sufficientStart returns the start of a stream once that suffices, or else the stream
// once it has ended. A format sees a short file, and so never waits for more.
func (t *Table) sufficientStart(ctx context.Context, stream *store.Source) core.Source {
	const leastPatience = 200 * time.Millisecond
	patience, tried := leastPatience, int64(0)
	for ctx.Err() == nil {
		// Each try is at twice the bytes or after twice the time, so that all cost little more than the last.
		waiting, cancel := context.WithTimeout(ctx, patience)
		size, err := stream.Arrived(waiting, max(2*tried, 1<<20))
		cancel()
		if err != nil {
			break
		}
		if size == tried {
			continue
		}
		began := time.Now()
		if start, endsInLine := wholeLines(stream, size); t.suffices(ctx, start, endsInLine) {
			return start
		}
		tried = size
		patience = max(leastPatience, 2*time.Since(began))
	}
	return stream
}

// wholeLines is the first bytes of a stream. Text ends where its last line does.
func wholeLines(stream core.Source, size int64) (start core.Source, endsInLine bool) {
	tail := make([]byte, min(size, 64<<10))
	_ = core.ReadFull(stream, tail, size-int64(len(tail))) // The format will meet any error.
	end := bytes.LastIndexAny(tail, "\r\n")
	if endsInLine = end >= 0 && bytes.IndexByte(tail, 0) < 0; endsInLine {
		size -= int64(len(tail) - end - 1)
	}
	return source.ReaderAt(stream.Name(), stream, size), endsInLine
}

// suffices tries a start out, in silence.
func (t *Table) suffices(ctx context.Context, start core.Source, endsInLine bool) bool {
	config := t.Config
	config.Env.Note = func(core.Note) {}
	config.Progress = nil
	if config.Reject != nil {
		config.Reject = func(core.RejectedRow) {}
	}
	trial, err := Open(ctx, t.Name, []Entry{SourceEntry(start)}, config)
	if err != nil {
		return false
	}
	defer trial.Close()
	var spare int64
	if trial.Describe().IsText() && !endsInLine {
		spare = 1 // The last row may be cut short.
	}
	return config.Suffices(ctx, trial, spare)
}

// explainWait gives a note if a stream of text has not ended after a few seconds.
func (t *Table) explainWait(ctx context.Context, stream *store.Source) {
	const patience = 3 * time.Second
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if _, err := stream.Arrived(waiting, math.MaxInt64); err != nil || ctx.Err() != nil {
		return
	}
	_, _ = stream.Arrived(ctx, 1) // If nothing comes, the read below fails.
	size, ended := stream.Arrived(waiting, 512)
	head := make([]byte, max(size, 1))
	if ended == nil && core.ReadFull(stream, head, 0) == nil && bytes.IndexByte(head, 0) < 0 {
		t.Config.Env.Note(core.Note{Path: stream.Name(), Message: fmt.Sprintf("waiting for its end, as any row may change a type; "+
			"with %s, rows are passed on as they come, about a megabyte at a time", core.Flag("schema"))})
	}
}
