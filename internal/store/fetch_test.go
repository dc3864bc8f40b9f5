package store

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/rugo/rugo/core"
)

// countedObject keeps track of its requests.
type countedObject struct {
	content  []byte
	requests atomic.Int64
}

func (o *countedObject) Size() int64 { return int64(len(o.content)) }
func (*countedObject) Check() error  { return nil }
func (*countedObject) Close() error  { return nil }

func (o *countedObject) ReadRange(_ context.Context, dst []byte, offset int64) (int, error) {
	o.requests.Add(1)
	return bytes.NewReader(o.content).ReadAt(dst, offset)
}

func randomObject(size int) *countedObject {
	object := &countedObject{content: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(object.content)
	return object
}

func TestAnyReadGivesTheObjectsBytesWithinTheBudget(t *testing.T) {
	const size, budget = 4 << 20, 512 << 10
	object, random := randomObject(size), rand.New(rand.NewPCG(1, 2))
	someRange := func() core.Range { return core.Range{Offset: random.Int64N(size), Size: random.Int64N(300_000)} }
	for range 50 {
		f := newFetcher(object, budget)
		ranges := []core.Range{someRange(), someRange(), {Size: random.Int64N(2 * size)}}
		stop := f.want(t.Context(), slices.Values(ranges))
		for _, r := range append(ranges, someRange(), someRange()) {
			got := make([]byte, r.Size)
			n, err := f.read(t.Context(), got, r.Offset)
			if !bytes.Equal(got[:n], object.content[r.Offset:min(r.End(), size)]) || (err != nil) != (r.End() > size) {
				t.Fatalf("%v of %v: %d bytes, %v", r, ranges, n, err)
			}
			f.mutex.Lock()
			if f.held > budget {
				t.Errorf("%d bytes are held", f.held)
			}
			f.mutex.Unlock()
		}
		stop()
		if f.held != 0 || len(f.blocks) > 0 {
			t.Errorf("%d bytes are still held", f.held)
		}
	}
}

func TestNeighbouringRangesTakeOneRequest(t *testing.T) {
	object := randomObject(1 << 20)
	f := newFetcher(object, 64<<20)
	var ranges []core.Range
	for at := int64(0); at < 1<<20; at += 1 << 10 {
		ranges = append(ranges, core.Range{Offset: at, Size: 100})
	}
	defer f.want(t.Context(), slices.Values(ranges))()
	for _, r := range ranges {
		if _, err := f.read(t.Context(), make([]byte, r.Size), r.Offset); err != nil {
			t.Fatal(err)
		}
	}
	if got := object.requests.Load(); got != 1 {
		t.Errorf("%d requests", got)
	}
}

func TestRangesThatAreNeverReadHoldUpNoLaterOnes(t *testing.T) {
	const budget, page = 1 << 20, 1 << 10
	object := randomObject(4 * budget)
	f := newFetcher(object, budget)
	defer f.want(t.Context(), slices.Values([]core.Range{{Size: budget}}))()
	for _, b := range f.blocks {
		<-b.arrived
	}
	defer f.want(t.Context(), slices.Values([]core.Range{{Offset: 2 * budget, Size: 2 * budget}}))()
	for at := int64(2 * budget); at < 4*budget; at += page {
		must(f.read(t.Context(), make([]byte, page), at))
	}
	if got := object.requests.Load(); got > 100 {
		t.Errorf("%d requests", got)
	}
}

// slowKeeper keeps blocks itself, and takes until its channel is closed over all but the first.
type slowKeeper struct {
	*countedObject
	finish chan struct{}
}

func (k slowKeeper) Keep(_ context.Context, wanted core.Range) (bool, error) {
	if wanted.Offset > 0 {
		<-k.finish
	}
	return true, nil
}

func TestAReadAcrossBlocksWaitsForEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		object := slowKeeper{randomObject(4 * firstBlockBytes), make(chan struct{})}
		f := newFetcher(object, leastBlocks*firstBlockBytes)
		defer f.want(t.Context(), slices.Values([]core.Range{{Size: object.Size()}}))()
		got := make([]byte, 200)
		go func() { must(f.read(t.Context(), got, firstBlockBytes-100)) }()
		synctest.Wait()
		if object.requests.Load() > 0 {
			t.Error("the object was asked for bytes that are on their way")
		}
		close(object.finish)
		synctest.Wait()
		if !bytes.Equal(got, object.content[firstBlockBytes-100:][:200]) {
			t.Error("the bytes are not the object's")
		}
	})
}
