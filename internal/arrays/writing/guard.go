package writing

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/text"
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

// ErrEnded is what a writer gives once it is finished or closed.
var ErrEnded = errors.New("the writer is finished or closed")

// CheckBatch refuses a batch whose columns are not those that the file was created with.
func CheckBatch(file *arrow.Schema, batch arrow.RecordBatch) error {
	schema := batch.Schema()
	if schema == file {
		return nil
	}
	if schema.NumFields() != file.NumFields() {
		return fmt.Errorf("a batch has %d columns, but the file has %d", schema.NumFields(), file.NumFields())
	}
	for i := range schema.NumFields() {
		got, want := schema.Field(i), file.Field(i)
		if got.Name != want.Name || !arrow.TypeEqual(got.Type, want.Type) {
			err := fmt.Errorf("a batch has %q of type %s in place of this %s", got.Name, text.TypeName(got.Type), text.TypeName(want.Type))
			return &core.DataError{Column: want.Name, Err: err}
		}
	}
	return nil
}
