package source

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func TestAFileThatShrinksIsNotTakenToHaveEnded(t *testing.T) {
	src := ReaderAt("a.csv", bytes.NewReader([]byte("abc")), 10)
	if _, err := io.ReadAll(Stream(src)); !errors.Is(err, ErrShrank) {
		t.Errorf("got %v", err)
	}
}
