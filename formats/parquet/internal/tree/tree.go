// Package tree understands a Parquet schema as a tree of Arrow fields.
package tree

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays/calendar"
)

// Node is one Arrow array: a leaf, a struct, or a list or map with one child.
type Node struct {
	Field    arrow.Field
	Children []*Node
	Levels
	// Leaf is the index of the first leaf at or below the node, and Leaves their number.
	Leaf, Leaves int
	// Skipped counts the leaves of its column before Leaf that [Node.Pruned] has left out.
	Skipped int
	// Element is set for a leaf.
	Element *meta.SchemaElement
	// Calendar is set for a leaf whose early dates are not Gregorian.
	Calendar *calendar.Hybrid
	// IsInstant marks INT96 timestamps that are in UTC.
	IsInstant bool

	source *group
}

// Levels say what a leaf's levels mean to one of the arrays above it, or to its own.
type Levels struct {
	// An entry starts a slot of the array if its definition level is at least
	// Present and its repetition level at most Repeats.
	Present, Repeats uint8
	// Defined is the definition level from which that slot is not null.
	Defined uint8
}

// IsLeaf reports whether the node has a column chunk of its own.
func (n *Node) IsLeaf() bool { return n.Element != nil }

// Path is the dotted path of a leaf in the file's schema.
func (n *Node) Path() string {
	var names []string
	for at := n.source; at.parent != nil; at = at.parent {
		names = append(names, at.Name)
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}

// AppendLeaves adds the leaves at or below n, in file order.
func (n *Node) AppendLeaves(leaves []*Node) []*Node {
	if n.IsLeaf() {
		return append(leaves, n)
	}
	for _, child := range n.Children {
		leaves = child.AppendLeaves(leaves)
	}
	return leaves
}

// group is a schema element with its place in the file's own tree.
type group struct {
	*meta.SchemaElement
	parent   *group
	children []*group
}

func (g *group) repeated() bool { return g.Repetition.V == meta.Repeated }

var (
	errDamaged = errors.New("the schema is damaged")
	errTooDeep = fmt.Errorf("values are nested more than %d deep: %w", core.MaxDepth, core.ErrLimit)
)

// Build returns the top-level columns.
func Build(schema []meta.SchemaElement, legacy Legacy) ([]*Node, error) {
	root, rest, err := parse(schema, nil, 0)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		return nil, errDamaged
	}
	b := builder{legacy: legacy}
	columns := make([]*Node, len(root.children))
	for i, child := range root.children {
		if columns[i], err = b.field(child, Levels{}, 0); err != nil {
			return nil, &core.DataError{Column: child.Name, Err: err}
		}
	}
	if b.leaves > core.MaxColumns {
		return nil, fmt.Errorf("%d columns are more than %d: %w", b.leaves, core.MaxColumns, core.ErrLimit)
	}
	return columns, nil
}

// parse takes one element and its descendants off the front of the list.
func parse(list []meta.SchemaElement, parent *group, depth int) (_ *group, rest []meta.SchemaElement, err error) {
	if depth > 2*core.MaxDepth+1 {
		return nil, nil, errTooDeep
	}
	if len(list) == 0 || uint32(list[0].Repetition.V) > uint32(meta.Repeated) || !utf8.ValidString(list[0].Name) {
		return nil, nil, errDamaged
	}
	g, rest := &group{SchemaElement: &list[0], parent: parent}, list[1:]
	for range g.NumChildren.V {
		var child *group
		if child, rest, err = parse(rest, g, depth+1); err != nil {
			return nil, nil, err
		}
		g.children = append(g.children, child)
	}
	return g, rest, nil
}

type builder struct {
	legacy Legacy
	leaves int
}

// field builds g under a parent with the given levels and so many enclosing types.
func (b *builder) field(g *group, levels Levels, depth int) (*Node, error) {
	if g.repeated() { // A repeated field on its own is a list that holds no nulls.
		element, err := b.value(g, levels.inside(), false, depth+1)
		if err != nil {
			return nil, err
		}
		id := element.takeFieldID()
		list := listOf(element, levels)
		list.Field.Name, list.Field.Metadata = g.Name, id
		return list, nil
	}
	nullable := g.Repetition.V == meta.Nullable
	if nullable {
		levels.Defined++
	}
	return b.value(g, levels, nullable, depth)
}

// inside gives the levels of the elements of a list.
func (l Levels) inside() Levels {
	return Levels{Present: l.Defined + 1, Repeats: l.Repeats + 1, Defined: l.Defined + 1}
}

// value builds g, whose repetition the levels already account for.
func (b *builder) value(g *group, levels Levels, nullable bool, depth int) (node *Node, err error) {
	if depth > core.MaxDepth {
		return nil, errTooDeep
	}
	logical := g.Logical()
	wraps := len(g.children) == 1 && g.children[0].repeated()
	isMap := logical.Map != nil || g.ConvertedType == meta.Some(meta.MapKeyValue)
	switch {
	case len(g.children) == 0:
		node, err = b.leaf(g, levels)
	case wraps && isMap && len(g.children[0].children) == 2:
		node, err = b.mapOf(g.children[0], levels, depth)
	case wraps && (isMap || logical.List != nil): // A map without values is a list of keys.
		node, err = b.list(g, levels, depth)
	default:
		node, err = b.structOf(g, levels, depth)
	}
	if err != nil {
		return nil, err
	}
	node.Field.Name, node.Field.Metadata = g.Name, metadataOf(g.SchemaElement, node.Field.Type)
	node.Field.Nullable = nullable || node.Field.Type.ID() == arrow.NULL
	return node, nil
}

func (b *builder) leaf(g *group, levels Levels) (*Node, error) {
	if !g.Type.Valid {
		return nil, core.Unsupported("group %q has no fields", g.Name)
	}
	t, err := leafType(g.SchemaElement)
	leaf := &Node{Field: arrow.Field{Type: t}, Levels: levels, Leaf: b.leaves, Leaves: 1, Element: g.SchemaElement, source: g}
	b.legacy.apply(leaf)
	b.leaves++
	return leaf, err
}

func (b *builder) structOf(g *group, levels Levels, depth int) (*Node, error) {
	node := &Node{Levels: levels, Leaf: b.leaves}
	fields := make([]arrow.Field, len(g.children))
	for i, member := range g.children {
		child, err := b.field(member, levels, depth+1)
		if err != nil {
			return nil, err
		}
		node.Children, fields[i] = append(node.Children, child), child.Field
	}
	node.Field.Type, node.Leaves = arrow.StructOf(fields...), b.leaves-node.Leaf
	return node, nil
}

// list follows the specification's rules for the two-level lists of old writers.
func (b *builder) list(g *group, levels Levels, depth int) (_ *Node, err error) {
	var element *Node
	middle := g.children[0]
	if len(middle.children) != 1 || middle.children[0].repeated() || middle.Name == "array" || middle.Name == g.Name+"_tuple" {
		element, err = b.value(middle, levels.inside(), false, depth+1)
	} else {
		element, err = b.field(middle.children[0], levels.inside(), depth+1)
	}
	if err != nil {
		return nil, err
	}
	return listOf(element, levels), nil
}

func listOf(element *Node, levels Levels) *Node {
	return &Node{
		Field:    arrow.Field{Type: arrow.ListOfField(element.Field)},
		Children: []*Node{element}, Levels: levels, Leaf: element.Leaf, Leaves: element.Leaves,
	}
}

// mapOf accepts optional keys, which some writers declare. A null key is an error
// once it is read.
func (b *builder) mapOf(pairs *group, levels Levels, depth int) (*Node, error) {
	entries, err := b.structOf(pairs, levels.inside(), depth)
	if err != nil {
		return nil, err
	}
	key, value := entries.Children[0].Field, entries.Children[1].Field
	key.Name, key.Nullable, value.Name = "key", false, "value"
	t := arrow.MapOfFields(key, value)
	entries.Field = t.ElemField()
	node := listOf(entries, levels)
	node.Field.Type = t
	return node, nil
}

func metadataOf(element *meta.SchemaElement, t arrow.DataType) arrow.Metadata {
	var keys, values []string
	if element.FieldID.Valid {
		keys, values = append(keys, meta.FieldIDKey), append(values, strconv.Itoa(int(element.FieldID.V)))
	}
	if logical := element.Logical(); saysMoreThan(logical, t) {
		keys, values = append(keys, meta.LogicalTypeKey), append(values, logical.String())
	}
	if keys == nil {
		return arrow.Metadata{}
	}
	return arrow.NewMetadata(keys, values)
}

// takeFieldID removes the node's id, so that the list around it can have it.
func (n *Node) takeFieldID() arrow.Metadata {
	metadata := n.Field.Metadata
	if metadata.FindKey(meta.FieldIDKey) != 0 {
		return arrow.Metadata{}
	}
	n.Field.Metadata = arrow.NewMetadata(metadata.Keys()[1:], metadata.Values()[1:])
	return arrow.NewMetadata(metadata.Keys()[:1], metadata.Values()[:1])
}
