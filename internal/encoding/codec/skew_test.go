package codec

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestZstdCodesSkewedBytesThatHaveNoMatches(t *testing.T) {
	noise := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	skewed := bytes.Clone(noise)
	for i := range skewed {
		skewed[i] %= 64
	}
	for _, size := range []int{500, 4000, len(noise)} {
		if isSkewed(noise[:size]) || !isSkewed(skewed[:size]) {
			t.Errorf("%d bytes are misjudged", size)
		}
	}
	compressor, err := NewCompressor(Settings{Codec: Zstd})
	if err != nil {
		t.Fatal(err)
	}
	if stored, err := compressor.Append(nil, skewed); err != nil || len(stored) > 76_000 {
		t.Errorf("six bits to a byte took %d bytes: %v", len(stored), err)
	}
}
