package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// tableFlags gathers what a verb's flags say of reading and writing a table.
type tableFlags struct {
	*app
	command *cobra.Command

	given       rugo.Options
	shape       shapeFlags
	looks       lookFlags
	types       []string
	schemaFile  string
	snapshot    int64
	rejectsFile string
	rejects     *rejects
}

// reading gives a command the flags that say how to understand its input.
func (a *app) reading(command *cobra.Command) *tableFlags {
	f := &tableFlags{app: a, command: command, given: rugo.Options{Format: core.Options{}}}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.given.From, "from", "", "read the input as `FORMAT`, whatever it looks like")
	flags.StringArrayVar(&f.types, "type", nil, "state a type, as `COLUMN=TYPE` or COLUMN=TYPE:FORM (repeatable)")
	flags.StringVar(&f.schemaFile, "schema", "", "take all types from `FILE`: data, or the output of rugo schema --json")
	flags.BoolVar(&f.given.Stated.AllStrings, "all-strings", false, "read every column as text")
	flags.StringVar(&f.rejectsFile, "rejects", "", "set bad rows aside in `FILE`, with line and reason, and go on")
	flags.BoolVar(&f.given.Overwrite, "overwrite", false, "replace the file of rejects if it exists")
	flags.BoolVar(&f.given.Union, "union", false, "match the columns of several files by name, and widen their types")
	flags.StringVar(&f.given.FilenameColumn, "filename-column", "", "add a column `NAME` with the path of each row's file")
	flags.Int64Var(&f.snapshot, "snapshot", 0, "read version `N` of a Delta table, in place of its latest")
	f.group(readingFlags, "from", "type", "schema", "all-strings", "rejects", "overwrite", "union", "filename-column", "snapshot")
	f.addFormatOptions(false)
	_ = command.RegisterFlagCompletionFunc("from", f.completeFormat)
	return f
}

func (f *tableFlags) group(title string, names ...string) {
	for _, name := range names {
		_ = f.command.Flags().SetAnnotation(name, flagGroup, []string{title})
	}
}

func (f *tableFlags) withColumns() *tableFlags {
	f.columnList(&f.shape.columns, "columns", "c", "keep only these `COLUMNS`, in this order: a,b")
	return f
}

func (f *tableFlags) columnList(into *[]string, name, shorthand, usage string) {
	f.command.Flags().StringArrayVarP(into, name, shorthand, nil, usage)
	_ = f.command.RegisterFlagCompletionFunc(name, f.completeColumn)
}

// withOutput adds the flags that say how to write.
func (f *tableFlags) withOutput() *tableFlags {
	f.command.Flags().StringVar(&f.given.To, "to", "", "write `FORMAT`, such as csv or jsonl.gz")
	f.group(writingFlags, "to")
	_ = f.command.RegisterFlagCompletionFunc("to", f.completeFormat)
	f.addFormatOptions(true)
	return f
}

// withFiles adds the flags of the verbs that make files, with those that shape and write the rows.
func (f *tableFlags) withFiles() *tableFlags {
	flags := f.command.Flags()
	flags.BoolVar(&f.given.Verify, "verify", false, "read each output back and compare it, before it takes its name")
	flags.Lookup("overwrite").Usage = "replace an output, or a file of rejects, that exists"
	f.group(writingFlags, "overwrite", "verify")
	return f.withStages().withOutput()
}

// options checks the flags, and turns them into the library's options.
func (f *tableFlags) options(ctx context.Context) (options rugo.Options, err error) {
	options = f.app.options()
	given := f.given
	options.From, options.To, options.Format, options.Stated = given.From, given.To, given.Format, given.Stated
	options.Union, options.FilenameColumn = given.Union, given.FilenameColumn
	options.Overwrite, options.Verify = given.Overwrite, given.Verify
	options.Progress = f.messages.progress()
	if err := cmp.Or(f.checkLooks(), f.shape.apply(&options)); err != nil {
		return options, err
	}
	if f.command.Flags().Changed("snapshot") {
		if f.snapshot < 0 {
			return options, usagef("--snapshot cannot be negative")
		}
		options.Snapshot = &f.snapshot
	}
	options.Stated.Columns, options.Stated.Forms = map[string]arrow.DataType{}, map[string]string{}
	for _, assignment := range f.types {
		if err := addType(&options.Stated, assignment); err != nil {
			return options, err
		}
	}
	if f.schemaFile != "" {
		if options.Stated.Schema, err = rugo.ReadSchema(ctx, f.schemaFile, f.app.options()); err != nil {
			return options, err
		}
	}
	if f.rejectsFile != "" {
		if f.rejects, err = newRejects(f.command.Context(), f.rejectsFile, options, f.command.Flags().Args()); err != nil {
			return options, err
		}
		options.Reject = f.rejects.add
	}
	return options, nil
}

// run calls do with the options, and keeps the rejected rows if it succeeds.
func (f *tableFlags) run(do func(ctx context.Context, options rugo.Options) error) error {
	ctx := f.command.Context()
	options, err := f.options(ctx)
	if err != nil {
		return err
	}
	if f.rejects == nil {
		return do(ctx, options)
	}
	defer f.rejects.draft.Abort()
	err = do(ctx, options)
	// A status is a result, such as a difference, and not a failure.
	if f.isSuccess(err) || is[exitStatus](err) {
		err = cmp.Or(f.rejects.commit(ctx, f.messages.note), err)
	}
	return err
}

// onTable completes a verb that looks at its arguments as one table.
func (f *tableFlags) onTable(prepare func(*rugo.Options) error, do func(ctx context.Context, table *rugo.Table) error) *cobra.Command {
	return f.verb(f.command, 1, math.MaxInt, func(_ *cobra.Command, paths []string) error {
		return f.run(func(ctx context.Context, options rugo.Options) error {
			if prepare != nil {
				if err := prepare(&options); err != nil {
					return err
				}
			}
			return withTable(ctx, paths, options, do)
		})
	})
}

func withTable(ctx context.Context, paths []string, options rugo.Options, do func(ctx context.Context, table *rugo.Table) error) error {
	table, err := rugo.OpenAll(ctx, paths, options)
	if err != nil {
		return err
	}
	return cmp.Or(do(ctx, table), table.Close())
}

// splitNames reads lists such as a,b. A name with a comma is quoted as in CSV.
func splitNames(flag string, lists []string) (names []string, err error) {
	for _, list := range lists {
		reader := csv.NewReader(strings.NewReader(list))
		reader.TrimLeadingSpace, reader.LazyQuotes = true, true
		parts, err := reader.Read()
		if err != nil {
			return nil, &core.OptionError{Name: flag, Err: errors.New("names no column")}
		}
		for _, name := range parts {
			if !strings.Contains(list, `"`) {
				name = strings.TrimSpace(name)
			}
			names = append(names, name)
		}
	}
	return names, nil
}

// addType reads COLUMN=TYPE or COLUMN=TYPE:FORM. Both a name and a form may hold an equals
// sign, so the name ends at the first that a type follows.
func addType(stated *core.StatedTypes, assignment string) error {
	mistake := fmt.Errorf("%q is not COLUMN=TYPE", assignment)
	hasType := false
	for at, c := range assignment {
		if c != '=' {
			continue
		}
		t, form, err := text.ParseStated(assignment[at+1:])
		if err == nil {
			name := assignment[:at]
			stated.Columns[name] = t
			if stated.Forms[name] = form; form == "" {
				delete(stated.Forms, name)
			}
			return nil
		}
		if !hasType {
			mistake, hasType = err, t != nil
		}
	}
	return &core.OptionError{Name: "type", Err: mistake}
}

func (a *app) completeFormat(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return a.formatNames(), cobra.ShellCompDirectiveNoFileComp
}

// formatNames starts no plugin.
func (a *app) formatNames() (names []string) {
	for _, format := range a.known {
		names = append(names, format.Name)
	}
	if a.start() == nil {
		for _, offer := range a.offers() {
			names = append(names, offer.Name)
		}
	}
	return names
}

// completeColumn offers the names in the head of the verb's first file.
func (f *tableFlags) completeColumn(command *cobra.Command, args []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	if len(args) == 0 || args[0] == "-" || f.start() != nil {
		return nil, directive
	}
	options := f.app.options()
	options.From, options.Note = f.given.From, nil
	table, err := rugo.Open(command.Context(), args[0], options)
	if err != nil {
		return nil, directive
	}
	defer table.Close()
	head, err := table.Head(command.Context(), 100)
	if err != nil {
		return nil, directive
	}
	defer head.Close()
	before := typed[:strings.LastIndex(typed, ",")+1]
	for _, name := range core.ColumnNames(head.Schema()) {
		if name == text.Printable(name) && strings.HasPrefix(before+name, typed) && !slices.Contains(strings.Split(before, ","), name) {
			names = append(names, before+name)
		}
	}
	return names, directive
}
