package rugo

import (
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/dataset"
)

// progress counts the bytes read from inputs, for [Options.Progress].
type progress struct {
	report func(done, total int64)
	// spansTables says that the count goes on from one table to the next.
	spansTables bool

	mutex       *sync.Mutex
	done, total int64
}

func (p *progress) expect(entries ...dataset.Entry) {
	for _, entry := range entries {
		if entry.Size == core.Unknown || p.total == core.Unknown {
			p.total = core.Unknown
			return
		}
		p.total += entry.Size
	}
}

func (p *progress) startPass() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !p.spansTables {
		p.done = 0
	}
}

func (p *progress) add(bytes int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	// Samples and the ends of chunks are read twice.
	if p.done += int64(bytes); p.total != core.Unknown {
		p.done = min(p.done, p.total)
	}
	p.report(p.done, p.total)
}

func (p *progress) watch(src core.Source) core.Source {
	if p.report == nil {
		return src
	}
	return watchedSource{Source: src, progress: p}
}

type watchedSource struct {
	core.Source
	progress *progress
}

func (s watchedSource) ReadAt(dst []byte, offset int64) (int, error) {
	n, err := s.Source.ReadAt(dst, offset)
	if reporting := pipeline.Safely(func() error { s.progress.add(n); return nil }); reporting != nil {
		return 0, reporting
	}
	return n, err
}
