package mosaiccmd

import (
	"bufio"
	"strings"
	"testing"
)

func TestATerminalGetsNoMarkThatReordersText(t *testing.T) {
	for json, want := range map[bool]string{false: "a\ufffdb\n", true: `"a\u202eb"` + "\n"} {
		var screen strings.Builder
		c := &call{json: json}
		c.out = terminal{bufio.NewWriter(&screen), &c.json}
		c.print(form{text: "%s\n", json: "%s\n"}, "a\u202eb")
		if err := c.out.Flush(); err != nil || screen.String() != want {
			t.Errorf("got %q, %v", screen.String(), err)
		}
	}
}
