// Package ipcmeta reads the FlatBuffers of Arrow's IPC format with every offset
// and count checked. arrow-go trusts them, and allocates what they say.
package ipcmeta

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged is metadata that is not a well-formed FlatBuffer.
var ErrDamaged = errors.New("the Arrow metadata is damaged")

// flatBuffer remembers a bad access and answers it with zeros, so that a parser
// checks once, at its end.
type flatBuffer struct {
	bytes   []byte
	damaged bool
}

func (b *flatBuffer) span(at, size int64) []byte {
	if at < 0 || size < 0 || size > int64(len(b.bytes))-at {
		b.damaged = true
		return nil
	}
	return b.bytes[at : at+size]
}

func (b *flatBuffer) unsigned(at, size int64) int64 {
	var word [8]byte
	copy(word[:], b.span(at, size))
	return int64(binary.LittleEndian.Uint64(word[:]))
}

func (b *flatBuffer) follow(at int64) int64 { return at + b.unsigned(at, 4) }

func (b *flatBuffer) root() table { return table{b, b.follow(0)} }

func (b *flatBuffer) err() error {
	if b.damaged {
		return ErrDamaged
	}
	return nil
}

// table is absent when at is zero. Its slots are numbered as in Arrow's .fbs files.
type table struct {
	*flatBuffer
	at int64
}

// field returns where a slot's value lies, or zero if it has none.
func (t table) field(slot int64) int64 {
	if t.at == 0 {
		return 0
	}
	vtable := t.at - int64(int32(t.unsigned(t.at, 4)))
	entry := 4 + 2*slot
	if entry >= t.unsigned(vtable, 2) {
		return 0
	}
	if offset := t.unsigned(vtable+entry, 2); offset != 0 {
		return t.at + offset
	}
	return 0
}

func (t table) scalar(slot, size int64) int64 {
	if at := t.field(slot); at != 0 {
		return t.unsigned(at, size)
	}
	return 0
}

func (t table) child(slot int64) table {
	if at := t.field(slot); at != 0 {
		return table{t.flatBuffer, t.follow(at)}
	}
	return table{t.flatBuffer, 0}
}

// vector returns where the elements begin and how many there are.
func (t table) vector(slot, elementSize int64) (at, count int64) {
	head := t.child(slot).at
	if head == 0 {
		return 0, 0
	}
	count = t.unsigned(head, 4)
	if t.span(head+4, count*elementSize); t.damaged {
		return 0, 0
	}
	return head + 4, count
}

func (t table) tables(slot int64) []table {
	at, count := t.vector(slot, 4)
	tables := make([]table, count)
	for i := range count {
		tables[i] = table{t.flatBuffer, t.follow(at + 4*i)}
	}
	return tables
}
