package mosaiccmd

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/rugo/rugo/internal/text"
)

// A form is how one item is printed as text and as JSON. Either may leave
// arguments unused, if it numbers the others.
type form struct{ text, json string }

// verbatim is an argument that is printed as it is.
type verbatim string

// print quotes the strings among args for JSON, or makes them safe for a terminal.
func (c *call) print(f form, args ...any) {
	format := f.text
	if c.json {
		format = f.json
	}
	if !strings.Contains(format, "%") {
		args = nil
	}
	for i, arg := range args {
		if s, ok := arg.(string); ok && c.json {
			args[i] = appendQuoted(nil, s)
		} else if ok {
			args[i] = harmless(s)
		}
	}
	fmt.Fprintf(c.out, format, args...)
}

// printList prints n items, which JSON has in brackets, and stops at an error.
func (c *call) printList(n int, item func(i int) error) error {
	c.print(form{json: "["})
	for i := range n {
		if i > 0 {
			c.print(form{json: ","})
		}
		if err := item(i); err != nil {
			return err
		}
		if err := c.interrupted(); err != nil {
			return err
		}
	}
	c.print(form{json: "]"})
	return nil
}

// printReport prints a head and then the list that ends a JSON object.
func (c *call) printReport(n int, item func(i int) error) error {
	err := c.printList(n, item)
	if err == nil {
		c.print(form{json: "}\n"})
	}
	return err
}

// interrupted reports a closed pipe or a signal.
func (c *call) interrupted() error {
	if _, err := c.out.Write(nil); err != nil {
		return err
	}
	return c.ctx.Err()
}

func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// appendQuoted escapes only what JSON requires, where encoding/json escapes more.
func appendQuoted(dst []byte, text string) []byte {
	const escaped, letters = "\"\\\b\t\n\f\r", `"\btnfr`
	dst = append(dst, '"')
	for _, b := range []byte(text) {
		if i := strings.IndexByte(escaped, b); i >= 0 {
			dst = append(dst, '\\', letters[i])
		} else if b < ' ' {
			dst = fmt.Appendf(dst, `\u%04x`, b)
		} else {
			dst = append(dst, b)
		}
	}
	return append(dst, '"')
}

// terminal also keeps from the screen what Paimon's command lets through, such as
// the marks that reorder text. Each write holds whole characters.
type terminal struct {
	*bufio.Writer
	json *bool
}

func (t terminal) Write(content []byte) (int, error) {
	safe := text.PrintableJSON(content)
	if !*t.json { // One character for one keeps a table's columns in line.
		safe = bytes.Map(func(r rune) rune {
			if text.IsObeyed(r) {
				return unicode.ReplacementChar
			}
			return r
		}, content)
	}
	_, err := t.Writer.Write(safe)
	return len(content), err
}
