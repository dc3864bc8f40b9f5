package table

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/encoding/wrapping"
	"github.com/rugo/rugo/internal/store"
)

// Opener turns bytes into a source and its format, decompressing on the way.
type Opener struct {
	Env     core.Env
	Stores  store.Stores
	Formats *core.Registry
	// Format, if set, is used in place of detection.
	Format core.Format
	// Progress, if set, counts the bytes that are read, before decompression.
	Progress *Progress
}

// Input is an open source and its format.
type Input struct {
	Source core.Source
	Format core.Format
	// Stored is the source before decompression.
	Stored core.Source

	// layers are those sources below Source that are the input's own, the lowest first.
	layers []*store.Source
}

func newInput(stored *store.Source) *Input {
	return &Input{Source: stored, layers: []*store.Source{stored}}
}

// Check fails if what has been read may be a mix of a file's old and new bytes.
func (in *Input) Check() (err error) {
	for _, layer := range in.layers {
		err = errors.Join(err, layer.Check())
	}
	return err
}

// interrupt makes reads fail rather than wait, until resume is called. It leaves the
// lower layers alone, as a decompressor could not go on after a failed read.
func (in *Input) interrupt() (resume func()) {
	if len(in.layers) == 0 {
		return func() {}
	}
	return in.layers[len(in.layers)-1].Interrupt()
}

// Close closes what the Opener opened.
func (in *Input) Close() (err error) {
	for _, layer := range slices.Backward(in.layers) {
		err = errors.Join(err, layer.Close())
	}
	in.layers = nil
	return err
}

// Path opens a file or a stream in any store.
func (o Opener) Path(ctx context.Context, path string) (*Input, error) {
	stored, err := o.Stores.Open(ctx, o.Env, path)
	if err != nil {
		return nil, err
	}
	return o.recognise(ctx, newInput(stored))
}

// Object takes over an object that is open.
func (o Opener) Object(ctx context.Context, name string, object store.Object) (*Input, error) {
	return o.recognise(ctx, newInput(store.NewSource(ctx, o.Env, name, object)))
}

// Source opens src, which the caller closes after the Input.
func (o Opener) Source(ctx context.Context, src core.Source) (*Input, error) {
	return o.recognise(ctx, &Input{Source: src})
}

func (o Opener) bytesOf(ctx context.Context, entry Entry) (*store.Source, error) {
	if entry.reader != nil {
		return store.NewSource(ctx, o.Env, entry.name, store.Reader(entry.reader)), nil
	}
	return o.Stores.Open(ctx, o.Env, entry.Path)
}

func (o Opener) recognise(ctx context.Context, in *Input) (*Input, error) {
	in.Source = o.Progress.watch(in.Source)
	in.Stored = cmp.Or(in.Stored, in.Source)
	if len(in.layers) > 0 {
		stored := in.layers[0]
		defer context.AfterFunc(ctx, func() { stored.Interrupt() })()
	}
	in.Format = o.Format
	sniff, err := o.unwrap(ctx, in)
	if err == nil && in.Format == nil {
		name, _ := wrapping.Cut(in.Source.Name())
		in.Format, err = o.Formats.Detect(ctx, sniff, filepath.Ext(name))
	}
	if err != nil {
		return nil, errors.Join(cmp.Or(ctx.Err(), core.InFile(in.Source.Name(), err)), in.Close())
	}
	return in, nil
}

// unwrap makes in.Source the decompressed bytes, and sniffs them.
func (o Opener) unwrap(ctx context.Context, in *Input) (core.Sniff, error) {
	name := in.Source.Name()
	sniff, err := core.SniffHead(in.Source)
	if err != nil {
		return sniff, err
	}
	wrapper, err := wrapping.Of(name, sniff.Head)
	if err != nil {
		return sniff, err
	}
	if wrapper == nil || wrapper.Ambiguous {
		if err := o.readTail(ctx, &sniff, in.Source); err != nil || wrapper == nil || o.Formats.ByMagic(sniff) != nil {
			return sniff, err
		}
		// A Mosaic file that has lost its footer is not compressed text.
		if named, _ := o.Formats.WithExtension(ctx, ownExtension(name)); named != nil && !named.Describe().IsText() {
			return sniff, nil
		}
	}
	if sniff, err = o.peel(ctx, in, wrapper); err != nil {
		return sniff, err
	}
	// Some servers compress all that they send, even what is compressed.
	if inner, _ := wrapping.Of("", sniff.Head); inner != nil && !inner.Ambiguous {
		if sniff, err = o.peel(ctx, in, inner); err != nil {
			return sniff, err
		}
	}
	return sniff, o.readTail(ctx, &sniff, in.Source)
}

// peel returns the head of what is in a wrapper.
func (o Opener) peel(ctx context.Context, in *Input, wrapper *wrapping.Wrapper) (core.Sniff, error) {
	stored := in.Source
	o.decompress(ctx, in, func() io.Reader { return wrapper.NewReader(source.Stream(stored)) })
	return core.SniffHead(in.Source)
}

func (o Opener) decompress(ctx context.Context, in *Input, plain func() io.Reader) *store.Source {
	layer := store.NewSource(ctx, o.Env, in.Source.Name(), store.Repeatable(plain))
	in.Source = layer
	in.layers = append(in.layers, layer)
	return layer
}

// readTail does not wait for the end of a stream that opens as the format which its head shows.
func (o Opener) readTail(ctx context.Context, sniff *core.Sniff, src core.Source) error {
	if format := o.Formats.ByMagic(*sniff); format != nil && src.KnownSize() == core.Unknown {
		if file, err := (&Input{Source: src, Format: format}).Open(ctx, core.OpenConfig{}); err == nil {
			return file.Close()
		}
	}
	return sniff.ReadTail(src)
}

// ownExtension is "" for the name of a compressed file.
func ownExtension(name string) string {
	if _, wrapper := wrapping.Cut(name); wrapper != nil {
		return ""
	}
	return filepath.Ext(name)
}

// NamedFormat looks up the value of an option such as "from", and is nil for "".
func NamedFormat(ctx context.Context, formats *core.Registry, option, name string) (core.Format, error) {
	if name == "" {
		return nil, nil
	}
	format, err := formats.Named(ctx, name)
	if _, unknown := errors.AsType[*core.UnknownFormatError](err); unknown {
		err = &core.OptionError{Name: option, Err: err}
	}
	return format, err
}
