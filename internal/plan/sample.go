package plan

import (
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/arrange"
)

// Sample keeps Size rows, which is above zero, in their order. Which they are depends only
// on Seed and on how many rows there are.
type Sample struct {
	Size int64
	Seed uint64
}

// Keeps implements [Stage].
func (Sample) Keeps() Kept { return AllColumns | Values | Spellings }

// Needs implements [Stage].
func (Sample) Needs(after Need) Need { return after }

// Apply implements [Stage].
func (s Sample) Apply(env core.Env, in Rows, after Need) (Rows, error) {
	return arranged(env, in, after, func(input arrange.Input) core.Reader { return arrange.Sample(env, input, s.Size, s.Seed) })
}
