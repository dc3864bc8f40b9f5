// Package formattest is the conformance suite that every format passes, with the
// random tables and exact comparisons that it is made of.
//
//	func TestConformance(t *testing.T) { formattest.Run(t, Format{}) }
package formattest

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays"
)

// Suite says what to check.
type Suite struct {
	Format core.Format
	// Samples are whole files of the format. One that only reads needs some.
	Samples [][]byte
	// WriteOptions are used for every file written.
	WriteOptions core.Options
	// MayRefuseValues lets the writer refuse an edge value, such as NaN or a date
	// in the year 1, by naming its column. Changing one is never allowed.
	MayRefuseValues bool
	// OwnEvidenceOnly is for a plugin, which rugo gives no evidence but what it has made.
	OwnEvidenceOnly bool
}

// Case is one check. Run returns nil if the format passes it.
type Case struct {
	Name string
	Run  func(ctx context.Context) error
}

// Cases returns the checks that apply to the format.
func (s Suite) Cases() []Case {
	descriptor := s.Format.Describe()
	writes, both := descriptor.Writes, descriptor.Writes && descriptor.Reads
	reads := both || descriptor.Reads && len(s.Samples) > 0
	var cases []Case
	add := func(applies bool, name string, check func(*trial) error) {
		if applies {
			cases = append(cases, Case{name, func(ctx context.Context) error { return s.try(ctx, check) }})
		}
	}
	add(true, "descriptor", (*trial).checkDescriptor)
	add(writes, "every type", (*trial).checkTypes)
	add(writes, "edge values", (*trial).checkEdgeValues)
	add(writes, "zero rows", (*trial).checkZeroRows)
	add(writes, "tiny and sliced batches", (*trial).checkTinyBatches)
	add(writes, "a huge batch", (*trial).checkHugeBatch)
	add(writes, "a wide table", (*trial).checkWideTable)
	add(writes, "awkward names", (*trial).checkNames)
	add(both, "ordered dictionaries", (*trial).checkOrder)
	add(both, "metadata of a projection", (*trial).checkStaleMetadata)
	add(writes, "threads and memory change no byte", (*trial).checkDeterminism)
	add(writes, "dirty memory", (*trial).checkDirtyMemory)
	add(writes, "flush", (*trial).checkFlush)
	add(writes, "a failing sink", (*trial).checkFailingSink)
	add(writes, "abandoning a file", (*trial).checkAbandoning)
	add(writes, "cancelling a write", (*trial).checkCancelledWrite)
	add(reads, "projection", onSamples((*trial).checkProjection))
	add(reads, "limit", onSamples((*trial).checkLimit))
	add(reads && descriptor.Infers && !s.OwnEvidenceOnly, "foreign evidence", onSamples((*trial).checkForeignEvidence))
	add(reads, "inspector", onSamples((*trial).checkInspector))
	add(reads, "row groups", onSamples((*trial).checkRowGroups))
	add(reads, "views", onSamples((*trial).checkViews))
	add(reads, "cancelling a read", onSamples((*trial).checkCancelledRead))
	add(reads, "truncated files", onSamples((*trial).checkTruncation))
	add(reads, "flipped bits", onSamples((*trial).checkBitFlips))
	return cases
}

// trial is one run of one case.
type trial struct {
	Suite
	core.Descriptor
	ctx context.Context
	env core.Env
}

const patience = 2 * time.Minute

// try fails a case that panics, hangs or leaks.
func (s Suite) try(ctx context.Context, check func(*trial) error) error {
	allocator := &watchedAllocator{}
	env := core.Env{Pool: pipeline.NewPool(3, 0), Allocator: allocator}
	t := &trial{Suite: s, Descriptor: s.Format.Describe(), ctx: ctx, env: env.WithDefaults()}
	done := make(chan error, 1)
	go func() { done <- pipeline.Safely(func() error { return check(t) }) }()
	select {
	case err := <-done:
		if caught, ok := errors.AsType[*pipeline.PanicError](err); ok {
			return fmt.Errorf("%w\n%s", err, caught.Stack)
		}
		if held := allocator.held.Load(); err == nil && held != 0 {
			return fmt.Errorf("%d buffers were never released", held)
		}
		return err
	case <-time.After(patience):
		return fmt.Errorf("no answer after %s", patience)
	}
}

// watchedAllocator counts buffers, and spoils freed ones so that a late use shows.
type watchedAllocator struct {
	memory.GoAllocator
	held atomic.Int64
}

func (a *watchedAllocator) Allocate(size int) []byte {
	if size > 0 {
		a.held.Add(1)
	}
	return a.GoAllocator.Allocate(size)
}

func (a *watchedAllocator) Reallocate(size int, buffer []byte) []byte {
	resized := a.Allocate(size)
	copy(resized, buffer)
	a.Free(buffer)
	return resized
}

func (a *watchedAllocator) Free(buffer []byte) {
	if cap(buffer) > 0 {
		a.held.Add(-1)
	}
	spoil(buffer)
}

func spoil(buffer []byte) { arrays.Fill(buffer, 0xa5) }

// during says what was being done when an error came.
func during(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
