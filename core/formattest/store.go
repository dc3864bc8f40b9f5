package formattest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
)

// RunStore runs the conformance suite on a store. Each case is given an empty folder of
// the store by newFolder.
func RunStore[R Runner[R]](t R, store core.Store, newFolder func() string) {
	for _, one := range []struct {
		name  string
		check func(storeCase) error
	}{
		{"a file appears only on commit", storeCase.appearsOnCommit},
		{"an aborted draft leaves nothing", storeCase.abortLeavesNothing},
		{"only overwrite replaces a file", storeCase.onlyOverwriteReplaces},
		{"ranges are read side by side", storeCase.readsRanges},
		{"versions are never mixed", storeCase.neverMixesVersions},
	} {
		t.Run(one.name, func(t R) {
			folder := newFolder()
			if err := one.check(storeCase{ctx: t.Context(), Store: store, folder: folder, path: folder + "/b"}); err != nil {
				t.Fatalf("%v", err)
			}
		})
	}
}

type storeCase struct {
	core.Store
	ctx          context.Context
	folder, path string
}

func (c storeCase) draft(path, content string, overwrite bool) (core.Draft, error) {
	draft, err := c.Create(c.ctx, path, overwrite)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(draft, content)
	return draft, cmp.Or(err, draft.Finish(c.ctx))
}

func (c storeCase) put(path, content string, overwrite bool) error {
	draft, err := c.draft(path, content, overwrite)
	if err != nil {
		return err
	}
	defer draft.Abort()
	return draft.Commit(c.ctx)
}

// holds compares the folder with a list such as "a:1 b:5", of names and sizes.
func (c storeCase) holds(want string) error {
	children, err := c.List(c.ctx, c.folder)
	var got []string
	for _, child := range children {
		info, statErr := c.Stat(c.ctx, c.folder+"/"+child.Name())
		if statErr != nil {
			return statErr
		}
		if !strings.HasPrefix(child.Name(), ".") { // Drafts may wait under hidden names.
			got = append(got, fmt.Sprint(child.Name(), ":", info.Size()))
		}
	}
	if strings.Join(got, " ") != want || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the folder holds %q, not %q: %w", got, want, err)
	}
	return nil
}

func (c storeCase) reads(object core.Object, offset int64, size int, want string) error {
	got := make([]byte, size)
	n, err := object.ReadRange(c.ctx, got, offset)
	if string(got[:n]) != want || n < size && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%d bytes at %d are %q, not %q: %w", size, offset, got[:n], want, err)
	}
	return nil
}

func isError(err, want error, doing string) error {
	if !errors.Is(err, want) {
		return fmt.Errorf("%s must fail with %q, not with: %w", doing, want.Error(), err)
	}
	return nil
}

func (c storeCase) appearsOnCommit() error {
	draft, err := c.draft(c.path, "whole", false)
	if err != nil {
		return err
	}
	defer draft.Abort()
	written, err := draft.ReadBack(c.ctx)
	if err != nil {
		return err
	}
	_, missing := c.Open(c.ctx, c.path)
	return errors.Join(isError(missing, fs.ErrNotExist, "opening a draft's name"), c.reads(written, 0, 5, "whole"), written.Close(),
		c.holds(""), draft.Commit(c.ctx), c.put(c.folder+"/a", "", false), c.holds("a:0 b:5"), c.Remove(c.ctx, c.path), c.holds("a:0"))
}

func (c storeCase) abortLeavesNothing() error {
	draft, err := c.draft(c.path, "half", false)
	if err != nil {
		return err
	}
	draft.Abort()
	if left, _ := c.List(c.ctx, c.folder); len(left) > 0 {
		return fmt.Errorf("%s is left", left[0].Name())
	}
	_, err = c.Stat(c.ctx, c.path)
	return isError(err, fs.ErrNotExist, "describing an aborted file")
}

func (c storeCase) onlyOverwriteReplaces() error {
	late, err := c.draft(c.path, "late", false)
	if err != nil {
		return err
	}
	defer late.Abort()
	return errors.Join(c.put(c.path, "first", false),
		isError(late.Commit(c.ctx), fs.ErrExist, "committing over a file that came meanwhile"),
		isError(c.put(c.path, "x", false), fs.ErrExist, "writing over a file"), c.holds("b:5"), c.put(c.path, "x", true), c.holds("b:1"))
}

func (c storeCase) opened(content string, use func(core.Object) error) error {
	if err := c.put(c.path, content, false); err != nil {
		return err
	}
	object, err := c.Open(c.ctx, c.path)
	if err != nil {
		return err
	}
	return errors.Join(use(object), object.Close())
}

func (c storeCase) readsRanges() error {
	const content = "0123456789"
	return c.opened(content, func(object core.Object) error {
		if object.Size() != int64(len(content)) {
			return fmt.Errorf("its size is %d", object.Size())
		}
		err := pipeline.NewPool(4, 0).Each(c.ctx, len(content)+1, func(at int) error {
			return c.reads(object, int64(at), 3, content[at:min(at+3, len(content))])
		})
		cancelled, cancel := context.WithCancel(c.ctx)
		cancel()
		_, late := object.ReadRange(cancelled, make([]byte, 1), 0)
		return errors.Join(err, isError(late, context.Canceled, "reading under a context that is done"), object.Check())
	})
}

func (c storeCase) neverMixesVersions() error {
	return c.opened("old old", func(object core.Object) error {
		if err := c.reads(object, 0, 3, "old"); err != nil {
			return err
		}
		_ = c.put(c.path, "new new", true) // A store may refuse to replace a file that is open.
		if c.reads(object, 4, 3, "new") == nil && object.Check() == nil {
			return errors.New("a file that was replaced is read half old and half new")
		}
		return nil
	})
}
