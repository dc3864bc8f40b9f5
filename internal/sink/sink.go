// Package sink is the last step of every verb that writes: it says which outputs there are,
// and publishes each only when it is whole, and verified if that is wanted.
package sink

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/store"
	"github.com/rugo/rugo/internal/table"
)

// Config says how outputs are written.
type Config struct {
	Env     core.Env
	Formats *core.Registry
	Stores  store.Stores
	// To, if set, names the format in place of the output's extension.
	To string
	// Options gives the write options for a format. from has no name if nothing is read.
	Options           func(from, to core.Descriptor) (core.Options, error)
	Overwrite, Verify bool
	// Stdout is what [table.Dash] stands for.
	Stdout io.Writer
}

// Output is where and how one file is to be written.
type Output struct {
	store.Target
	config   Config
	encoding encoding
	// stdout is set when the path leads there.
	stdout io.Writer
}

// stdoutName stands for [table.Dash] in messages.
const stdoutName = "standard output"

// Output refuses a path that cannot be written, or that tells no format.
func (c Config) Output(ctx context.Context, path string) (Output, error) {
	if err := c.Stores.CheckWritable(ctx, path); err != nil {
		return Output{}, err
	}
	// This comes first, as the listings that it takes also tell whether a distant output exists.
	var claimed error
	if path != table.Dash {
		claimed = c.lister().RefuseClaimedFile(ctx, path)
	}
	o, err := c.output(ctx, path, encoding{})
	if err == nil {
		o.encoding, err = c.encodingOf(ctx, path)
	}
	if err == nil && !o.IsStream {
		err = claimed
	}
	return o, err
}

// CheckFolder refuses a typed folder that no outputs may go into.
func (c Config) CheckFolder(ctx context.Context, dir string) error {
	if err := c.Stores.CheckFolder(ctx, dir); err != nil {
		return err
	}
	return c.lister().RefuseClaimed(ctx, dir)
}

func (c Config) lister() table.Lister {
	return table.Lister{Stores: c.Stores, Layouts: table.Layouts()}
}

func (c Config) output(ctx context.Context, path string, e encoding) (o Output, err error) {
	o = Output{config: c, encoding: e}
	switch {
	case path != table.Dash:
		o.Target, err = c.Stores.Target(ctx, path, c.Overwrite)
	case c.Stdout == nil:
		err = errors.New(`the path "-" needs Options.Stdout`)
	default:
		o.Target = store.Target{Path: stdoutName, IsStream: true}
	}
	if err != nil {
		return o, err
	}
	o.IsReadBack = c.Verify
	if path == table.Dash || o.IsStream && o.Is(c.Stdout) {
		o.stdout = c.Stdout
	}
	if c.Verify && o.IsStream {
		return o, &core.OptionError{Name: "verify", Err: fmt.Errorf("%s cannot be read back", o.Path)}
	}
	return o, nil
}

// bind settles the writer's options, and returns how to read the table for it.
func (c Config) bind(e *encoding, p plan.Plan) (_ plan.Plan, err error) {
	e.options, err = c.Options(p.Table.Describe(), e.format.Describe())
	p, e.order = p.WatchingOrder()
	return p.For(e.format.Describe(), e.options), err
}

// RefuseAmong fails for an output that a folder or a glob has found among several
// inputs. If it is an earlier run's, its rows would repeat; if not, they would be lost.
func (c Config) RefuseAmong(path string, entries []table.Entry) error {
	if len(entries) == 1 {
		return nil
	}
	isOutput := c.Stores.SameAs(path)
	for _, entry := range entries {
		if entry.Below != "" && isOutput(entry.Path, entry.Size) {
			return &core.DataError{Path: path, Err: errors.New("is also among the files being read; write elsewhere, or name the sources one by one")}
		}
	}
	return nil
}

// Saving says what [Output.Save] may do beside writing.
type Saving struct {
	// SplicesUnchanged copies row groups undecoded even if the plan changes nothing, as a merge does.
	SplicesUnchanged bool
	// ClosesTable closes it before the output takes its name, since Windows cannot replace an open file.
	ClosesTable bool
}

// Saved tells what [Output.Save] did. The root package converts it to its Conversion.
type Saved struct {
	Sources                  []string
	SourceFormat, DestFormat string
	NumRows, NumColumns      int64
	ToStdout                 bool
}

// Save writes the rows of a plan.
func (o Output) Save(ctx context.Context, p plan.Plan, how Saving) (_ Saved, err error) {
	if p, err = o.config.bind(&o.encoding, p); err != nil {
		return Saved{}, err
	}
	format := o.encoding.format.Describe().Name
	w := &Writer{}
	defer func() { w.Close() }()
	write := func(r core.Reader) (err error) {
		// After a wrong guess at the types, w is the first draft.
		earlier, isSalvaged := salvageOf(w, p)
		if isSalvaged {
			defer w.Close()
		} else {
			w.Close()
		}
		if w, err = o.create(ctx, r.Schema()); err != nil {
			return err
		}
		if isSalvaged {
			return earlier.rewrite(ctx, w, r)
		}
		// A whole table is converted to its own format in order to be encoded anew.
		if how.SplicesUnchanged || !p.YieldsAsStored() && !p.HasSmallFiles() {
			return pour(ctx, p, r, w, whole{w})
		}
		return w.WriteAll(ctx, r)
	}
	run := p.Run
	if o.IsStream {
		run = p.Once
	}
	if err := run(ctx, write); err != nil {
		return Saved{}, err
	}
	saved := Saved{
		Sources: p.Table.Paths(), SourceFormat: p.Table.Describe().Name, DestFormat: format,
		NumRows: w.rows, NumColumns: int64(w.schema.NumFields()), ToStdout: o.stdout != nil,
	}
	err = w.complete(ctx)
	if err == nil && how.ClosesTable {
		err = p.Table.Close()
	}
	if err != nil {
		return Saved{}, err
	}
	return saved, w.commit(ctx)
}
