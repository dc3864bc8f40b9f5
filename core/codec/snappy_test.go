package codec

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
)

// phrases repeats earlier stretches of every length and distance, between literals.
func phrases(seed uint64, size, longest int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	out := []byte{0}
	for len(out) < size {
		distance := 1 + random.IntN(min(len(out), 1<<random.IntN(18)))
		literal := random.IntN(4) == 0
		for range 1 + random.IntN(longest) {
			if out = append(out, out[len(out)-distance]); literal {
				out[len(out)-1] = byte(random.Uint32())
			}
		}
	}
	return out
}

func checkAgainstLibrary(t *testing.T, block []byte) {
	t.Helper()
	size, header := binary.Uvarint(block)
	if header <= 0 || size > 1<<20 {
		return
	}
	guard := bytes.Repeat([]byte{0xa5}, 256)
	got := append(make([]byte, size), guard...)
	err := unsnappy(got[:size:size], block)
	want, wantErr := s2.Decode(nil, block)
	if (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got[:size], want) || !bytes.Equal(got[size:], guard) {
		t.Fatalf("got error %v, want %v, or else other bytes, for %.200x", err, wantErr, block)
	}
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(300) {
		block := s2.EncodeSnappy(nil, phrases(seed, 1<<(seed%18), 8<<(seed%6)))
		checkAgainstLibrary(t, block)
		checkAgainstLibrary(t, block[:random.IntN(len(block))])
		block[random.IntN(len(block))] ^= 1 << random.IntN(8)
		checkAgainstLibrary(t, block)
	}
}

func FuzzSnappy(f *testing.F) {
	f.Add(s2.EncodeSnappy(nil, phrases(1, 1500, 20)))
	f.Add(s2.EncodeSnappy(nil, phrases(2, 3000, 150)))
	f.Fuzz(checkAgainstLibrary)
}

func BenchmarkUnsnappy(b *testing.B) {
	raw := phrases(1, 1<<20, 16)
	block := s2.EncodeSnappy(nil, raw)
	b.SetBytes(int64(len(raw)))
	for b.Loop() {
		if err := unsnappy(raw, block); err != nil {
			b.Fatal(err)
		}
	}
}
