package sink

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/term"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/encoding/wrapping"
	"github.com/rugo/rugo/internal/plan"
	"github.com/rugo/rugo/internal/table"
	"github.com/rugo/rugo/internal/text"
)

// encoding is how an output's bytes are made.
type encoding struct {
	format  core.Format
	options core.Options
	// wrapper is nil unless the whole file is compressed.
	wrapper *wrapping.Wrapper
	// order is nil unless the rows come from a plan.
	order *plan.Order
}

// encodingOf takes the format from To or else from the path, and compression
// from either: out.csv.gz, or "csv.gz".
func (c Config) encodingOf(ctx context.Context, path string) (e encoding, err error) {
	plain, wrapper := wrapping.Cut(path)
	name, namedWrapper := wrapping.Cut(c.To)
	e.wrapper = cmp.Or(wrapper, namedWrapper)
	if name != "" {
		e.format, err = table.NamedFormat(ctx, c.Formats, "to", name)
	} else {
		e.format, err = c.Formats.WithExtension(ctx, filepath.Ext(plain))
	}
	switch {
	case err != nil:
		return e, err
	case e.format == nil:
		return e, &core.OptionError{Name: "to", Err: fmt.Errorf("the name %q tells no format, so give one, or install its plugin; see `rugo formats`", path)}
	case !e.format.Describe().Writes:
		return e, core.Unsupported("the %s format can be read but not written; %s names another", e.format.Describe().Name, core.Flag("to"))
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

// forTerminal keeps binary output and control characters from a terminal.
func forTerminal(sink io.Writer, e encoding) (io.Writer, error) {
	file, ok := sink.(interface{ Fd() uintptr })
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return sink, nil
	}
	if !e.format.Describe().IsText() || e.wrapper != nil {
		return nil, fmt.Errorf("%s is binary, and is not written to a terminal; redirect it", strings.TrimPrefix(e.extension(), "."))
	}
	return printableWriter{sink}, nil
}

// printableWriter lets through only the tabs and line ends that text formats need.
type printableWriter struct{ terminal io.Writer }

func (w printableWriter) Write(content []byte) (int, error) {
	_, err := io.WriteString(w.terminal, text.PrintableLines(string(content)))
	return len(content), err
}
