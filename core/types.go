package core

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

// TypeSet lists the Arrow types that a format holds, by their [TypeKey]. Nil is
// every type.
type TypeSet []string

// Holds reports whether the set has t. It does not look at t's children.
func (s TypeSet) Holds(t arrow.DataType) bool { return s == nil || slices.Contains(s, TypeKey(t)) }

// TypeKey names a family of types: Arrow's type id in lower case (int64, string,
// large_string, decimal128, fixed_size_binary, list, struct, map), with the unit
// where there is one (timestamp[us], time32[ms], duration[s]), or the name of an
// extension (arrow.json, arrow.uuid).
func TypeKey(t arrow.DataType) string {
	key := strings.ToLower(t.ID().String())
	switch t := t.(type) {
	case arrow.ExtensionType:
		return t.ExtensionName()
	case arrow.TemporalWithUnit:
		return key + "[" + t.TimeUnit().String() + "]"
	}
	return key
}
