//go:build unix

package plugins

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays"
)

// scripted is a format that does what its "do" option says, after one good batch.
// Its files are one value of text.
type scripted struct{}

func (scripted) Describe() core.Descriptor {
	do := core.OptionSet{{Name: "do", Kind: core.StringOption, Help: "what to do"}}
	return core.Descriptor{
		Name: "scripted", Extensions: []string{".scripted"}, Reads: true, Writes: true,
		Types: core.TypeSet{"string", "int64"}, ReadOptions: do, WriteOptions: do,
	}
}

type actor struct {
	core.NoMetadata
	do   string
	env  core.Env
	text string
	sink io.Writer
	step int
}

func textSchema() *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: "text", Type: arrow.BinaryTypes.String}}, nil)
}

func (scripted) Open(_ context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	content, err := io.ReadAll(source.Stream(src))
	return &actor{do: config.Options.String("do"), env: config.Env, text: string(content)}, err
}

func (scripted) Create(_ context.Context, sink io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	_, err := fmt.Fprint(sink, schema.Field(0).Type, ":")
	return &actor{do: config.Options.String("do"), env: config.Env, sink: sink}, err
}

func (a *actor) act() error {
	switch a.do {
	case "crash":
		go panic("the plugin fell over")
		select {}
	case "exit":
		fmt.Fprintln(os.Stderr, "giving \x1b[31mup")
		os.Exit(0)
	case "hang":
		select {}
	case "panic":
		panic("a bug")
	case "note":
		a.env.Note(core.Note{Line: 3, Message: "a remark"})
	}
	return map[string]error{
		"data":        &core.DataError{Line: 812, Column: "fare", Err: fmt.Errorf("it is %w", core.ErrLimit)},
		"option":      &core.OptionError{Name: "do", Err: errors.New("not that")},
		"unsupported": core.Unsupported("not in this format"),
		"cut":         fmt.Errorf("cut short: %w", io.EOF),
	}[a.do]
}

func (a *actor) Schema(context.Context) (*arrow.Schema, error) { return textSchema(), nil }
func (a *actor) Flush(context.Context) error                   { return nil }
func (a *actor) Finish(context.Context) error                  { return a.act() }
func (a *actor) Close() error                                  { return nil }

func (a *actor) Write(_ context.Context, batch arrow.RecordBatch) error {
	_, err := fmt.Fprint(a.sink, batch.Column(0))
	return err
}

func (a *actor) Scan(_ context.Context, scan core.Scan) (core.Reader, error) {
	if a.do == "echo" {
		a.text = fmt.Sprint(scan.Columns, scan.Where, scan.Limit, a.env.Pool.Threads())
	}
	return actorRows{a}, nil
}

type actorRows struct{ *actor }

func (r actorRows) Schema() *arrow.Schema {
	if r.do == "other type" {
		return arrow.NewSchema([]arrow.Field{{Name: "text", Type: arrow.BinaryTypes.Binary}}, nil)
	}
	return textSchema()
}

func (r actorRows) Read(context.Context) (arrow.RecordBatch, error) {
	value, offsets, validity := r.text, []int32{0, int32(len(r.text))}, byte(1)
	switch r.step++; {
	case r.step == 1:
	case r.step == 2 && r.do == "bad text":
		value = strings.Repeat("\xff", len(value))
	case r.step == 2 && r.do == "bad offsets":
		offsets = []int32{0, 2, 1}
		validity = 3
	case r.step == 2 && r.do == "bad null":
		validity = 0
	default:
		return nil, cmp.Or(r.act(), io.EOF)
	}
	allocator := memory.NewGoAllocator()
	buffers := []*memory.Buffer{arrays.Copy(allocator, []byte{validity}), arrays.Copy(allocator, offsets), arrays.Copy(allocator, []byte(value))}
	data := array.NewData(r.Schema().Field(0).Type, len(offsets)-1, buffers, nil, int(^validity&1), 0)
	return array.NewRecordBatch(r.Schema(), []arrow.Array{array.MakeFromData(data)}, -1), nil
}
