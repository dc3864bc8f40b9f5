package wire

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"testing"
)

func TestARingKeepsOrderAroundItsEndAndWaitsForRoom(t *testing.T) {
	writer := ring{taken: new(uint64), bytes: make([]byte, ringBytes)}
	reader := writer
	sent := make(chan []byte, 100)
	go func() {
		defer close(sent)
		random := rand.NewChaCha8([32]byte{})
		for range 30 {
			body := make([]byte, random.Uint64()%(ringBytes+1))
			if _, _ = random.Read(body); writer.put(t.Context(), body) == nil {
				sent <- body
			}
		}
	}()
	count := 0
	for want := range sent {
		got := make([]byte, len(want))
		if reader.take(got); bytes.Equal(got, want) {
			count++
		}
	}
	if count != 30 {
		t.Errorf("%d of 30 bodies arrived whole", count)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := errors.Join(writer.put(ctx, make([]byte, ringBytes)), writer.put(ctx, []byte{1})); !errors.Is(err, context.Canceled) {
		t.Errorf("a full ring gave %v", err)
	}
}
