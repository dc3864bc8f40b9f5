package jsonl

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// adviceBytes of a row that is too long are searched for its records.
const adviceBytes = 64 << 20

func (l *layout) isBareObjects() bool { return !l.inArray && l.header == nil }

// noteRecords offers the array inside a file's only row, if that has one.
func (f *file) noteRecords(whole *survey) {
	isLoneObject := whole.rows == 1 && f.isBareObjects()
	if !isLoneObject || isNamedForLines(f.text.Name()) || !slices.ContainsFunc(whole.evidence.Fields(), mayHoldArray) {
		return
	}
	if path, isAlone := f.likelyRecords(noRow); path != "" && isAlone {
		// With no path, the pages in a folder give one note between them.
		f.env.Note(core.Note{Message: fmt.Sprintf(
			"the JSON is one object, so it is one row; %s %s reads the objects inside it as rows", core.Flag("records"), shellWord(path))})
	}
}

// isNamedForLines reports whether a file's name says that each object is a row.
func isNamedForLines(name string) bool {
	name = strings.ToLower(filepath.Base(name))
	return slices.ContainsFunc(Format{}.Describe().Extensions, func(extension string) bool { return strings.Contains(name, extension) })
}

func mayHoldArray(field arrow.Field) bool {
	return arrow.IsNested(field.Type.ID()) || field.Type.ID() == arrow.EXTENSION
}

// adviseRecords adds the way out to the error for a first row that is too long.
func (f *file) adviseRecords(err error) error {
	if path, _ := f.likelyRecords(f.firstRow + adviceBytes); path != "" {
		return core.Advise("%w; %s %s reads the objects inside it as rows", err, core.Flag("records"), shellWord(path))
	}
	return core.Advise("%w; if the rows are in an array inside it, name that with %s", err, core.Flag("records"))
}

// likelyRecords returns the path of the largest array of objects in the first row, up to
// an offset, or "". It also reports whether the row is sound and nothing follows it.
func (f *file) likelyRecords(limit int64) (path string, isAlone bool) {
	s := jsonvalue.NewStream(f.text)
	s.MoveTo(f.firstRow)
	s.Limit = limit
	var contents outline
	// fewest has the number of keys that a path means, where it can mean several things.
	fewest := map[string]int{}
	contents.explore(s, nil, func(keys []string) bool {
		path := strings.Join(keys, ".")
		hasDottedKey := strings.Count(path, ".") >= len(keys)
		if hasDottedKey && len(fewest) < mostPlaces && (fewest[path] == 0 || len(keys) < fewest[path]) {
			fewest[path] = len(keys)
		}
		return true
	})
	isAlone = s.Peek() == jsonvalue.End && s.Err() == nil
	for _, array := range contents.largestFirst() {
		keys, isDotted := fewest[array.path()]
		if isHidden := isDotted && keys < len(array.keys); array.ofObjects && !isHidden {
			return array.path(), isAlone
		}
	}
	return "", isAlone
}

// shellWord quotes a path that a shell would not take as it is.
func shellWord(path string) string {
	isSpecial := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-@:/", r)
	}
	if !strings.ContainsFunc(path, isSpecial) {
		return path
	}
	return "'" + strings.ReplaceAll(text.Printable(path), "'", `'\''`) + "'"
}
