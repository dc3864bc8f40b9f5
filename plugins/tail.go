package plugins

import (
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	tailBytes = 64 << 10
	tailLines = 8
	lineWidth = 200
)

// tail keeps the end of what a plugin prints.
type tail struct {
	mutex sync.Mutex
	text  []byte
}

func (t *tail) Write(text []byte) (int, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.text = append(t.text, text...)
	if len(t.text) > 2*tailBytes {
		t.text = append(t.text[:0], t.text[len(t.text)-tailBytes:]...)
	}
	return len(text), nil
}

// lines returns the few lines most likely to explain a failure: the last ones,
// or the head of a Go traceback.
func (t *tail) lines() []string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	lines := strings.FieldsFunc(string(t.text), func(r rune) bool { return r == '\n' || r == '\r' })
	first := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
	})
	if first < 0 {
		first = max(0, len(lines)-tailLines)
	}
	lines = lines[first:min(len(lines), first+tailLines)]
	for i, line := range lines {
		lines[i] = printable(line)
	}
	return lines
}

// printable shortens a line, and makes it safe for a terminal.
func printable(line string) string {
	if len(line) > lineWidth {
		line = line[:lineWidth] + "..."
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, line)
}
