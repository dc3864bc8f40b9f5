package rugo

import (
	"errors"
	"fmt"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/plan"
)

// stages are those of the options, in the order in which they run.
func (o Options) stages() (stages []plan.Stage, _ error) {
	add := func(isWanted bool, stage plan.Stage) {
		if isWanted {
			stages = append(stages, stage)
		}
	}
	for _, name := range o.Explode {
		add(true, plan.Explode(name))
	}
	add(o.Flatten, plan.Flatten{})
	add(len(o.Where) > 0, plan.Filter(o.Where))
	add(o.Limit > 0, plan.Limit(o.Limit))
	add(o.Columns != nil, plan.Pick(o.Columns))
	add(len(o.Drop) > 0, plan.Drop(o.Drop))
	add(len(o.Rename) > 0 || o.CleanNames, plan.Rename{Names: o.Rename, Clean: o.CleanNames})
	return stages, o.checkStages()
}

func (o Options) checkStages() error {
	for old, name := range o.Rename {
		if name == "" {
			return &core.OptionError{Name: "rename", Err: fmt.Errorf("gives %q no name", old)}
		}
	}
	return checkDistinct("columns", o.Columns)
}

func checkDistinct(option string, names []string) error {
	if names != nil && len(names) == 0 {
		return &core.OptionError{Name: option, Err: errors.New("names no column")}
	}
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return &core.OptionError{Name: option, Err: fmt.Errorf("%q is named twice", name)}
		}
		seen[name] = true
	}
	return nil
}
