package lower

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// RaiseBounds raises the least and greatest values of a plan's only column. It
// returns nil if they cannot be raised. The result needs no release.
func (p *Plan) RaiseBounds(bounds arrow.Array) arrow.Array {
	raised, err := p.Raise(memory.NewGoAllocator(), array.NewRecordBatch(p.Schema(), []arrow.Array{bounds}, 2))
	if err != nil {
		return nil
	}
	return raised.Column(0)
}
