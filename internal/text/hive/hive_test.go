package hive

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzAFolderStaysOneNameAndReadsBack(f *testing.F) {
	for _, value := range []string{"", "..", "a/b", `a\b`, "100%", "%41", "NULL", Null, "a=b", "東京", "end."} {
		f.Add("key", value)
		f.Add(value, "value")
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		if key == "" || !utf8.ValidString(key) || !utf8.ValidString(value) {
			t.Skip()
		}
		want := Pair{Key: key, Value: value}
		folder := want.Folder()
		if !filepath.IsLocal(folder) || strings.ContainsAny(folder, `/\:*?`) || folder[0] == '.' {
			t.Errorf("%q is no safe name", folder)
		}
		if got, ok := Parse(folder); !ok || got != want {
			t.Errorf("%q reads as %+v", folder, got)
		}
	})
}
