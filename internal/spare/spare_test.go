package spare

import (
	"slices"
	"sync"
	"testing"
)

func TestEverySpareIsTakenOnce(t *testing.T) {
	const goroutines, each = 8, 1000
	var (
		stock Stock[int]
		all   sync.WaitGroup
	)
	for g := range goroutines {
		all.Go(func() {
			for i := range each {
				stock.Put(1 + g*each + i)
				if spare := stock.Take(); spare != 0 {
					stock.Put(spare)
				}
			}
		})
	}
	all.Wait()
	var taken []int
	for spare := stock.Take(); spare != 0; spare = stock.Take() {
		taken = append(taken, spare)
	}
	slices.Sort(taken)
	if distinct := len(slices.Compact(slices.Clone(taken))); distinct != len(taken) || distinct != goroutines*each {
		t.Errorf("%d spares, of which %d differ", len(taken), distinct)
	}
}
