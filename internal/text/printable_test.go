package text

import "testing"

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 日本 \ufffd": "naïve 日本 \ufffd", "a\x1b[31m\n": `a\x1b[31m\n`, "\x7f\u009b": `\x7f\u009b`, "\u202eabc": `\u202eabc`, "a\xff\x9b": `a\xff\x9b`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
