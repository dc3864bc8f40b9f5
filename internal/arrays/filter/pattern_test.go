package filter

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestIndexByEndsIsBytesIndex(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(length int) []byte {
		text := make([]byte, length)
		for i := range text {
			text[i] = "\x00\x01a\x80\xff"[random.IntN(5)]
		}
		return text
	}
	for range 20_000 {
		text, needle := some(random.IntN(80)), some(2+random.IntN(4))
		if got, want := indexByEnds(text, needle), bytes.Index(text, needle); got != want {
			t.Fatalf("%q in %q: got %d, want %d", needle, text, got, want)
		}
	}
}
