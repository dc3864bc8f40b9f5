package tree

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
)

// As returns a copy of the node that is read as the given field, or nil if that
// would give the stored values another meaning.
func (n *Node) As(field arrow.Field) *Node {
	if n.Field.Nullable && !field.Nullable && field.Type.ID() != arrow.NULL {
		return nil
	}
	return n.as(field)
}

func (n *Node) as(field arrow.Field) *Node {
	retyped := *n
	retyped.Field = field
	if n.IsLeaf() {
		if !n.holds(column.StorageType(field.Type)) {
			return nil
		}
		return &retyped
	}
	nested, ok := field.Type.(arrow.NestedType)
	kind := field.Type.ID()
	if kind == arrow.LARGE_LIST {
		kind = arrow.LIST
	}
	if !ok || kind != n.Field.Type.ID() || nested.NumFields() != len(n.Children) {
		return nil
	}
	retyped.Children = make([]*Node, len(n.Children))
	for i, member := range nested.Fields() {
		child := n.Children[i]
		switch {
		case kind == arrow.MAP:
			retyped.Children[i] = child.asEntries(member)
		case kind == arrow.LIST || member.Name == child.Field.Name:
			retyped.Children[i] = child.As(member)
		}
		if retyped.Children[i] == nil {
			return nil
		}
	}
	return &retyped
}

// asEntries ignores the names of a map's key and value, which writers choose freely.
func (n *Node) asEntries(field arrow.Field) *Node {
	pair := field.Type.(*arrow.StructType)
	key, value := n.Children[0].as(pair.Field(0)), n.Children[1].As(pair.Field(1))
	if key == nil || value == nil {
		return nil
	}
	key.Field.Nullable = n.Children[0].Field.Nullable
	entries := *n
	entries.Field, entries.Children = field, []*Node{key, value}
	return &entries
}

func (n *Node) holds(t arrow.DataType) bool {
	own := column.StorageType(n.Field.Type)
	switch t := t.(type) {
	case *arrow.TimestampType:
		stamp, ok := own.(*arrow.TimestampType)
		return ok && (n.Element.Type.V == meta.Int96 || stamp.Unit == t.Unit && (stamp.TimeZone == "") == (t.TimeZone == ""))
	case *arrow.LargeStringType:
		return own.ID() == arrow.STRING
	case *arrow.LargeBinaryType:
		return own.ID() == arrow.BINARY
	case *arrow.DurationType:
		return own.ID() == arrow.INT64
	case *arrow.Decimal256Type:
		decimal, ok := own.(arrow.DecimalType)
		return ok && decimal.GetPrecision() == t.Precision && decimal.GetScale() == t.Scale
	}
	return arrow.TypeEqual(own, t)
}

// Pruned returns the node with only those fields of its structs that a type has. That is
// the node's own but for them.
func (n *Node) Pruned(t arrow.DataType) *Node {
	skipped := 0
	return n.pruned(t, &skipped)
}

func (n *Node) pruned(t arrow.DataType, skipped *int) *Node {
	kept := *n
	kept.Field.Type = t
	kept.Skipped = *skipped
	if n.IsLeaf() {
		return &kept
	}
	kept.Children, kept.Leaves = nil, 0
	wanted := arrays.ChildFields(t)
	for _, child := range n.Children {
		if len(wanted) == 0 || t.ID() == arrow.STRUCT && wanted[0].Name != child.Field.Name && len(wanted) < len(n.Children) {
			*skipped += child.Leaves
			continue
		}
		child = child.pruned(wanted[0].Type, skipped)
		wanted = wanted[1:]
		kept.Children = append(kept.Children, child)
		kept.Leaves += child.Leaves
	}
	kept.Leaf, kept.Skipped = kept.Children[0].Leaf, kept.Children[0].Skipped
	return &kept
}
