package decode_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/text/decode"
)

func TestDecodeGivesUTF8WithoutAMark(t *testing.T) {
	for _, c := range []struct{ content, named, want, encoding string }{
		{"", "", "", "utf-8"},
		{"\xef\xbb\xbf", "", "", "utf-8"},
		{"\xef\xbb\xbfné", "windows-1252", "né", "utf-8"},
		{"n\xe9", "UTF8", "n\xe9", "utf-8"},
		{"n\xe9", "latin1", "né", "windows-1252"},
		{"\xff\xfen\x00\xe9\x00", "", "né", "utf-16le"},
		{"\xff\xfe\xfd\xff\x3d\xd8\x00\xde", "", "\ufffd\U0001F600", "utf-16le"},
		{"\xfe\xff\x00n\x00\xe9", "utf-16", "né", "utf-16be"},
	} {
		text, err := decode.Open(t.Context(), source.Bytes("in", []byte(c.content)), c.named, t.TempDir())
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
		_, err := decode.Open(t.Context(), source.Bytes("in", nil), name, "")
		if _, ok := errors.AsType[*core.OptionError](err); !ok {
			t.Errorf("%s: got %v, want an option error", name, err)
		}
	}
}

func TestDecodeNeverReplacesBytes(t *testing.T) {
	for _, c := range []struct{ content, named, want string }{
		{"\xff\xfea\x00\n\x00\x00\xd8b\x00", "", "line 2 has bytes that are not utf-16le"},
		{"\xfe\xff\xff\xfd\xdc\x00", "", "line 1 has bytes that are not utf-16be"},
		{"\xff\xfea\x00b", "", "not utf-16le"},
		{strings.Repeat("a\r\n", 5000) + "\x81", "windows-1252", "line 5001 "},
		{"a\r\x81", "shift_jis", "line 2 "},
	} {
		text, err := decode.Open(t.Context(), source.Bytes("in", []byte(c.content)), c.named, t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.ReadAll(source.Stream(text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		text.Close()
	}
}
