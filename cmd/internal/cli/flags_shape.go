package cli

import (
	"fmt"
	"strings"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
)

// shapeFlags gathers the flags of the stages.
type shapeFlags struct {
	explode, where, columns, drop, rename []string
	flatten, cleanNames                   bool
	limit                                 int64
	// hasLimit says that --limit was given, and is the stage's.
	hasLimit func() bool
}

// withStages adds the flags that shape the rows. A verb that has a --limit of its own keeps it.
func (f *tableFlags) withStages() *tableFlags {
	flags, s := f.command.Flags(), &f.shape
	flags.StringArrayVar(&s.explode, "explode", nil, "make a row for each item of the lists in `COLUMN` (repeatable)")
	flags.BoolVar(&s.flatten, "flatten", false, "make columns such as user.id of the fields of structs")
	flags.StringArrayVar(&s.where, "where", nil, "keep rows that satisfy a `CONDITION`: \"fare >= 10 and city in (Oslo, Rome)\" (repeatable)")
	if flags.Lookup("limit") == nil {
		flags.Int64Var(&s.limit, "limit", 0, "keep the first `N` rows")
		s.hasLimit = func() bool { return flags.Changed("limit") }
		f.group(shapingFlags, "limit")
	}
	f.withColumns()
	f.columnList(&s.drop, "drop", "", "leave out these `COLUMNS`")
	flags.StringArrayVar(&s.rename, "rename", nil, "rename a column, as `OLD=NEW` (repeatable)")
	flags.BoolVar(&s.cleanNames, "clean-names", false, "give the columns distinct names in lower snake case")
	for _, name := range []string{"explode", "where", "rename"} {
		_ = f.command.RegisterFlagCompletionFunc(name, f.completeColumn)
	}
	f.group(shapingFlags, "explode", "flatten", "where", "columns", "drop", "rename", "clean-names")
	return f
}

func (s shapeFlags) apply(options *rugo.Options) (err error) {
	options.Explode, options.Flatten = s.explode, s.flatten
	options.Limit, options.CleanNames = s.limit, s.cleanNames
	if s.hasLimit != nil && s.hasLimit() && s.limit <= 0 {
		return usagef("--limit must be above zero")
	}
	if options.Where, err = rugo.ParseWhere(s.where...); err != nil {
		return err
	}
	if options.Columns, err = splitNames("columns", s.columns); err != nil {
		return err
	}
	if options.Drop, err = splitNames("drop", s.drop); err != nil {
		return err
	}
	options.Rename, err = parseRenames(s.rename)
	return err
}

// parseRenames cuts at the last =, since it is old names that are awkward.
func parseRenames(assignments []string) (map[string]string, error) {
	names := map[string]string{}
	for _, assignment := range assignments {
		at := strings.LastIndex(assignment, "=")
		if at < 0 {
			return nil, &core.OptionError{Name: "rename", Err: fmt.Errorf("%q is not OLD=NEW", assignment)}
		}
		old := assignment[:at]
		if _, twice := names[old]; twice {
			return nil, &core.OptionError{Name: "rename", Err: fmt.Errorf("%q is named twice", old)}
		}
		names[old] = assignment[at+1:]
	}
	return names, nil
}
