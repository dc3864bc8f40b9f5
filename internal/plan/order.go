package plan

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/nested"
)

// Order is what a plan's rows are sorted by. It is learnt as reading starts, since the names
// that [Rename] gives depend on the columns, and asking text for those would take a pass.
type Order struct {
	keys []core.SortKey
	// Constant are columns with one value in all rows of a file, which so have no say.
	Constant []string
}

// Keys are those of the reader that was started last, under their final names. A key's
// column may have been left out since. A nil Order has none.
func (o *Order) Keys() []core.SortKey {
	if o == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.keys), func(key core.SortKey) bool { return slices.Contains(o.Constant, key.Column) })
}

// WatchingOrder returns the same plan, and an Order that each reading of it fills in.
func (p Plan) WatchingOrder() (Plan, *Order) {
	order, isSorted := &Order{}, false
	p.stages = slices.Clone(p.stages)
	for i, stage := range p.stages {
		sort, sorts := stage.(Sort)
		_, renames := stage.(Rename)
		switch {
		case sorts:
			isSorted = true
			p.stages[i] = watched{stage, func(in, _ *arrow.Schema) { order.begin(sort.Keys, in) }}
		case isSorted && renames:
			p.stages[i] = watched{stage, order.rename}
		case isSorted && stage.Keeps()&Values == 0:
			p.stages[i] = watched{stage, func(_, _ *arrow.Schema) { order.keys = nil }}
		}
	}
	return p, order
}

// watched shows a function the columns before and after a stage.
type watched struct {
	Stage
	see func(in, out *arrow.Schema)
}

func (w watched) Apply(env core.Env, in Rows, after Need) (Rows, error) {
	out, err := w.Stage.Apply(env, in, after)
	if err == nil {
		w.see(in.Shown, out.Shown)
	}
	return out, err
}

// begin stops at a name that both a column and a field have, as leaving out the column
// would change what it means.
func (o *Order) begin(keys []core.SortKey, schema *arrow.Schema) {
	o.keys = nil
	for _, key := range keys {
		others := slices.DeleteFunc(schema.Fields(), func(field arrow.Field) bool { return field.Name == key.Column })
		if _, err := nested.Find(arrow.NewSchema(others, nil), key.Column); err == nil && schema.HasField(key.Column) {
			return
		}
		o.keys = append(o.keys, key)
	}
}

// rename stops at a key that is gone, lest another column take its name.
func (o *Order) rename(in, out *arrow.Schema) {
	var renamed []core.SortKey
	for _, key := range o.keys {
		before, err := nested.Find(in, key.Column)
		if err != nil {
			break
		}
		index := before.Indexes[0]
		key.Column = out.Field(index).Name + strings.TrimPrefix(key.Column, in.Field(index).Name)
		if after, err := nested.Find(out, key.Column); err != nil || !slices.Equal(after.Indexes, before.Indexes) {
			break
		}
		renamed = append(renamed, key)
	}
	o.keys = renamed
}
