package rugo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/text"
	"github.com/rugo/rugo/internal/output"
	"github.com/rugo/rugo/internal/wrapping"
)

// encoding is how an output's bytes are made.
type encoding struct {
	format  core.Format
	options core.Options
	// wrapper is nil unless the whole file is compressed.
	wrapper *wrapping.Wrapper
}

// encodingOf takes the format from To or else from the path, and compression
// from either: out.csv.gz, or "csv.gz".
func (j *job) encodingOf(ctx context.Context, path string) (e encoding, err error) {
	plain, wrapper := wrapping.Cut(path)
	name, namedWrapper := wrapping.Cut(j.To)
	if e.wrapper = namedWrapper; wrapper != nil {
		e.wrapper = wrapper
	}
	if name != "" {
		e.format, err = j.namedFormat(ctx, "to", name)
	} else {
		e.format, err = j.Formats.WithExtension(ctx, filepath.Ext(plain))
	}
	switch {
	case err != nil:
		return e, err
	case e.format == nil:
		return e, &core.OptionError{Name: "to", Err: fmt.Errorf("the name %q tells no format, so give one, or install its plugin; see `rugo formats`", path)}
	case !e.format.Describe().Writes:
		return e, core.Unsupported("the %s format can be read but not written; --to names another", e.format.Describe().Name)
	case e.wrapper != nil:
		return e, e.wrapper.CheckWritable()
	}
	return e, nil
}

// extension is what the names of new files end in.
func (e encoding) extension() string {
	format := e.format.Describe()
	extension := "." + format.Name
	if len(format.Extensions) > 0 {
		extension = format.Extensions[0]
	}
	if e.wrapper != nil {
		extension += e.wrapper.Extension
	}
	return extension
}

// stem is a file's name without its extensions: a.b for a.b.csv.gz.
func stem(path string) string {
	path, _ = wrapping.Cut(path)
	return strings.TrimSuffix(path, filepath.Ext(path))
}

// bind settles the writer's options, and returns how to read the table for it.
func (t *Table) bind(e *encoding) (req request, err error) {
	from, to := t.Format(), e.format.Describe()
	if e.options, err = t.job.writeOptions(to); err != nil {
		return req, err
	}
	req.columns = t.job.Columns
	if from.IsText() && from.Syntax == to.Syntax {
		req.spellFor = &core.Destination{Format: to.Name, Options: e.options}
	}
	return req, t.job.checkOptionsTaken("reading " + from.Name + " or writing " + to.Name)
}

// destination is where one output goes.
type destination struct {
	output.Target
	// stdout is set when the path leads there.
	stdout io.Writer
}

// stdoutName stands for "-" in messages.
const stdoutName = "standard output"

func (j *job) destination(path string) (d destination, err error) {
	if path == "-" {
		if d.Path, d.stdout = stdoutName, j.Stdout; j.Stdout == nil {
			return d, errors.New(`the path "-" needs Options.Stdout`)
		}
	} else if d.Target, err = output.Resolve(path, j.Overwrite); err != nil {
		return d, err
	}
	if file, ok := j.Stdout.(*os.File); ok && d.IsStream() && d.Is(file) {
		d.stdout = file
	}
	if j.Verify && d.isFinal() {
		return d, &core.OptionError{Name: "verify", Err: fmt.Errorf("%s cannot be read back", d.Path)}
	}
	return d, nil
}

// isFinal reports whether what is written cannot be taken back.
func (d destination) isFinal() bool { return d.stdout != nil || d.IsStream() }

// forTerminal keeps binary output and control characters from a terminal.
func forTerminal(sink io.Writer, e encoding) (io.Writer, error) {
	file, ok := sink.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return sink, nil
	}
	if !e.format.Describe().IsText() || e.wrapper != nil {
		return nil, fmt.Errorf("%s is binary, and is not written to a terminal; redirect it", strings.TrimPrefix(e.extension(), "."))
	}
	return printableWriter{file}, nil
}

// printableWriter lets through only the tabs and line ends that text formats need.
type printableWriter struct{ terminal io.Writer }

func (w printableWriter) Write(content []byte) (int, error) {
	_, err := io.WriteString(w.terminal, text.PrintableLines(string(content)))
	return len(content), err
}
