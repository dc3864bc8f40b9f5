package jsonvalue

import (
	"fmt"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// maxNodes leaves room beside the leaves for the lists and structs above them.
const maxNodes = 2 * core.MaxColumns

var errTooManyKeys = fmt.Errorf("the rows have more than %d distinct keys: %w", core.MaxColumns, core.ErrLimit)

// note records that n has held a new kind of value, which begins with text[p:end].
func (w *walker) note(n *node, kind kinds, p, end int) {
	before := n.verdict()
	n.kinds |= kind
	switch {
	case n.kinds.opaque():
		w.nodes -= n.prune()
		if n.form == asList || n.form == asStruct {
			n.form, w.lost = unstored, true
		}
	case kind == kindObject:
		n.members = newMembers()
	case kind == kindList:
		n.element = &node{}
		w.nodes++
	}
	w.testify(n, before, p, end)
}

func (w *walker) noteString(n *node, p, end int) {
	kind := kindString
	if end-p <= len(`"-Infinity"`)*len(`\u0000`) {
		switch content, _ := w.quoted(p); string(content) {
		case "NaN", "Infinity", "-Infinity":
			kind = kindNonFinite
		}
	}
	if n.kinds&kind == 0 {
		w.note(n, kind, p, end)
	}
}

func (w *walker) noteNumber(n *node, number text.Number, p, end int) {
	numbers := n.numbers
	numbers.Add(number, w.text[p:end])
	n.cover(number)
	switch {
	case n.kinds&kindNumber == 0:
		n.numbers = numbers
		w.note(n, kindNumber, p, end)
	case numbers != n.numbers:
		before := n.verdict()
		n.numbers = numbers
		w.testify(n, before, p, end)
	}
}

func (w *walker) testify(n *node, before verdict, p, end int) {
	w.learnt = true
	if n.verdict() != before {
		n.witness = witness{offset: w.base + int64(p), text: excerpt(w.text[p:end])}
	}
}

func (w *walker) addField(n *node, name string) (*node, error) {
	field := &node{}
	switch {
	case w.nodes >= maxNodes || len(n.members.fields) >= core.MaxColumns:
		return nil, errTooManyKeys
	case n == w.root:
		var err error
		if field, err = w.newColumn(name); err != nil {
			return nil, err
		}
	case n.stated():
		return nil, fmt.Errorf("the key %q is not in the stated type", excerpt([]byte(name)))
	}
	w.nodes++
	w.learnt = true
	return n.members.add(name, field), nil
}
