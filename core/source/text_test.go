package source_test

import (
	"errors"
	"io"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
)

func TestDecodeGivesUTF8WithoutAMark(t *testing.T) {
	for _, c := range []struct{ content, named, want, encoding string }{
		{"", "", "", "utf-8"},
		{"\xef\xbb\xbf", "", "", "utf-8"},
		{"\xef\xbb\xbfné", "windows-1252", "né", "utf-8"},
		{"n\xe9", "UTF8", "n\xe9", "utf-8"},
		{"n\xe9", "latin1", "né", "windows-1252"},
		{"\xff\xfen\x00\xe9\x00", "", "né", "utf-16le"},
		{"\xfe\xff\x00n\x00\xe9", "utf-16", "né", "utf-16be"},
	} {
		text, err := source.Decode(t.Context(), source.Bytes("in", []byte(c.content)), c.named, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(source.Stream(text))
		size, sizeErr := text.Size()
		if err := errors.Join(err, sizeErr, text.Close()); err != nil {
			t.Fatal(err)
		}
		if string(got) != c.want || size != int64(len(got)) || text.Encoding != c.encoding {
			t.Errorf("%q as %q: %q (%d bytes) in %s, want %q in %s", c.content, c.named, got, size, text.Encoding, c.want, c.encoding)
		}
	}
}

func TestDecodeRefusesEncodingsThatItCannotRead(t *testing.T) {
	for _, name := range []string{"utf-9", "iso-2022-kr"} {
		_, err := source.Decode(t.Context(), source.Bytes("in", nil), name, "")
		if _, ok := errors.AsType[*core.OptionError](err); !ok {
			t.Errorf("%s: got %v, want an option error", name, err)
		}
	}
}
