package codec

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"
)

func compress(t *testing.T, c Codec, src []byte) []byte {
	t.Helper()
	compressor, err := NewCompressor(Settings{Codec: c})
	if err != nil {
		t.Fatal(err)
	}
	out, err := compressor.Append([]byte("kept"), src)
	if err != nil || !bytes.HasPrefix(out, []byte("kept")) {
		t.Fatalf("%s: %v", c, err)
	}
	return out[len("kept"):]
}

func TestOnlyTheTrueSizeIsAccepted(t *testing.T) {
	noise := make([]byte, 70_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	var d Decompressor
	for _, c := range []Codec{None, Snappy, Gzip, Brotli, Zstd, LZ4} {
		for _, src := range [][]byte{{}, []byte("a"), noise, make([]byte, 1<<20)} {
			stored := compress(t, c, src)
			for _, wrong := range []int{len(src) - 1, len(src) + 1} {
				if wrong >= 0 && d.Decompress(c, make([]byte, wrong), stored) == nil {
					t.Errorf("%s: %d bytes passed for %d", c, len(src), wrong)
				}
			}
			got := make([]byte, len(src))
			if err := d.Decompress(c, got, stored); err != nil || !bytes.Equal(got, src) || !c.CanExpand(len(stored), len(src)) {
				t.Errorf("%s, %d bytes: %v", c, len(src), err)
			}
		}
	}
}

func TestLegacyLZ4IsReadFramedOrBare(t *testing.T) {
	part := bytes.Repeat([]byte("rugo"), 50)
	block := compress(t, LZ4, part)
	sized := append(binary.BigEndian.AppendUint32(nil, uint32(len(block))), block...)
	frame := func(blocks int) []byte {
		return append(binary.BigEndian.AppendUint32(nil, uint32(blocks*len(part))), bytes.Repeat(sized, blocks)...)
	}
	want := bytes.Repeat(part, 3)
	for _, stored := range [][]byte{append(frame(1), frame(2)...), compress(t, LZ4, want)} {
		got := make([]byte, len(want))
		if err := new(Decompressor).Decompress(HadoopLZ4, got, stored); err != nil || !bytes.Equal(got, want) {
			t.Errorf("% x: %v", stored, err)
		}
	}
}
