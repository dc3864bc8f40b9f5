//go:build unix

package cli

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/jsonl"
	"github.com/rugo/rugo/plugins/sdk"
)

// demo is a plugin's format: JSON under another name, with an option and a view
// of its own. DEMO_EXTENSION changes its second extension.
type demo struct{}

func serveDemo() { sdk.Serve(demo{}) }

func (demo) Describe() core.Descriptor {
	return core.Descriptor{
		Name: "demo", Extensions: []string{".demo", cmp.Or(os.Getenv("DEMO_EXTENSION"), ".dmo")}, Reads: true, Writes: true, Infers: true,
		WriteOptions: core.OptionSet{{Name: "layout", Kind: core.StringOption, Help: "how rows are laid out", Default: "lines", Choices: []string{"lines", "array"}}},
		Views:        []core.View{{Name: "weight", Summary: "Show the size"}},
	}
}

func (demo) Create(ctx context.Context, w io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	return jsonl.Format{Array: config.Options.String("layout") == "array"}.Create(ctx, w, schema, core.CreateConfig{Env: config.Env})
}

func (demo) Open(ctx context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	file, err := jsonl.Format{}.Open(ctx, src, config)
	return demoFile{file, src}, err
}

type demoFile struct {
	core.File
	src core.Source
}

func (f demoFile) View(context.Context, string, []string) (arrow.RecordBatch, error) {
	size, err := f.src.Size()
	view := core.NewViewTable("#bytes")
	view.Add(size)
	return view.Batch(), err
}
