package lz

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
)

// mixture makes size bytes of noise and copies, in proportions that the seed picks.
func mixture(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 1))
	scale := func(bits int) int { return 1 << random.IntN(bits) }
	alphabet, run, length, distance := scale(9), scale(14), 2*scale(14), scale(22)
	var data []byte
	for len(data) < size {
		for range random.IntN(run + 1) {
			data = append(data, byte(random.IntN(alphabet)))
		}
		if back := 1 + random.IntN(distance); back <= len(data) {
			for range random.IntN(length) {
				data = append(data, data[len(data)-back])
			}
		}
	}
	return data[:size:size]
}

// compressors are reused, as they are by the codec.
type compressors struct {
	zstd    Zstd
	snappy  Snappy
	decoder *zstd.Decoder
}

func newCompressors(tb testing.TB) *compressors {
	tb.Helper()
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(decoder.Close)
	return &compressors{zstd: Zstd{Checksum: true}, decoder: decoder}
}

func room(src []byte) []byte { return make([]byte, 0, Bound(len(src))) }

// check has the library decode what both compressors make, and returns that.
func (c *compressors) check(t *testing.T, src []byte) (frame, block []byte) {
	t.Helper()
	frame, block = c.zstd.Append(room(src), src), c.snappy.Append(room(src), src)
	if got, err := c.decoder.DecodeAll(frame, nil); err != nil || !bytes.Equal(got, src) {
		t.Fatalf("zstd of %d bytes gave back %d others: %v", len(src), len(got), err)
	}
	if got, err := snappy.DecodeStrict(nil, block); err != nil || !bytes.Equal(got, src) {
		t.Fatalf("Snappy of %d bytes gave back %d others: %v", len(src), len(got), err)
	}
	return frame, block
}

func TestTheLibraryDecodesAnyMixture(t *testing.T) {
	c := newCompressors(t)
	sizes := []int{0, 1, 129, 255, 256, 1000, 4096, span + margin, 1<<16 - 1, 1 << 16, blockSize, blockSize + 1, 300_000}
	for seed := range 400 {
		c.check(t, mixture(uint64(seed), sizes[seed%len(sizes)]))
	}
	for seed := range uint64(6) {
		c.check(t, mixture(seed, 3*window))
	}
}

func TestEarlierInputHasNoEffect(t *testing.T) {
	used := newCompressors(t)
	for seed := range 30 {
		src := mixture(uint64(seed), 200_000>>(seed%9))
		frame, block := used.check(t, src)
		if wantFrame, wantBlock := newCompressors(t).check(t, src); !bytes.Equal(frame, wantFrame) || !bytes.Equal(block, wantBlock) {
			t.Fatalf("seed %d compresses differently after other input", seed)
		}
	}
}

func TestSizes(t *testing.T) {
	const size = 400_000
	noise, skewed, counting := make([]byte, size), make([]byte, size), []byte{}
	source := rand.NewChaCha8([32]byte{})
	_, _ = source.Read(noise)
	for i := range size {
		skewed[i] = noise[i] % 16
	}
	for i := range uint64(size / 8) {
		counting = binary.LittleEndian.AppendUint64(counting, 1e12+i)
	}
	c := newCompressors(t)
	for _, test := range []struct {
		name         string
		src          []byte
		zstd, snappy int
	}{
		{"noise", noise, size + 30, size + 10},
		{"skewed noise", skewed, size * 52 / 100, size + 10},
		{"noise with a long period", bytes.Repeat(noise[:17_501], 23), size / 15, size / 9},
		{"zeros", make([]byte, size), size / 400, size / 20},
		{"counting", counting, size / 7, size * 51 / 100},
	} {
		if frame, block := c.check(t, test.src); len(frame) > test.zstd || len(block) > test.snappy {
			t.Errorf("%s: %d bytes with zstd and %d with Snappy, want at most %d and %d", test.name, len(frame), len(block), test.zstd, test.snappy)
		}
	}
}

func TestKernelsEqualTheirTwins(t *testing.T) {
	fast, plain := new(finder), new(finder)
	for seed := range uint64(100) {
		src := mixture(seed, 5*span+margin)
		fast.reset(len(src))
		plain.reset(len(src))
		for from := 0; from+margin < len(src); from += span {
			matches := fast.find(src, from, from+span)
			plain.linkWords(src, from, span)
			plain.divide(span)
			plain.followWords(src, from)
			if fast.distances != plain.distances || fast.linked != plain.linked || !slices.Equal(matches, plain.join()) {
				t.Fatalf("seed %d: the span at %d has other links or matches", seed, from)
			}
			if len(matches) > 0 {
				compareCoders(t, src, from, matches)
			}
		}
	}
}

func compareCoders(t *testing.T, src []byte, from int, matches []match) {
	t.Helper()
	got, want := make([]byte, Bound(span)), make([]byte, Bound(span))
	spelled, size := spell(got, src, from, matches)
	if wantSpelled, wantSize := spellWords(want, src, from, matches); spelled != wantSpelled || !bytes.Equal(got[:size], want[:wantSize]) {
		t.Fatal("spell differs from its twin")
	}

	var blocks [2]block
	for i, gather := range []func(*block, []byte, []match) (int, int){(*block).gather, (*block).gatherWords} {
		b := &blocks[i]
		b.literals, b.sequences, b.done = make([]byte, 0, span+margin), make([]sequence, 0, len(matches)), uint32(from)
		b.tabulate()
		added, used := gather(b, src, matches)
		b.literals, b.sequences = b.literals[:used], b.sequences[:added]
	}
	b := &blocks[0]
	if !bytes.Equal(b.literals, blocks[1].literals) || !slices.Equal(b.sequences, blocks[1].sequences) || b.done != blocks[1].done {
		t.Fatal("gather differs from its twin")
	}

	b.add(src, matches[len(b.sequences):])
	b.appendSequences(got[:0])
	var fast coding
	for kind := range fast.states {
		fast.states[kind] = 1 << b.coders[kind].log
	}
	plain := fast
	b.code(&fast, got, b.sequences)
	if b.codeWords(&plain, want, b.sequences); fast != plain || !bytes.Equal(got[:fast.at], want[:plain.at]) {
		t.Fatal("code differs from its twin")
	}
}

func FuzzTheLibraryDecodesAnything(f *testing.F) {
	f.Add([]byte("one two one three"), uint64(1), uint32(5000))
	f.Add([]byte{}, uint64(7), uint32(140_000))
	c := newCompressors(f)
	f.Fuzz(func(t *testing.T, text []byte, seed uint64, size uint32) {
		c.check(t, slices.Concat(text, mixture(seed, int(size%200_000)), text))
	})
}

func BenchmarkText(b *testing.B) {
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.2, 1, 20_000)
	var src []byte
	for len(src) < 1<<20 {
		src = fmt.Appendf(src, "%x ", uint32(words.Uint64()+1)*0x9e3779b1)
	}
	for name, compress := range map[string]func(dst, src []byte) []byte{"zstd": new(Zstd).Append, "snappy": new(Snappy).Append} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(src)))
			dst := room(src)
			for b.Loop() {
				compress(dst, src)
			}
		})
	}
}
