package jsonvalue

import (
	"errors"

	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// storeString scans a string and copies it in one sweep.
func (w *walker) storeString(s *store, p, row int) int {
	src, start := w.text, p+1
	end := plainEnd(src, start)
	s.claim(row)
	next := end + 1
	switch size, length := end-start, len(s.bytes.Values); {
	case src[end] != '"':
		next = w.unescape(&s.bytes, start, end)
	case size <= arrays.Stride && length+arrays.Stride <= cap(s.bytes.Values):
		arrays.CopyString(s.bytes.Values[:cap(s.bytes.Values)], length, src, start, size)
		s.bytes.Values = s.bytes.Values[:length+size]
	default:
		s.bytes.Append(src[start:end]...)
	}
	s.addOffset(len(s.bytes.Values))
	return next
}

// keep stores a checked value that no faster path has taken.
func (w *walker) keep(n *node, p, end, row int) int {
	s, value := n.store, w.text[p:end]
	var err error
	switch {
	case n.form == asString && value[0] == '"':
		return w.storeString(s, p, row)
	case n.form == asString, n.form == asJSON, n.form == asSpelled:
		s.claim(row)
		appendOneLine(&s.bytes, value)
		s.addOffset(len(s.bytes.Values))
	case n.form == asScalar:
		err = s.addScalar(row, w.content(p, end, !s.quotesKept))
	case n.form == asInt, n.form == asFloat, n.form == asBool:
		err = s.addText(row, w.content(p, end, true))
		if misfit, ok := errors.AsType[*text.MisfitError](err); ok {
			misfit.Value = excerpt(value)
		}
	default:
		err = &text.MisfitError{Value: excerpt(value), Type: text.TypeName(s.dataType)}
	}
	if err != nil && n.stated() {
		return w.fail(p, err)
	}
	w.lost = w.lost || err != nil
	return end
}

// content returns a checked value as one line, or what is in its quotes.
func (w *walker) content(p, end int, unquote bool) []byte {
	switch first := w.text[p]; {
	case first == '"' && unquote:
		content, _ := w.quoted(p)
		return content
	case first == '{' || first == '[':
		w.scratch.Reset()
		appendOneLine(&w.scratch, w.text[p:end])
		return w.scratch.Values
	}
	return w.text[p:end]
}
