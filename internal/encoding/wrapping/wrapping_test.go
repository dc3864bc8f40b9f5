package wrapping

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

// The files in testdata hold this text, and were made by gzip, bzip2, zstd and xz,
// the last with small blocks.
var text = "id,qty\n" + strings.Repeat("1,4\n2,5\n", 40)

func unwrap(name string, stored []byte) (string, error) {
	wrapper, err := Of(name, stored)
	if wrapper == nil {
		return "", err
	}
	plain, err := io.ReadAll(wrapper.NewReader(bytes.NewReader(stored)))
	return string(plain), err
}

func TestTheCommandsFilesAreReadWholeOrNotAtAll(t *testing.T) {
	for _, wrapper := range wrappers {
		name := "testdata/table.csv" + wrapper.Extension
		stored, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := unwrap(name, slices.Concat(stored, stored)); got != text+text || err != nil {
			t.Errorf("%s, twice: got %q, %v", name, got, err)
		}
		for size := range stored {
			if got, err := unwrap(name, stored[:size]); err == nil {
				t.Errorf("%s, cut to %d bytes: got %q", name, size, got)
			}
		}
		if _, err := unwrap(name, make([]byte, 512)); err == nil {
			t.Errorf("%s: zeros alone were taken for a file", name)
		}
		got, err := unwrap(name, append(stored, make([]byte, 512)...))
		switch wrapper.name {
		case "gzip", "xz":
			if got != text || err != nil {
				t.Errorf("%s, padded: got %q, %v", name, got, err)
			}
		default:
			if err == nil || !strings.Contains(err.Error(), "padding") {
				t.Errorf("%s, padded: got %v", name, err)
			}
		}
	}
}

func TestTheWidestZstdWindowIsRead(t *testing.T) {
	stored, err := os.ReadFile("testdata/long.csv.zst") // from a pipe, by zstd --long=31
	if err != nil {
		t.Fatal(err)
	}
	if got, err := unwrap("", stored); got != text || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
