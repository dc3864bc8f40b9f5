package pipeline

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
)

func TestResultsComeInOrderWithinTheThreadLimit(t *testing.T) {
	queue := NewQueue[int](NewPool(3, 0), 100, nil)
	defer queue.Close()
	var running, tooMany atomic.Int32
	for i := range 200 {
		queue.Push(Job[int]{Run: func() (int, error) {
			if running.Add(1) > 3 {
				tooMany.Add(1)
			}
			runtime.Gosched()
			running.Add(-1)
			return i, nil
		}})
	}
	for want := range 200 {
		if got, err := queue.Pop(t.Context()); got != want || err != nil {
			t.Fatalf("popped %d, %v; want %d", got, err, want)
		}
	}
	if tooMany.Load() > 0 {
		t.Error("more jobs ran at once than there are threads")
	}
}

func TestRoomIsBoundedButAnEmptyQueueAdmitsAnything(t *testing.T) {
	queue := NewQueue[int](NewPool(1, 200), 2, nil)
	defer queue.Close()
	nothing := func() (int, error) { return 0, nil }
	if !queue.HasRoom(1 << 40) {
		t.Error("an empty queue refused a job")
	}
	queue.Push(Job[int]{Bytes: 60, Run: nothing})
	if !queue.HasRoom(40) || queue.HasRoom(41) {
		t.Error("the queue does not stop at half of the memory")
	}
	if queue.Push(Job[int]{Run: nothing}); queue.HasRoom(0) {
		t.Error("the queue does not stop at its depth")
	}
}

func TestALaneRunsInOrderAndStopsAtAFailure(t *testing.T) {
	queue := NewQueue[int](NewPool(4, 0), 100, nil)
	defer queue.Close()
	var (
		lane    Lane
		ran     []int
		skipped int
	)
	for i := range 6 {
		queue.Push(Job[int]{Lane: &lane, Skip: func() { skipped++ }, Run: func() (int, error) {
			if ran = append(ran, i); i == 3 {
				panic("damage")
			}
			return i, nil
		}})
	}
	for i := range 6 {
		_, err := queue.Pop(t.Context())
		if _, caught := errors.AsType[*PanicError](err); caught != (i >= 3) {
			t.Errorf("job %d gave %v", i, err)
		}
	}
	if !slices.Equal(ran, []int{0, 1, 2, 3}) || skipped != 2 {
		t.Errorf("ran %v and skipped %d", ran, skipped)
	}
}

func TestCloseSkipsOrDiscardsEveryJob(t *testing.T) {
	var freed atomic.Int32
	queue := NewQueue(NewPool(2, 0), 100, func(int) { freed.Add(1) })
	for range 50 {
		queue.Push(Job[int]{Skip: func() { freed.Add(1) }, Run: func() (int, error) { return 0, nil }})
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := queue.Pop(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("Pop gave %v after cancellation", err)
	}
	if queue.Close(); freed.Load() != 50 {
		t.Errorf("%d of 50 jobs were freed", freed.Load())
	}
}

func TestEachReportsTheFirstErrorEvenFromInsideAJob(t *testing.T) {
	for threads := 1; threads <= 4; threads++ {
		pool := NewPool(threads, 0)
		queue := NewQueue[int](pool, 8, nil)
		for range 8 {
			queue.Push(Job[int]{Run: func() (int, error) {
				return 0, pool.Each(t.Context(), 100, func(i int) error {
					if i >= 37 {
						return fmt.Errorf("index %d", i)
					}
					return nil
				})
			}})
		}
		for range 8 {
			if _, err := queue.Pop(t.Context()); err == nil || err.Error() != "index 37" {
				t.Errorf("%d threads: got %v", threads, err)
			}
		}
	}
}
