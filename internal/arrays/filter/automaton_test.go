package filter

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestTheAutomatonAgreesWithPackageRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	some := func(most int, pieces ...string) string {
		var all strings.Builder
		for range random.IntN(most) {
			all.WriteString(pieces[random.IntN(len(pieces))])
		}
		return all.String()
	}
	built := 0
	for range 1500 {
		expression, err := regexp.Compile(some(8, "a", "k", "é", ".", "[^a]", "[ak]", "*", "+", "?", "{2}", "|", "^", "$", "(a|kk)", "(^a)",
			"(?i)", "(?s)", "(?m)", `\b`, `\n`, "a.{9}"))
		if err != nil {
			continue
		}
		if newAutomaton(expression.String()) != nil {
			built++
		}
		matches := matcherOf(expression)
		for range 40 {
			if text := []byte(some(7, "a", "a", "k", "k", "K", "\u212a", "é", "\n", " ", "\xff")); matches(text) != expression.Match(text) {
				t.Fatalf("%s on %q: got %t", expression, text, matches(text))
			}
		}
	}
	if built < 500 {
		t.Errorf("only %d expressions had an automaton", built)
	}
}
