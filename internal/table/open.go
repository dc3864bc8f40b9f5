package table

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// open makes one file of the entries. A lone file that needs nothing added is read as it is.
func (t *Table) open(ctx context.Context, stated core.StatedTypes) (Member, error) {
	only := t.Entries[0]
	if len(t.Entries) > 1 || only.Partition() != nil || only.logged != nil || t.Config.FilenameColumn != "" {
		return t.openFolder(ctx, stated)
	}
	alone := &part{Entry: only}
	t.hold([]*part{alone})
	f, err := t.openPart(ctx, alone, stated)
	if err != nil {
		return nil, err
	}
	if !needsConforming(ctx, f, stated.Schema) {
		return f, nil
	}
	if err := f.Close(); err != nil {
		return nil, err
	}
	return t.openFolder(ctx, stated)
}

// hold has distant files fetched ahead, and kept for another pass until the table is closed.
func (t *Table) hold(parts []*part) {
	var paths, deletions []string
	isListed := map[string]bool{"": true}
	for _, p := range parts {
		paths = append(paths, p.Path)
		if p.logged == nil {
			continue
		}
		if path := p.logged.log.DeletionsPath(p.logged.file); !isListed[path] {
			isListed[path] = true
			deletions = append(deletions, path)
		}
	}
	t.streams.mutex.Lock()
	defer t.streams.mutex.Unlock()
	t.streams.releases = append(t.streams.releases, t.Config.Stores.Hold(paths), t.Config.Stores.Hold(deletions))
}

// needsConforming reports whether a file lacks columns of a stated schema, or has them
// in another order. An error is left for the reading proper to meet.
func needsConforming(ctx context.Context, f *File, stated *arrow.Schema) bool {
	if stated == nil {
		return false
	}
	own, err := headSchema(ctx, f)
	if err != nil {
		return false
	}
	names := core.ColumnNames(own)
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		return false // They were matched by position.
	}
	return !slices.Equal(names[:min(len(names), stated.NumFields())], core.ColumnNames(stated))
}

func withTypes(stated core.StatedTypes, types map[string]arrow.DataType) core.StatedTypes {
	all := map[string]arrow.DataType{}
	maps.Copy(all, types)
	maps.Copy(all, stated.Columns)
	stated.Columns = all
	return stated
}

// withoutFolders drops the types of the columns that the entry's path supplies.
func withoutFolders(stated core.StatedTypes, entry Entry) core.StatedTypes {
	for _, pair := range entry.Partition() {
		if stated = without(stated, pair.Key); stated.Schema != nil {
			fields := slices.DeleteFunc(stated.Schema.Fields(), func(f arrow.Field) bool { return f.Name == pair.Key })
			stated.Schema = arrow.NewSchema(fields, nil)
		}
	}
	return stated
}

// openPart opens one file. Types beyond the user's own are only for formats that infer.
func (t *Table) openPart(ctx context.Context, p *part, stated core.StatedTypes) (*File, error) {
	if p.logged != nil {
		return t.openLogged(ctx, p)
	}
	opened, closer, err := t.Input(ctx, p.Entry)
	if err != nil {
		return nil, err
	}
	format := opened.Format.Describe()
	config := core.OpenConfig{Env: t.Config.Env, Reject: t.Config.Reject}
	var cast core.StatedTypes
	switch {
	case !format.Infers:
		cast = p.narrow(t.Config.Stated)
	case format.TakesForms:
		config.Stated = withoutFolders(withTypes(p.narrow(stated), p.types), p.Entry)
	default:
		config.Stated, cast = apart(withoutFolders(withTypes(p.narrow(stated), p.types), p.Entry))
	}
	config.Stated = unordered(config.Stated)
	if config.Options, err = t.Config.Options(format); err != nil {
		return nil, errors.Join(err, closer.Close())
	}
	maps.Copy(config.Options, p.options)
	f, err := opened.Open(ctx, config)
	if err != nil {
		return nil, errors.Join(err, closer.Close())
	}
	f.closer = closer
	for _, option := range format.ReadOptions {
		decliner, mayDecline := f.inner.(core.Decliner)
		if !mayDecline || !slices.Contains(decliner.Declined(), option.Name) {
			t.Config.took(option.Name)
		}
	}
	if err := f.castTo(ctx, cast, p.Partition(), config.Env); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Input opens the bytes of one entry. The caller closes closer in place of the input.
func (t *Table) Input(ctx context.Context, entry Entry) (opened *Input, closer io.Closer, err error) {
	if entry.Path != Dash && entry.Size != core.Unknown {
		opened, err = t.Config.Path(ctx, entry.Path)
		return opened, opened, err
	}
	t.streams.mutex.Lock()
	defer t.streams.mutex.Unlock()
	if t.streams.byPath[entry.Path] == nil {
		if opened, err = t.openOnce(ctx, entry); err != nil {
			return nil, nil, err
		}
		t.streams.byPath[entry.Path] = opened
	}
	return t.streams.byPath[entry.Path], io.NopCloser(nil), nil
}

func (t *Table) openOnce(ctx context.Context, entry Entry) (*Input, error) {
	if entry.source != nil {
		return t.Config.Source(ctx, entry.source)
	}
	stored, err := t.Config.bytesOf(ctx, entry)
	if err != nil {
		return nil, err
	}
	in := newInput(stored)
	isLimited := t.Config.Suffices != nil && len(t.Entries) == 1
	isAwaited := t.Config.Awaited && t.Config.Stated.Schema == nil
	switch {
	case stored.KnownSize() != core.Unknown:
	case isLimited:
		in.Source = t.sufficientStart(ctx, t.Config.asItComes(ctx, in, stored))
	case isAwaited:
		go t.explainWait(ctx, t.Config.asItComes(ctx, in, stored))
	}
	return t.Config.recognise(ctx, in)
}
