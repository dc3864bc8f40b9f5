package text

import (
	"fmt"
	"unicode/utf8"
)

// Plural counts a regular noun: "1 row", "2 rows".
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Clip returns as much of a value as a message should quote, in whole
// characters, and whether that leaves any out.
func Clip(value []byte) (head string, clipped bool) {
	const longest = 40
	if len(value) <= longest {
		return string(value), false
	}
	end := longest
	for end > 0 && !utf8.RuneStart(value[end]) {
		end--
	}
	return string(value[:end]), true
}
