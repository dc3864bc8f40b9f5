// Package sticky makes a writer's first error final.
package sticky

import (
	"context"

	"github.com/rugo/rugo/core/pipeline"
)

// Guard runs steps until one fails, and from then on returns that error. The
// zero value is ready to use.
type Guard struct{ err error }

// Do runs a step, unless the guard has stopped. A panic and a cancelled context
// count as failures.
func (g *Guard) Do(ctx context.Context, step func() error) error {
	if g.Stop(ctx.Err()); g.err == nil {
		g.err = pipeline.Safely(step)
	}
	return g.err
}

// Stop makes later steps fail with err, unless there is an earlier error.
func (g *Guard) Stop(err error) {
	if g.err == nil {
		g.err = err
	}
}

// Err is the error that stopped the guard, or nil.
func (g *Guard) Err() error { return g.err }
