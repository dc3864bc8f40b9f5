// Package mosaiccmd is the mosaic command: a second face on the library, with the
// verbs and the exact output of Apache Paimon's tool of that name.
package mosaiccmd

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/formats/mosaic"
	"github.com/rugo/rugo/internal/store"
	"github.com/rugo/rugo/internal/table"
)

// version is that of the tool whose output this one matches.
const version = "0.3.0"

// Failure is an error in carrying out a verb. Any other error that the command
// returns is a mistake in its arguments.
type Failure struct{ Err error }

func (f *Failure) Error() string { return f.Err.Error() }
func (f *Failure) Unwrap() error { return f.Err }

// ExitStatus is 0 for success, 1 for a [Failure] and 2 for a usage error.
func ExitStatus(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.As(err, new(*Failure)):
		return 1
	}
	return 2
}

// New returns the command tree, which prints no errors itself. Each verb calls
// options for the resources that it may use.
func New(options func(*cobra.Command) (rugo.Options, error)) *cobra.Command {
	root := &cobra.Command{
		Use:           "mosaic",
		Short:         "Inspect and create Mosaic files, as Apache Paimon's mosaic command does",
		Version:       version,
		Args:          cobra.NoArgs,
		RunE:          func(*cobra.Command, []string) error { return errors.New("a verb is needed; see `mosaic --help`") },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.Flags().BoolP("version", "V", false, "print the version")
	root.SetVersionTemplate("mosaic {{.Version}}\n")
	v := verbs{options}
	root.AddCommand(
		v.schema(), v.meta(), v.footer(), v.buckets(), v.pages(), v.dictionary(), v.columnSize(),
		v.count(), v.cat(), v.head(), v.convert(),
	)
	return root
}

type verbs struct {
	options func(*cobra.Command) (rugo.Options, error)
}

// A call is one run of a verb.
type call struct {
	ctx     context.Context
	options rugo.Options
	// out keeps its first error for Flush.
	out interface {
		io.Writer
		Flush() error
	}

	// The rest is for verbs that read a Mosaic file.
	json bool
	src  core.Source
	file *mosaic.File
}

// verb makes a command that takes one path.
func (v verbs) verb(use, short, example string, run func(c *call, path string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Example: "  mosaic " + example, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := v.options(cmd)
			if err != nil {
				return err
			}
			buffered := bufio.NewWriterSize(cmd.OutOrStdout(), 64<<10)
			c := &call{ctx: cmd.Context(), options: options, out: buffered}
			if file, ok := cmd.OutOrStdout().(*os.File); ok && term.IsTerminal(int(file.Fd())) {
				c.out = terminal{buffered, &c.json}
			}
			err = pipeline.Safely(func() error { return run(c, args[0]) })
			if err = cmp.Or(err, c.out.Flush()); err != nil {
				return &Failure{err}
			}
			return nil
		},
	}
}

// reading makes a command that opens a Mosaic file and takes --json.
func (v verbs) reading(name, short, example string, run func(*call) error) *cobra.Command {
	var asJSON bool
	cmd := v.verb(name+" FILE", short, strings.TrimSpace(name+" data.mosaic "+example), func(c *call, path string) error {
		env := core.Env{TempDir: c.options.TempDir}.WithDefaults()
		stores := store.New(env, store.Config{Stores: c.options.Stores, Find: c.options.FindStore, Patience: c.options.StallTimeout})
		path, err := stores.Admit(c.ctx, path)
		if err != nil {
			return err
		}
		in, err := table.Opener{Env: env, Stores: stores, Formats: rugo.Builtins(), Format: mosaic.Format{}}.Path(c.ctx, path)
		if err != nil {
			return err
		}
		defer in.Close()
		c.json, c.src = asJSON, in.Source
		if c.file, err = mosaic.Open(c.src, core.OpenConfig{Options: core.Options{"stored": {"true"}}}); err != nil {
			return err
		}
		err = run(c)
		return cmp.Or(core.InFile(path, in.Check()), err)
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
