package writing

import (
	"context"
	"errors"
	"io"
	"testing"
)

func TestTheFirstFailureIsFinal(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	succeed := func() error { return nil }
	for name, fail := range map[string]func(*Guard) error{
		"error":  func(g *Guard) error { return g.Do(t.Context(), func() error { return io.ErrShortWrite }) },
		"panic":  func(g *Guard) error { return g.Do(t.Context(), func() error { panic("broken") }) },
		"cancel": func(g *Guard) error { return g.Do(cancelled, succeed) },
		"stop":   func(g *Guard) error { g.Stop(io.EOF); return g.Err() },
	} {
		var g Guard
		if err := g.Do(t.Context(), succeed); err != nil {
			t.Fatal(err)
		}
		first := fail(&g)
		g.Stop(io.ErrClosedPipe)
		later := g.Do(t.Context(), func() error {
			t.Errorf("%s: a later step ran", name)
			return nil
		})
		if first == nil || !errors.Is(later, first) {
			t.Errorf("%s: got %v, and then %v", name, first, later)
		}
	}
}
