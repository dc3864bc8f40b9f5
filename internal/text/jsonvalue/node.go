package jsonvalue

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/infer"
)

// MaxKeys is how many distinct keys a nested object may have and still be a
// struct. More are taken for identifiers, and the object is kept as JSON text.
const MaxKeys = 1000

// kinds is a set of the kinds of value that a place has held.
type kinds uint8

const (
	kindBool kinds = 1 << iota
	kindNumber
	kindString
	// kindNonFinite is "NaN" or an infinity in quotes: a number among numbers,
	// and otherwise a string.
	kindNonFinite
	kindList
	kindObject
	// kindCrowded is an object with more than MaxKeys keys.
	kindCrowded

	// anyKind marks a node that gathers no evidence, since nothing is news to it.
	anyKind = ^kinds(0)
)

// opaque reports whether the values can only be kept as JSON text, whatever follows.
func (k kinds) opaque() bool {
	if k&(kindNumber|kindString) != 0 {
		k &^= kindNonFinite
	}
	return k&(k-1) != 0
}

// node is one place in the rows: a column, a key of a nested object, or the
// elements of a list. The assembly knows the start of its layout, and of lead's and store's.
type node struct {
	// after leads to the key that last followed this one.
	after lead
	// stamp is the serial number of the last object that had this key.
	stamp uint64
	store *store
	form  form
	kinds kinds
	// A number of under so many digits before and after its point adds nothing to
	// numbers, if it is a short integer or a fraction that fits a float.
	wholeBound, scaleBound uint8
	// beyondFloat says that a fraction did not fit, which is slow to prove again.
	beyondFloat bool

	element *node
	members *members
	name    string
	numbers infer.Numbers
	witness witness
}

// witness is the value that last changed a node's type.
type witness struct {
	offset int64
	text   string
}

// newStatedNode returns a node that gathers no evidence.
func newStatedNode() *node {
	return &node{kinds: anyKind, wholeBound: math.MaxUint8, scaleBound: math.MaxUint8}
}

func (n *node) stated() bool { return n.kinds == anyKind }

// takesNull reports whether a null, given the byte after it, is a json cell's value.
func (n *node) takesNull(next byte) bool {
	return next == text.JSONNullMark && (n.form == asJSON || n.form == asScalar && n.store.quotesKept)
}

// cover widens the bounds over a number that has been added to numbers.
func (n *node) cover(number text.Number) {
	bound := func(digits int32) uint8 { return uint8(min(max(digits, 0)+1, math.MaxUint8)) }
	if number.Digits > 0 {
		n.wholeBound = max(n.wholeBound, bound(number.Digits-number.Scale))
	}
	n.wholeBound, n.scaleBound = max(n.wholeBound, 1), max(n.scaleBound, bound(number.Scale))
}

// fields is empty for a node that has seen no object.
func (n *node) fields() []*node {
	if n.members == nil {
		return nil
	}
	return n.members.fields
}

// descendants counts the nodes below n.
func (n *node) descendants() int {
	count := 0
	if n.element != nil {
		count = 1 + n.element.descendants()
	}
	for _, field := range n.fields() {
		count += 1 + field.descendants()
	}
	return count
}

// prune drops the nodes below an opaque one, and returns how many they were.
func (n *node) prune() int {
	count := n.descendants()
	n.element, n.members = nil, nil
	return count
}

// verdict sums up a node's type without looking below it.
type verdict struct {
	kinds  kinds
	number arrow.Type
}

func (n *node) verdict() verdict {
	switch {
	case n.kinds.opaque():
		return verdict{kinds: anyKind}
	case n.kinds&kindNumber != 0:
		return verdict{kinds: kindNumber, number: n.numberType().ID()}
	}
	return verdict{kinds: n.kinds}
}

func (n *node) numberType() arrow.DataType { return n.allNumbers().Type() }

// allNumbers counts in the floats that were written as strings.
func (n *node) allNumbers() infer.Numbers {
	numbers := n.numbers
	if n.kinds&kindNonFinite != 0 {
		numbers.Add(text.Number{Form: text.NaN}, []byte("NaN"))
	}
	return numbers
}

// dataType is the narrowest type that holds every value that n has seen.
func (n *node) dataType() arrow.DataType {
	switch {
	case n.kinds.opaque(), n.kinds == kindObject && len(n.fields()) == 0:
		return core.JSONType()
	case n.kinds == kindObject:
		return arrow.StructOf(n.typedFields()...)
	case n.kinds == kindList:
		return arrow.ListOf(n.element.dataType())
	case n.kinds == kindBool:
		return arrow.FixedWidthTypes.Boolean
	case n.kinds&kindNumber != 0:
		return n.numberType()
	}
	return arrow.BinaryTypes.String
}

func (n *node) typedFields() []arrow.Field {
	fields := make([]arrow.Field, len(n.fields()))
	for i, field := range n.fields() {
		fields[i] = arrow.Field{Name: field.name, Type: field.dataType(), Nullable: true}
	}
	return fields
}
