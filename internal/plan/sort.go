package plan

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/arrange"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/arrays/sortkey"
	"github.com/rugo/rugo/internal/text"
)

// Sort orders the rows by one or more keys, and leaves equal ones in their order.
type Sort struct {
	Keys []core.SortKey
	// Limit, if above zero, keeps only so many of the first rows, which spares holding the rest.
	Limit int64
}

// Columns names the keys.
func (s Sort) Columns() (names []string) {
	for _, key := range s.Keys {
		names = append(names, key.Column)
	}
	return names
}

// Keeps implements [Stage].
func (Sort) Keeps() Kept { return AllColumns | Values | Spellings }

// Needs implements [Stage].
func (s Sort) Needs(after Need) Need { return after.Reading(s.Columns()...) }

// Apply implements [Stage].
func (s Sort) Apply(env core.Env, in Rows, after Need) (Rows, error) {
	paths, err := in.TypedAll(s.Columns())
	if err != nil {
		return in, err
	}
	keys := make([]arrange.Key, len(paths))
	for i, path := range paths {
		if !sortkey.IsOrdered(path.Field.Type) {
			err := fmt.Errorf("column %q is of type %s, which has no order", path.Field.Name, text.LogicalName(path.Field.Type))
			return in, &core.OptionError{Name: "sort", Err: err}
		}
		keys[i] = arrange.Key{Path: path, Descending: s.Keys[i].Descending}
	}
	return arranged(env, in, after, func(input arrange.Input) core.Reader { return arrange.Sort(env, input, keys, s.Limit) })
}

// arranged ends a stage that moves rows from their places.
func arranged(env core.Env, in Rows, after Need, start func(arrange.Input) core.Reader) (Rows, error) {
	kept, err := in.Needed(after)
	if err != nil {
		return in, err
	}
	entries := metadata.Rearranged(kept.Shown.Metadata())
	if metadata.LosesLabels(kept.Shown.Metadata(), entries) {
		env.Note(core.Note{Message: metadata.LabelsLeftOut})
	}
	input := arrange.Input{Rows: in.Reader, Schema: arrow.NewSchema(kept.Schema.Fields(), &entries), Kept: kept.Paths}
	return Rows{Reader: start(input), Shown: arrow.NewSchema(kept.Shown.Fields(), &entries)}, nil
}
