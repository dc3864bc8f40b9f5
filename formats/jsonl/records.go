package jsonl

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// lookAhead is how far past the value at a.b a key named "a.b" is looked for. To
// look to the end would be to read the file twice.
const lookAhead = 1 << 20

// records is the way from each top-level object, or page, to its array of rows.
type records struct {
	path string
	keys []string
}

// spells reports whether a path names the value under some keys. A dot within a
// key may have a backslash before it.
func spells(path string, keys []string) bool {
	return path == strings.Join(keys, ".") || path == escapedPath(keys)
}

func escapedPath(keys []string) string {
	escaped := make([]string, len(keys))
	for i, key := range keys {
		escaped[i] = strings.ReplaceAll(key, ".", `\.`)
	}
	return strings.Join(escaped, ".")
}

// findRecords works out which keys a path means in the first page. The fewest win.
func findRecords(s *jsonvalue.Stream, path string) (*records, error) {
	switch s.Peek() {
	case '{':
	case '[':
		return nil, &core.OptionError{Name: "records", Err: errors.New("the file holds an array, not an object with one inside")}
	default:
		s.Expected("an object")
		return nil, faultOf(s)
	}
	var (
		best     []string
		token    int
		contents outline
	)
	contents.explore(s, nil, func(keys []string) bool {
		if spells(path, keys) && (best == nil || len(keys) < len(best)) {
			best, token = slices.Clone(keys), s.Peek()
			if token == '[' || token == 'n' {
				s.Limit = min(s.Limit, s.Offset()+lookAhead)
			}
		}
		return len(best) != 1 || token != '[' && token != 'n'
	})
	if best == nil {
		best, token = contents.nullAbove(path), 'n'
	}
	switch {
	case best != nil && (token == '[' || token == 'n'):
		return &records{path: path, keys: best}, nil
	case s.Err() != nil:
		return nil, faultOf(s)
	case best != nil:
		return nil, &core.OptionError{Name: "records", Err: fmt.Errorf("%q is not an array%s", path, contents.listArrays())}
	}
	hint := core.DidYouMean(path, contents.arrayPaths())
	if hint == "" {
		hint = contents.listArrays()
	}
	return nil, &core.OptionError{Name: "records", Err: fmt.Errorf("no key %q%s", path, hint)}
}

// toArray reads on to the opening bracket of the next page's array, if there is one.
func (r *records) toArray(s *jsonvalue.Stream, afterArray bool) bool {
	if afterArray {
		r.leave(s, len(r.keys))
	}
	for s.Peek() != jsonvalue.End {
		depth := r.descend(s)
		switch token := s.Peek(); {
		case token == '[' && depth == len(r.keys):
			return true
		case token == 'n' && depth > 0:
			s.Skip(depth)
			r.leave(s, depth)
		case depth == 0:
			s.Expected(fmt.Sprintf("the end, or another object with %q", r.path))
		default:
			s.Skip(depth)
			s.Fail(fmt.Errorf("this object has no array at %q, as the first one has", r.path))
		}
	}
	return false
}

// descend follows the keys for as long as they lead to objects, and returns how many it followed.
func (r *records) descend(s *jsonvalue.Stream) (depth int) {
	for ; depth < len(r.keys) && s.Peek() == '{'; depth++ {
		start := s.Offset()
		if !r.toKey(s, depth) && s.Err() == nil {
			s.MoveTo(start)
			s.Fail(fmt.Errorf("this object has no key %q, as the first one has", r.keys[depth]))
		}
	}
	return depth
}

// toKey enters an object, and reads on to the value of the key at that depth.
func (r *records) toKey(s *jsonvalue.Stream, depth int) bool {
	for more := s.Enter('}'); more; more = s.Proceed('}') {
		key := s.Key()
		if key == r.keys[depth] {
			return true
		}
		r.skipOther(s, key, depth)
	}
	return false
}

// leave passes the rest of the objects that are around the stream.
func (r *records) leave(s *jsonvalue.Stream, objects int) {
	for depth := objects - 1; depth >= 0; depth-- {
		for s.Proceed('}') {
			r.skipOther(s, s.Key(), depth)
		}
	}
}

// skipOther passes the value of a key, unless that might hold the rows that were meant.
func (r *records) skipOther(s *jsonvalue.Stream, key string, depth int) {
	if key == r.keys[depth] {
		s.Fail(fmt.Errorf("the key %q appears twice in one object", key))
	} else if strings.Contains(key, ".") {
		if rival := slices.Concat(r.keys[:depth], []string{key}); spells(r.path, rival) {
			s.Fail(core.Advise("%q is also the name of a key, found too late to be read; %s %s reads that one",
				r.path, core.Flag("records"), shellWord(escapedPath(rival))))
		}
	}
	s.Skip(depth + 1)
}
