// Package pipeline runs work in parallel and hands its results back in order,
// within a budget of threads and bytes.
//
// A reader pushes jobs that decode pieces of a file onto a [Queue] and pops
// batches. A writer pushes jobs that encode batches and pops bytes. Both share a
// [Pool], so the threads go to whichever has work.
package pipeline

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// DefaultMemory is the budget of a pool that is given none.
const DefaultMemory = 256 << 20

// Pool limits how many jobs run at once. It keeps no goroutine of its own, so it
// needs no closing.
type Pool struct {
	threads int
	memory  int64
	// free has a token for each job that may start.
	free chan struct{}
	// owed counts the tokens that were lent and are not yet back.
	owed atomic.Int64
}

// NewPool takes zero for either default: every core, and DefaultMemory.
func NewPool(threads int, memory int64) *Pool {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	if memory <= 0 {
		memory = DefaultMemory
	}
	// Tokens take no memory, so there is room for any number to be lent.
	p := &Pool{threads: threads, memory: memory, free: make(chan struct{}, math.MaxInt32)}
	for range threads {
		p.release()
	}
	return p
}

// Threads is how many jobs may run at once.
func (p *Pool) Threads() int { return p.threads }

// Memory is the budget, in bytes, for data in flight.
func (p *Pool) Memory() int64 { return p.memory }

// Drivers returns a pool for work that opens a file and waits for jobs of p, and
// so must not take p's threads. Few run at once, to spare descriptors.
func (p *Pool) Drivers(memory int64) *Pool { return NewPool(min(p.Threads()+1, 12), memory) }

func (p *Pool) acquire() { <-p.free }

func (p *Pool) release() {
	for owed := p.owed.Load(); owed > 0; owed = p.owed.Load() {
		if p.owed.CompareAndSwap(owed, owed-1) {
			return
		}
	}
	p.free <- struct{}{}
}

// Lend lets one more job run while the caller waits for something other than a
// processor. takeBack never waits, since the caller may hold a lock that the other
// job needs: the next job to start waits in its place.
func (p *Pool) Lend() (takeBack func()) {
	p.release()
	return func() {
		select {
		case <-p.free:
		default:
			p.owed.Add(1)
		}
	}
}

// Each calls do for 0 to n-1 in parallel, and returns the error of the lowest
// index that failed. The caller works too, so a job may call Each without risk
// of deadlock.
func (p *Pool) Each(ctx context.Context, n int, do func(i int) error) error {
	var (
		next    atomic.Int64
		failed  atomic.Bool
		pending sync.WaitGroup
		errs    = make([]error, n)
	)
	work := func() {
		for {
			// Looking before claiming means that only indexes above a failure are skipped.
			skip := failed.Load()
			i := int(next.Add(1) - 1)
			if i >= n {
				return
			}
			if !skip {
				if errs[i] = ctx.Err(); errs[i] == nil {
					errs[i] = Safely(func() error { return do(i) })
				}
				if errs[i] != nil {
					failed.Store(true)
				}
			}
			pending.Done()
		}
	}
	pending.Add(n)
	for range min(n, p.Threads()) - 1 {
		go func() {
			p.acquire()
			defer p.release()
			work()
		}()
	}
	work()
	pending.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// PanicError is a panic that was caught, in a library on damaged input or in rugo.
type PanicError struct {
	Value any
	Stack []byte
}

func (e *PanicError) Error() string { return fmt.Sprintf("internal error: %v", e.Value) }

// Safely calls do, and returns a panic as a [PanicError].
func Safely(do func() error) (err error) {
	defer Recover(&err)
	return do()
}

// Recover, when deferred, stores a panic in err as a [PanicError].
func Recover(err *error) {
	if value := recover(); value != nil {
		*err = &PanicError{Value: value, Stack: debug.Stack()}
	}
}
