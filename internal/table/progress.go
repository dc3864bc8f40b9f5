package table

import (
	"iter"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
)

// Progress counts the bytes that are read of some entries. A nil one counts nothing.
type Progress struct {
	report func(done, total int64)
	// onePass says that the count goes on from one table to the next.
	onePass bool

	mutex       sync.Mutex
	done, total int64
}

// NewProgress returns nil if report is.
func NewProgress(report func(done, total int64), entries []Entry, onePass bool) *Progress {
	if report == nil {
		return nil
	}
	p := &Progress{report: report, onePass: onePass}
	for _, entry := range entries {
		if entry.Size == core.Unknown {
			p.total = core.Unknown
			break
		}
		p.total += entry.Size
	}
	return p
}

// StartPass starts the count again.
func (p *Progress) StartPass() {
	if p == nil || p.onePass {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done = 0
}

func (p *Progress) add(bytes int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.done += int64(bytes)
	// Samples and the ends of chunks are read twice.
	if p.total != core.Unknown {
		p.done = min(p.done, p.total)
	}
	p.report(p.done, p.total)
}

func (p *Progress) watch(src core.Source) core.Source {
	if p == nil {
		return src
	}
	return watchedSource{Source: src, progress: p}
}

type watchedSource struct {
	core.Source
	progress *Progress
}

func (s watchedSource) Want(ranges iter.Seq[core.Range]) (stop func()) {
	return core.Want(s.Source, ranges)
}

func (s watchedSource) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := s.Source.ReadAt(dst, offset)
	if reporting := pipeline.Safely(func() error { s.progress.add(n); return nil }); reporting != nil {
		return 0, reporting
	}
	return n, err
}
