package jsonl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// mostPlaces bounds an outline, as an object may have millions of keys.
const mostPlaces = 1000

// outline is where in an object there could be rows.
type outline struct {
	// arrays hold only objects, or only arrays.
	arrays []innerArray
	nulls  [][]string
}

type innerArray struct {
	keys      []string
	bytes     int64
	ofObjects bool
}

func (a innerArray) path() string { return strings.Join(a.keys, ".") }

// explore reads the object at the stream and those within it, but none inside an array.
// It shows visit each member before its value is read, and stops if that returns false.
func (o *outline) explore(s *jsonvalue.Stream, above []string, visit func(keys []string) bool) bool {
	for more := s.Enter('}'); more; more = s.Proceed('}') {
		keys := append(slices.Clip(above), s.Key())
		if s.Err() != nil || !visit(keys) {
			return false
		}
		switch token := s.Peek(); {
		case token == '{' && len(keys) < core.MaxDepth:
			if !o.explore(s, keys, visit) {
				return false
			}
		case token == '[':
			o.addArray(s, keys)
		case token == 'n' && len(o.nulls) < mostPlaces:
			o.nulls = append(o.nulls, keys)
			s.Skip(len(keys))
		default:
			s.Skip(len(keys))
		}
	}
	return true
}

// addArray takes in as much of an array as the stream's limit allows.
func (o *outline) addArray(s *jsonvalue.Stream, keys []string) {
	start := s.Offset()
	objects, arrays, items := 0, 0, 0
	for more := s.Enter(']'); more && s.Peek() != jsonvalue.End; more = s.Proceed(']') {
		switch s.Peek() {
		case '{':
			objects++
		case '[':
			arrays++
		}
		items++
		s.Skip(len(keys) + 1)
	}
	if (objects == items || arrays == items) && len(o.arrays) < mostPlaces {
		o.arrays = append(o.arrays, innerArray{keys: keys, bytes: s.Offset() - start, ofObjects: objects > 0})
	}
}

// nullAbove returns the keys of a path that a null cuts short, or nil.
func (o *outline) nullAbove(path string) []string {
	for _, keys := range o.nulls {
		if rest, found := strings.CutPrefix(path, strings.Join(keys, ".")+"."); found {
			return slices.Concat(keys, strings.Split(rest, "."))
		}
	}
	return nil
}

// largestFirst orders the arrays by their likelihood of being the table.
func (o *outline) largestFirst() []innerArray {
	return slices.SortedStableFunc(slices.Values(o.arrays), func(a, b innerArray) int { return cmp.Compare(b.bytes, a.bytes) })
}

func (o *outline) arrayPaths() (paths []string) {
	for _, array := range o.largestFirst() {
		paths = append(paths, array.path())
	}
	return paths
}

// listArrays ends a message about a wrong path.
func (o *outline) listArrays() string {
	const most = 5
	paths := o.arrayPaths()
	if len(paths) == 0 {
		return "; the object holds no array of rows"
	}
	var quoted []string
	for _, path := range paths[:min(most, len(paths))] {
		quoted = append(quoted, strconv.Quote(path))
	}
	if len(paths) > most {
		quoted = append(quoted, "...")
	}
	return "; arrays of rows are at " + strings.Join(quoted, ", ")
}
