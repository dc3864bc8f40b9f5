package text

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/memory"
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
		rows, parts, suffix := 1+random.IntN(20), make([]part, random.IntN(5)), randomLetters(random)
		want := make([]string, rows)
		for i := range parts {
			prefix, all, offsets := []string{"", ",", randomLetters(random)}[random.IntN(3)], "", []uint32{0}
			usual := 4 << random.IntN(7)
			for row := range want {
				cell := randomLetters(random)
				if random.IntN(20) > 0 {
					cell = cell[:min(len(cell), usual)]
				}
				want[row], all = want[row]+prefix+cell, all+cell
				offsets = append(offsets, uint32(len(all)))
			}
			parts[i] = part{prefix: newLiteral(prefix), cells: packedCells(offsets, newLiteral(all))}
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

// agree checks that a kernel and its twin write the same cells. A cell that is
// not wanted, or has no end, is one that they left for slower code.
func agree[T any](t *testing.T, values []T, width int, wanted func(T) bool, chosen, twin func(cells, []T) bool) {
	t.Helper()
	s := &scratch{allocator: memory.NewGoAllocator()}
	for block := range slices.Chunk(values, 23) {
		s.reset(rowLimit)
		got, _ := s.newCells(len(block), width*len(block))
		want, _ := s.newCells(len(block), width*len(block))
		if chosen(got, block) != twin(want, block) {
			t.Fatalf("%v: only one of the two wrote them all", block)
		}
		for i, value := range block {
			if wanted(value) && !bytes.Equal(got.row(i), want.row(i)) {
				t.Fatalf("%v: got %q, want %q", value, got.row(i), want.row(i))
			}
		}
	}
}

func TestDigitKernelsAgreeWithTheirTwins(t *testing.T) {
	integers, floats, days := randomIntegers[uint64](1000), []float64{math.NaN(), math.Inf(-1), math.Copysign(0, -1), 1e7}, randomIntegers[int32](1000)
	random := seeded()
	for range 20000 {
		integers = append(integers, random.Uint64N(smallLimit)>>random.IntN(26))
		floats = append(floats, randomFloat(random), -float64(random.Int64N(1e14)>>random.IntN(46))/exactTens[random.IntN(9)])
	}
	for day := int32(firstPlainDay - 1); day <= firstPlainDay+plainDayCount; day++ {
		days = append(days, day)
	}
	agree(t, integers, 8, func(value uint64) bool { return value < smallLimit }, smallIntegers,
		func(c cells, values []uint64) bool { return smallIntegersWords(c, values, 0) })
	agree(t, floats, shortWidth, func(float64) bool { return true }, shortFloats,
		func(c cells, values []float64) bool { return shortFloatsWords(c, values, 0) })
	agree(t, days, dateWidth, func(day int32) bool { return isPlainDay(int64(day)) },
		func(c cells, values []int32) bool { return plainDates(c, values, 0) },
		func(c cells, values []int32) bool { return plainDatesWords(c, values, 0, 0) })
}

func BenchmarkDigitKernels(b *testing.B) {
	integers, floats, days := make([]uint64, blockRows), make([]float64, blockRows), make([]int32, blockRows)
	for i := range blockRows {
		integers[i], floats[i], days[i] = uint64(i*i), float64(i*i)/100, int32(i*i)
	}
	c, _ := (&scratch{allocator: memory.NewGoAllocator(), limit: rowLimit}).newCells(blockRows, blockRows*shortWidth)
	for name, fill := range map[string]func(){
		"integers": func() { smallIntegers(c, integers) },
		"floats":   func() { shortFloats(c, floats) },
		"dates":    func() { plainDates(c, days, 1) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fill()
			}
		})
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
