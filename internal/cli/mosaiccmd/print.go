package mosaiccmd

import (
	"fmt"
	"strings"
	"unicode"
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
