package jsonvalue

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text"
)

// maxRowCells bounds the values and nulls in the lists of one row. Absent keys
// take no room in the text, so the size of a row does not bound them.
const maxRowCells = 1 << 27

var (
	errTooManyCells = fmt.Errorf("the lists of one row hold more than %d values and nulls: %w", maxRowCells, core.ErrLimit)
	errNoValue      = errors.New("a value is null or absent, which its stated type does not allow")
)

// walker takes values along a tree of nodes. Its methods take a node, the
// position of a value, the value's row in the node's store and the number of
// lists and objects around it. They return the position after it, or failed.
type walker struct {
	scanner
	allocator memory.Allocator
	stores    []*store
	// leniencies go by dotted names, of which columns, if set, have the first claim.
	leniencies *text.Leniencies
	columns    *arrow.Schema

	root *node
	// newColumn makes the node for a key of the root that has none, if it may have one.
	newColumn func(name string) (*node, error)
	nodes     int
	serial    uint64
	// base is where the text starts in its file.
	base int64

	// cells counts the slots that the stores will have, and cellLimit ends a row.
	cells, cellLimit int
	// learnt says that the evidence has grown, and lost that a store has been
	// passed a value that its inferred type does not hold.
	learnt, lost bool
}

func newWalker(allocator memory.Allocator) walker {
	return walker{scanner: scanner{scratch: column.NewVec[byte](allocator)}, allocator: allocator}
}

// release empties the stores.
func (w *walker) release() {
	for _, s := range w.stores {
		s.release()
	}
	w.scratch.Release()
	w.cells = 0
}

func (w *walker) value(n *node, p, row, depth int) int {
	var end int
	switch text := w.text; text[p] {
	case '"':
		if n.form == asString && n.kinds&kindString != 0 {
			return w.storeString(n.store, p, row)
		}
		if end = w.skipString(p); end != failed && n.kinds&kindString == 0 {
			w.noteString(n, p, end)
		}
	case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9', '-':
		return w.number(n, p, row)
	case 'n':
		if end = p + len("null"); string(text[p:end]) != "null" {
			return w.word(p, "null")
		}
		if n.form != asSpelled && !n.takesNull(text[end]) {
			return end
		}
	case 't', 'f':
		return w.boolean(n, p, row)
	case '{':
		if end = w.nestedObject(n, p, row, depth); n.form == asStruct || n.form == asMap {
			return end
		}
	case '[':
		if end = w.nestedList(n, p, row, depth); n.form == asList || n.form == asMap {
			return end
		}
	case ' ', '\t', '\n', '\r':
		return w.value(n, skipSpace(text, p), row, depth)
	default:
		return w.anyNumber(n, p, row)
	}
	if n.form == unstored || end == failed {
		return end
	}
	return w.keep(n, p, end, row)
}

func (w *walker) boolean(n *node, p, row int) int {
	// No branch depends on the value, which the processor cannot predict.
	const trueWord, falseWord = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24, 'a' | 'l'<<8 | 's'<<16 | 'e'<<24
	isFalse := arrays.OneIf(w.text[p] == 'f')
	if uint32(load(w.text, p+isFalse)) != uint32(trueWord+isFalse*(falseWord-trueWord)) {
		return w.skip(p, 0)
	}
	end := p + len("true") + isFalse
	if n.kinds&kindBool == 0 {
		w.note(n, kindBool, p, end)
	}
	switch n.form {
	case unstored:
		return end
	case asBool:
		n.store.addBool(row, byte(1-isFalse))
		return end
	}
	return w.keep(n, p, end, row)
}

func (w *walker) nestedObject(n *node, p, row, depth int) int {
	if n.kinds&kindObject == 0 {
		w.note(n, kindObject, p, p+1)
	}
	switch {
	case n.form == asMap:
		return w.entries(n, p, row, depth)
	case n.members == nil:
		return w.skipObject(p, depth)
	case depth >= core.MaxDepth:
		return w.fail(p, errTooDeep)
	case n.form == asStruct:
		n.store.claim(row)
	}
	return w.object(n, p, row, depth)
}

func (w *walker) object(n *node, start, row, depth int) int {
	w.serial++
	text, serial, members := w.text, w.serial, n.members
	p, lead := start+1, &members.opening
	for isPredicted := true; ; {
		if isPredicted {
			p, lead = w.run(lead, p, row, serial)
		}
		field, at := lead.field, p
		isPredicted = field != nil && lead.headMatches((*[leadHead]byte)(text[p:p+leadHead])) &&
			(lead.size <= leadHead || lead.tailMatches(text[p:]))
		if isPredicted {
			p += lead.size
		} else if text[p] == '}' && members.required == nil {
			return p + 1
		} else if field, p = w.unpredicted(n, lead, start, p, row, depth); field == nil {
			return p
		}
		if field.stamp == serial {
			return w.repeated(skipSpace(text, skipSpace(text, at)+1), field.name)
		}
		field.stamp = serial
		if p = w.value(field, p, row, depth+1); p == failed {
			w.fault.Column = field.name
			return failed
		}
		lead = &field.after
	}
}

// unpredicted reads on from the brace or value that ended at p, in the object
// that began at start. It returns the next field and the position of its value,
// or nil and the position after the object.
func (w *walker) unpredicted(n *node, lead *lead, start, p, row, depth int) (*node, int) {
	var (
		at   int
		more bool
	)
	if p == start+1 {
		at, more = w.enter(start, depth, '}')
	} else {
		at, more = w.proceed(p, '}')
	}
	if !more {
		return nil, w.checkRequired(n, start, at, row)
	}
	name, value := w.key(at)
	if value == failed {
		return nil, failed
	}
	field := n.members.find(name)
	if field == nil {
		if n != w.root && !n.stated() && len(n.members.fields) >= MaxKeys {
			w.note(n, kindCrowded, at, value)
			return nil, w.skipObject(start, depth)
		}
		var err error
		if field, err = w.addField(n, string(name)); err != nil {
			return nil, w.fail(at, err)
		}
	}
	lead.learn(w.text, p, value, field)
	return field, value
}

func (w *walker) checkRequired(n *node, start, end, row int) int {
	for _, field := range n.members.required {
		if end != failed && field.store.length <= row {
			end = w.fail(start, errNoValue)
			w.fault.Column = field.name
		}
	}
	return end
}

func (w *walker) nestedList(n *node, p, row, depth int) int {
	if n.kinds&kindList == 0 {
		w.note(n, kindList, p, p+1)
	}
	element := n.element
	if element == nil {
		return w.skipList(p, depth)
	}
	stored, index, width := n.form == asList || n.form == asMap, 0, 0
	if stored {
		index, width = n.store.openList(row), element.store.width
	}
	p, more := w.enter(p, depth, ']')
	for ; more; index++ {
		if w.cells += width; w.cells > w.cellLimit {
			return w.fail(p, errTooManyCells)
		}
		end := w.value(element, p, index, depth+1)
		switch {
		case end == failed:
			return failed
		case stored && element.store.required && element.store.length <= index:
			return w.fail(p, errNoValue)
		case w.text[end] == ',':
			p = skipSpace(w.text, end+1)
		default:
			p, more = w.proceed(end, ']')
		}
	}
	if stored {
		n.store.addOffset(index)
	}
	return p
}

// entries reads an object as a map, whose keys may repeat as Arrow's may.
func (w *walker) entries(n *node, p, row, depth int) int {
	entry := n.element
	key, item := entry.members.fields[0], entry.members.fields[1]
	index := n.store.openList(row)
	p, more := w.enter(p, depth, '}')
	for ; more; index++ {
		if w.cells += entry.store.width; w.cells > w.cellLimit {
			return w.fail(p, errTooManyCells)
		}
		_, value := w.key(p)
		if value == failed || w.value(key, p, index, depth+1) == failed {
			return failed
		}
		entry.store.claim(index)
		p, more = w.proceed(w.checkRequired(entry, p, w.value(item, value, index, depth+1), index), '}')
	}
	n.store.addOffset(index)
	return p
}
