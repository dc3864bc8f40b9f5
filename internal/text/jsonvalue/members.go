package jsonvalue

import "math/bits"

// members are the keys of an object, in the order first seen.
type members struct {
	opening lead
	fields  []*node
	byName  map[string]*node
	// recent is a cache in front of byName, with a cheaper hash.
	recent []*node
	// required are the fields whose stated type has no nulls.
	required []*node
}

func newMembers() *members { return &members{byName: map[string]*node{}} }

func (m *members) add(name string, field *node) *node {
	field.name = name
	m.fields = append(m.fields, field)
	m.byName[name] = field
	return field
}

// find returns nil for a new key. The name has eight bytes of capacity to spare.
func (m *members) find(name []byte) *node {
	if len(m.recent) < 4*len(m.fields)+1 {
		m.recent = make([]*node, 2<<bits.Len(uint(4*len(m.fields))))
	}
	const mix = 0x9e3779b97f4a7c15
	room := name[:len(name)+8]
	mask := headMasks[min(len(name), 8)][0]
	ends := (load(room, 0)&mask)*mix ^ load(room, max(0, len(name)-8))&mask
	slot, _ := bits.Mul64((ends+uint64(len(name)))*mix, uint64(len(m.recent)))
	if field := m.recent[slot]; field != nil && field.name == string(name) {
		return field
	}
	m.recent[slot] = m.byName[string(name)]
	return m.recent[slot]
}
