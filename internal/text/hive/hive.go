// Package hive spells column values as folder names, key=value, and reads them back.
package hive

import (
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"
)

// Null is the folder value that Hive, Spark, pyarrow and DuckDB read as null.
const Null = "__HIVE_DEFAULT_PARTITION__"

// Pair is what one folder says of the rows under it.
type Pair struct {
	Key, Value string
	IsNull     bool
	// MayBeNull marks the value NULL, which is DuckDB 1.4's null and pyarrow's text.
	MayBeNull bool
}

// Folder is a name that no key or value can turn into a path.
func (p Pair) Folder() string {
	value := Null
	if !p.IsNull {
		// Readers take these for null unless they are spelled otherwise.
		value = escape(p.Value, p.Value == Null || strings.EqualFold(p.Value, "null"))
	}
	// Readers skip folders whose names begin so.
	isHidden := strings.HasPrefix(p.Key, ".") || strings.HasPrefix(p.Key, "_")
	return escape(p.Key, isHidden) + "=" + value
}

// escape keeps of ASCII only what means itself on every file system. Windows drops a
// final dot. The rest of UTF-8 stays, since Spark takes each escape for a character.
func escape(text string, first bool) string {
	var escaped strings.Builder
	for i := range len(text) {
		b := text[i]
		plain := b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' ||
			b >= utf8.RuneSelf || b == '_' || b == '-' || b == '.' && i < len(text)-1
		if plain && (i > 0 || !first) {
			escaped.WriteByte(b)
		} else {
			fmt.Fprintf(&escaped, "%%%02X", b)
		}
	}
	return escaped.String()
}

// Parse reads a folder's name, and reports whether it is a pair.
func Parse(folder string) (Pair, bool) {
	key, value, found := strings.Cut(folder, "=")
	if !found || key == "" || !utf8.ValidString(folder) {
		return Pair{}, false
	}
	if value == Null {
		return Pair{Key: unescape(key), IsNull: true}, true
	}
	return Pair{Key: unescape(key), Value: unescape(value), MayBeNull: value == "NULL"}, true
}

// unescape leaves alone a name such as 100%, which nobody escaped.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return text
}
