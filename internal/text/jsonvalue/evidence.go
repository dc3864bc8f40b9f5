package jsonvalue

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// Evidence is what is known of the types of some rows.
type Evidence struct {
	root  *node
	nodes int
}

// NewEvidence returns the evidence of no rows.
func NewEvidence() *Evidence { return &Evidence{root: &node{members: newMembers()}} }

// Learn adds what a decoder has seen since it was last asked, and reports whether
// that was anything. Columns keep their first-seen order if rows are learnt in
// the file's order.
func (e *Evidence) Learn(d *Decoder) (bool, error) {
	if !d.learnt {
		return false, nil
	}
	d.learnt = false
	e.merge(e.root, d.root)
	if e.nodes > maxNodes || len(e.root.fields()) > core.MaxColumns {
		return true, errTooManyKeys
	}
	return true, nil
}

// Add takes in the evidence of later rows.
func (e *Evidence) Add(later *Evidence) { e.merge(e.root, later.root) }

func (e *Evidence) merge(into, from *node) {
	changing := into.kinds|from.kinds != into.kinds || into.numbers != from.numbers
	var before verdict
	if changing {
		before = into.verdict()
		into.kinds |= from.kinds
		into.numbers.Merge(from.numbers)
	}
	if !into.kinds.opaque() {
		e.mergeBelow(into, from)
	}
	if into.kinds.opaque() {
		e.nodes -= into.prune()
	}
	if changing && into.verdict() != before {
		into.witness = from.witness
	}
}

func (e *Evidence) mergeBelow(into, from *node) {
	if from.element != nil {
		if into.element == nil {
			into.element = &node{}
			e.nodes++
		}
		e.merge(into.element, from.element)
	}
	if from.members != nil && into.members == nil {
		into.members = newMembers()
	}
	for _, field := range from.fields() {
		twin := into.members.byName[field.name]
		if twin == nil {
			if into != e.root && len(into.fields()) >= MaxKeys {
				into.kinds |= kindCrowded
				return
			}
			twin = into.members.add(field.name, &node{})
			e.nodes++
		}
		e.merge(twin, field)
	}
}

// Fields has a column for each key, of the narrowest type that holds its values.
func (e *Evidence) Fields() []arrow.Field { return e.root.typedFields() }

// Numbers returns the evidence of a column that holds only numbers and nulls.
func (e *Evidence) Numbers(column string) (infer.Numbers, bool) {
	n := e.root.members.byName[column]
	if n == nil || n.kinds != 0 && n.kinds&^kindNonFinite != kindNumber {
		return infer.Numbers{}, false
	}
	return n.allNumbers(), true
}

// CheckSize refuses columns that have more than [core.MaxColumns] leaves.
func (e *Evidence) CheckSize() error {
	if e.root.leaves() > core.MaxColumns {
		return errTooManyKeys
	}
	return nil
}

func (n *node) leaves() int {
	if n.element != nil {
		return n.element.leaves()
	}
	count := 0
	for _, field := range n.fields() {
		count += field.leaves()
	}
	return max(1, count)
}

// Reason says why a column has its type.
type Reason struct {
	// Offset is that of the value which decided, or [core.Unknown]. If it is known,
	// the clause follows the value's place: `holds 2.5`.
	Offset int64
	Clause string
}

// Reason explains one of the Fields.
func (e *Evidence) Reason(column string) Reason {
	n := e.root.members.byName[column]
	decided := func(format string) Reason {
		return Reason{Offset: n.witness.offset, Clause: fmt.Sprintf(format, describe(n.witness.text))}
	}
	general := func(clause string) Reason { return Reason{Offset: core.Unknown, Clause: clause} }
	switch {
	case n.kinds&kindCrowded != 0:
		return general(fmt.Sprintf("its objects have more than %d distinct keys", MaxKeys))
	case n.kinds.opaque():
		return decided("holds %s, and the values differ in kind")
	case n.kinds == 0:
		return general("it has no values")
	case n.kinds == kindObject && len(n.fields()) == 0:
		return general("its objects are all empty")
	case n.kinds == kindObject:
		return general("every value is an object")
	case n.kinds == kindList:
		return general("every value is an array")
	case n.kinds == kindBool:
		return general("every value is true or false")
	case n.kinds&kindNumber == 0:
		return general("every value is a string")
	case n.numberType().ID() == arrow.INT64:
		return general("every value is an integer")
	case n.numberType().ID() == arrow.STRING:
		return decided("holds %s, and no type of number holds every value")
	}
	return decided("holds %s")
}

func describe(witness string) string {
	switch witness {
	case "{":
		return "an object"
	case "[":
		return "an array"
	}
	return text.Printable(witness)
}
