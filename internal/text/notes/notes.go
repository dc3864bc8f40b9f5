// Package notes keeps remarks from repeating.
package notes

import (
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/rugo/rugo/core"
)

// Once returns a function that passes each note on the first time only, and one at a time.
func Once(note func(core.Note)) func(core.Note) {
	var mutex sync.Mutex
	given := map[core.Note]bool{}
	return func(next core.Note) {
		mutex.Lock()
		defer mutex.Unlock()
		if !given[next] {
			given[next] = true
			note(next)
		}
	}
}

// First returns the first of some notes that are alike, and says how many more there are.
func First(alike []core.Note) core.Note {
	first := alike[0]
	if more := len(alike) - 1; more > 0 {
		first.Message += fmt.Sprintf(" (and %s more like it)", humanize.Comma(int64(more)))
	}
	return first
}

// Fold gives one note for each kind, in the order of their first.
func Fold[K comparable](all []core.Note, kindOf func(core.Note) K) (folded []core.Note) {
	var kinds []K
	alike := map[K][]core.Note{}
	for _, note := range all {
		kind := kindOf(note)
		if alike[kind] == nil {
			kinds = append(kinds, kind)
		}
		alike[kind] = append(alike[kind], note)
	}
	for _, kind := range kinds {
		folded = append(folded, First(alike[kind]))
	}
	return folded
}
