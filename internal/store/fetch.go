package store

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/store/distant"
)

const (
	// A request is for no more than mostBlockBytes, and spans no gap wider than mostGapBytes.
	mostBlockBytes  = 8 << 20
	firstBlockBytes = 1 << 20
	mostGapBytes    = 64 << 10
	// The budget has room for leastBlocks, and so for many more requests where they are small.
	leastBlocks = 8
	// keptBlocks stay after they were read, since neighbouring reads overlap.
	keptBlocks = 2
)

// fetcher reads ahead the ranges that were announced: joined, several at once, and
// within a budget of bytes. What it has not fetched is read when it is asked for.
type fetcher struct {
	object Object
	budget int64
	// allHeld counts for all fetchers that share the budget. Each may have one block regardless.
	allHeld *atomic.Int64

	mutex sync.Mutex
	// blocks are in the order of their offsets, and waiting in the order of their use.
	blocks, waiting, used []*block
	held                  int64
	requests              int
	// announced numbers the blocks, and reached is the highest number of one that was read.
	announced, reached int
	// spare is the memory of a block that is done with.
	spare []byte
}

// block is what one request brings.
type block struct {
	core.Range
	ctx    context.Context
	number int
	// unread are the announced parts of the block that no read has asked for yet.
	unread []core.Range
	// arrived is nil until the request is made, and is closed when it has ended. There is
	// no content if the object itself has kept it.
	arrived    chan struct{}
	content    []byte
	err        error
	hasArrived bool
}

func newFetcher(object Object, budget int64) *fetcher {
	return &fetcher{object: object, budget: budget, allHeld: &atomic.Int64{}}
}

func (f *fetcher) want(ctx context.Context, ranges iter.Seq[core.Range]) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	blocks := f.join(ctx, ranges)
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, b := range blocks {
		f.announced++
		b.number = f.announced
	}
	f.waiting = append(f.waiting, blocks...)
	f.blocks = append(f.blocks, blocks...)
	slices.SortStableFunc(f.blocks, func(a, b *block) int { return cmp.Compare(a.Offset, b.Offset) })
	f.startRequests()
	return func() {
		cancel()
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.drop(func(b *block) bool { return b.ctx == ctx })
	}
}

// join makes blocks of ranges that follow one another closely, and cuts long ones.
func (f *fetcher) join(ctx context.Context, ranges iter.Seq[core.Range]) (blocks []*block) {
	largest := min(max(f.budget/leastBlocks, mostGapBytes), mostBlockBytes)
	var last *block
	for wanted := range ranges {
		end := min(wanted.End(), f.object.Size())
		for at := max(0, wanted.Offset); at < end; at = last.End() {
			part := core.Range{Offset: at, Size: end - at}
			isCut := part.Size > largest
			if isCut {
				part.Size = cutSize(at, largest)
			}
			isNear := last != nil && at >= last.End() && at-last.End() <= mostGapBytes
			if !isNear || isCut || part.End()-last.Offset > largest {
				last = &block{Range: part, ctx: ctx}
				blocks = append(blocks, last)
			}
			last.Size = part.End() - last.Offset
			last.unread = append(last.unread, part)
		}
	}
	return blocks
}

// cutSize aligns blocks, as stores serve a range fastest from one of the parts that a file was
// uploaded in. Those at its start are small, so that decoding begins early.
func cutSize(offset, largest int64) int64 {
	step := int64(firstBlockBytes)
	for 2*step <= offset {
		step *= 2
	}
	step = min(step, largest)
	return step - offset%step
}

// hasRoom, startRequests, forget and drop are called with the mutex held.
func (f *fetcher) hasRoom(b *block) bool {
	if f.held == 0 {
		return b.Size <= f.budget
	}
	return f.allHeld.Load()+b.Size <= f.budget
}

func (f *fetcher) startRequests() {
	for len(f.waiting) > 0 && f.requests < AtOnce {
		b := f.waiting[0]
		if !f.hasRoom(b) && b.number <= f.reached {
			// The reader has overtaken the blocks that fill the budget, and may never come back for them.
			f.forget(func(earlier *block) bool { return earlier.hasArrived })
		}
		if !f.hasRoom(b) {
			return
		}
		f.waiting = f.waiting[1:]
		f.held += b.Size
		f.allHeld.Add(b.Size)
		f.requests++
		b.arrived = make(chan struct{})
		go f.request(b)
	}
}

func (f *fetcher) request(b *block) {
	b.err = pipeline.Safely(func() error {
		if keeper, ok := f.object.(distant.Keeper); ok {
			if isKept, err := keeper.Keep(b.ctx, b.Range); isKept || err != nil {
				return err
			}
		}
		b.content = f.buffer(b.Size)
		if n, err := f.object.ReadRange(b.ctx, b.content, b.Offset); n < len(b.content) {
			return err
		}
		return nil
	})
	f.mutex.Lock()
	defer f.mutex.Unlock()
	close(b.arrived)
	b.hasArrived = true
	f.requests--
	f.startRequests()
}

func (f *fetcher) buffer(size int64) []byte {
	f.mutex.Lock()
	spare := f.spare
	f.spare = nil
	f.mutex.Unlock()
	if room := int64(cap(spare)); room < size || room > 2*size {
		return make([]byte, size)
	}
	return spare[:size]
}

func (f *fetcher) drop(isDone func(*block) bool) {
	f.forget(isDone)
	f.startRequests()
}

func (f *fetcher) forget(isDone func(*block) bool) {
	for _, b := range f.blocks {
		if isDone(b) && b.arrived != nil {
			f.held -= b.Size
			f.allHeld.Add(-b.Size)
		}
		if isDone(b) && b.hasArrived && b.content != nil {
			f.spare = b.content
			b.content = nil
		}
	}
	f.blocks = slices.DeleteFunc(f.blocks, isDone)
	f.waiting = slices.DeleteFunc(f.waiting, isDone)
	f.used = slices.DeleteFunc(f.used, isDone)
}

// read takes what it can from blocks, and asks the object for the rest.
func (f *fetcher) read(ctx context.Context, dst []byte, offset int64) (n int, _ error) {
	for _, b := range f.claim(core.Range{Offset: offset, Size: int64(len(dst))}) {
		at := offset + int64(n)
		if at >= b.End() {
			continue
		}
		// A block further on is waited for too, or the read of the rest would race its request.
		select {
		case <-b.arrived:
		case <-ctx.Done():
			return n, ctx.Err()
		}
		if b.err != nil && b.ctx.Err() == nil {
			return n, b.err // It has been tried often enough.
		}
		if b.err == nil && at >= b.Offset {
			n += f.copyFrom(b, dst[n:], at)
		}
	}
	if n == len(dst) {
		return n, nil
	}
	rest, err := f.object.ReadRange(ctx, dst[n:], offset+int64(n))
	return n + rest, err
}

func (f *fetcher) copyFrom(b *block, dst []byte, offset int64) int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if b.content == nil {
		return 0
	}
	return copy(dst, b.content[offset-b.Offset:])
}

// claim marks a range as read, and returns the requested blocks that hold some of it.
func (f *fetcher) claim(wanted core.Range) (found []*block) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, b := range f.overlapping(wanted) {
		f.reached = max(f.reached, b.number)
	}
	f.startRequests()
	var done []*block
	for _, b := range f.overlapping(wanted) {
		wasUsed := len(b.unread) == 0
		b.unread = without(b.unread, wanted)
		if b.arrived != nil {
			found = append(found, b)
		}
		switch {
		case wasUsed || len(b.unread) > 0:
		case b.arrived == nil:
			done = append(done, b)
		default:
			f.used = append(f.used, b)
		}
	}
	done = append(done, f.used[:max(0, len(f.used)-keptBlocks)]...)
	if len(done) > 0 {
		f.drop(func(b *block) bool { return slices.Contains(done, b) })
	}
	return found
}

func (f *fetcher) overlapping(wanted core.Range) (found []*block) {
	first, _ := slices.BinarySearchFunc(f.blocks, wanted.Offset-mostBlockBytes, func(b *block, offset int64) int {
		return cmp.Compare(b.Offset, offset)
	})
	for _, b := range f.blocks[first:] {
		if b.Offset >= wanted.End() {
			break
		}
		if b.End() > wanted.Offset {
			found = append(found, b)
		}
	}
	return found
}

func without(ranges []core.Range, cut core.Range) (left []core.Range) {
	for _, r := range ranges {
		if r.Offset < cut.Offset {
			left = append(left, core.Range{Offset: r.Offset, Size: min(r.End(), cut.Offset) - r.Offset})
		}
		if from := max(r.Offset, cut.End()); from < r.End() {
			left = append(left, core.Range{Offset: from, Size: r.End() - from})
		}
	}
	return left
}
