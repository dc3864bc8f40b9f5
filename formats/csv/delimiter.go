package csv

import (
	"fmt"
	"unicode/utf8"

	"github.com/rugo/rugo/core"
)

// parseDelimiter reads the delimiter option.
func parseDelimiter(name string) (byte, error) {
	switch {
	case name == "tab" || name == `\t`:
		return '\t', nil
	case len(name) == 1 && name[0] != 0 && name[0] < utf8.RuneSelf && name != `"` && name != "\n" && name != "\r":
		return name[0], nil
	}
	return 0, &core.OptionError{Name: "delimiter", Err: fmt.Errorf("%q is not tab, or one ASCII character other than a quote or line break", name)}
}
