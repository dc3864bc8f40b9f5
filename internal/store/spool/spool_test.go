package spool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"
)

func TestASpoolReadsAtAnyOffsetAndLeavesNoFile(t *testing.T) {
	content := make([]byte, 3*spoolHead+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	dir := t.TempDir()
	spool := New(t.Context(), "pipe", iotest.HalfReader(bytes.NewReader(content)), dir)
	defer spool.Close()
	for _, offset := range []int{2 * spoolHead, 0, spoolHead - 5, len(content) - 10, len(content), len(content) + 1} {
		got, want := make([]byte, 100), content[min(offset, len(content)):min(offset+100, len(content))]
		n, err := spool.ReadAt(got, int64(offset))
		if !bytes.Equal(got[:n], want) || errors.Is(err, io.EOF) != (len(want) < 100) {
			t.Errorf("at %d: %d bytes and %v", offset, n, err)
		}
	}
	if size, err := spool.Size(); size != int64(len(content)) || err != nil {
		t.Errorf("size %d, %v", size, err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 && filepath.Separator == '/' {
		t.Errorf("%s can be seen", left[0].Name())
	}
}

func TestASpoolPassesOnAFailureAndACancellation(t *testing.T) {
	broken := errors.New("broken")
	spool := New(t.Context(), "pipe", io.MultiReader(bytes.NewReader([]byte("abc")), iotest.ErrReader(broken)), "")
	defer spool.Close()
	if _, err := spool.ReadAt(make([]byte, 4), 0); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	waiting := New(ctx, "pipe", silent, "")
	defer waiting.Close()
	go cancel()
	if _, err := waiting.Size(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
