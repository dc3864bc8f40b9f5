package cli

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"runtime/pprof"
	"time"
)

// Most of the heap is buffers that are reused and hold no pointers, so a collection costs
// little, and letting the heap double would cost much.
const (
	// A command that is over in startTime needs no collection, unless it takes 48 MB.
	startGCPercent = 2000
	startTime      = 50 * time.Millisecond

	firstGCPercent = 50
	tightGCPercent = 10
)

func (a *app) tuneRuntime() {
	if a.config.Threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(a.config.Threads)
	}
	if os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(startGCPercent)
	// Memory that is never touched costs nothing, and spares a small heap the collections.
	ballast := make([]byte, 32<<20)
	running, stop := context.WithCancel(context.Background())
	go tightenCollector(running)
	a.atExit(func() {
		stop()
		runtime.KeepAlive(ballast)
	})
}

// tightenCollector allows a long run less garbage, as it would fill any allowance. It gives up
// once collecting takes time.
func tightenCollector(ctx context.Context) {
	const looseTime, period, mostBusy = time.Second / 2, time.Second / 10, 0.01
	spent := []metrics.Sample{{Name: "/cpu/classes/gc/total:cpu-seconds"}}
	waits := func(period time.Duration) bool {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(period):
			metrics.Read(spent)
			return true
		}
	}
	if !waits(startTime) {
		return
	}
	if asked := debug.SetGCPercent(firstGCPercent); asked < firstGCPercent {
		debug.SetGCPercent(asked)
	}
	if !waits(looseTime) {
		return
	}
	earlier := debug.SetGCPercent(tightGCPercent)
	defer debug.SetGCPercent(earlier)
	for before := spent[0].Value.Float64(); waits(period) && spent[0].Value.Float64()-before <= mostBusy; {
		before = spent[0].Value.Float64()
	}
}

// collectSooner is for the stages that fill the memory budget with rows. Garbage may grow in
// proportion to those, although they hold no pointers and so add little to a collection.
func collectSooner() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(tightGCPercent)
	}
}

func (a *app) startProfile() error {
	if a.cpuProfile == "" {
		return nil
	}
	file, err := os.Create(a.cpuProfile)
	if err != nil {
		return err
	}
	a.atExit(func() {
		pprof.StopCPUProfile()
		file.Close()
	})
	return pprof.StartCPUProfile(file)
}
