package text

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func checkUTF8(t *testing.T, text []byte) {
	if want := utf8.Valid(text); ValidUTF8(text) != want || validUTF8Words(text) != want {
		t.Fatalf("%q: got %v and %v, want %v", text, ValidUTF8(text), validUTF8Words(text), want)
	}
}

func TestValidUTF8AgreesWithTheLibrary(t *testing.T) {
	edges := []byte{'a', 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff}
	random := seeded()
	for n := range len(edges) * len(edges) * len(edges) * len(edges) {
		text := bytes.Repeat([]byte{'a'}, 128+random.IntN(2)*random.IntN(6))
		at := min(32*(1+random.IntN(4))-random.IntN(5), len(text)-4)
		for i := range 4 {
			text[at+i], n = edges[n%len(edges)], n/len(edges)
		}
		checkUTF8(t, text)
		checkUTF8(t, text[:at+1+random.IntN(4)])
	}
}

func FuzzValidUTF8(f *testing.F) {
	f.Add([]byte(strings.Repeat("naïve 日本語 😀 ", 9)))
	f.Fuzz(checkUTF8)
}

func FuzzMarkBytes(f *testing.F) {
	every := make([]byte, 300)
	for i := range every {
		every[i] = byte(i)
	}
	f.Add(every, byte(','))
	f.Add(every[:70], byte('\\'))
	f.Fuzz(func(t *testing.T, text []byte, special byte) {
		special &= 127
		want, count := make([]uint64, (len(text)+63)/64), 0
		for i, c := range text {
			if c < ' ' || c == '"' || c == special {
				want[i/64] |= 1 << (i % 64)
				count++
			}
		}
		got, padded := make([]uint64, len(want)), append(slices.Clone(text), bytes.Repeat([]byte{0xff}, 64)...)
		if markWords(got, padded, special) != count || !slices.Equal(got, want) {
			t.Errorf("portable: got %x, want %x", got, want)
		}
		if markBytes(got, newLiteral(string(text)), special) != count || !slices.Equal(got, want) {
			t.Errorf("got %x, want %x", got, want)
		}
	})
}

func randomLetters(random *rand.Rand) string {
	text := make([]byte, random.IntN(1+random.IntN(200)))
	for i := range text {
		text[i] = 'a' + byte(random.IntN(26))
	}
	return string(text)
}

func TestJoinKernelsAgreeAndKeepToTheirSlack(t *testing.T) {
	random := seeded()
	for range 500 {
		rows, parts, suffix := 1+random.IntN(6), make([]part, random.IntN(5)), randomLetters(random)
		want := make([]string, rows)
		for i := range parts {
			prefix, all, offsets := randomLetters(random), "", []uint32{0}
			for row := range want {
				cell := randomLetters(random)
				want[row], all = want[row]+prefix+cell, all+cell
				offsets = append(offsets, uint32(len(all)))
			}
			parts[i] = part{newLiteral(prefix), packedCells(offsets, newLiteral(all))}
		}
		for _, join := range []func([]byte, []uint32, []part, literal){joinRows, joinWords} {
			size := joinedSize(rows, parts, newLiteral(suffix))
			dst, offsets := bytes.Repeat([]byte{'#'}, size+128), make([]uint32, rows+1)
			join(dst[:size:size+64], offsets, parts, newLiteral(suffix))
			for row := range want {
				if got := string(dst[offsets[row]:offsets[row+1]]); got != want[row]+suffix {
					t.Fatalf("got %q, want %q", got, want[row]+suffix)
				}
			}
			if bytes.Count(dst[size+64:], []byte{'#'}) != 64 {
				t.Fatal("wrote beyond the slack")
			}
		}
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 日本 \ufffd": "naïve 日本 \ufffd", "a\x1b[31m\n": `a\x1b[31m\n`, "\x7f\u009b": `\x7f\u009b`, "\u202eabc": `\u202eabc`, "a\xff\x9b": `a\xff\x9b`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func BenchmarkValidUTF8(b *testing.B) {
	text := []byte(strings.Repeat(strings.Repeat("a", 98)+"é", 1000))
	for name, valid := range map[string]func([]byte) bool{"chosen": ValidUTF8, "portable": validUTF8Words} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				valid(text)
			}
		})
	}
}
