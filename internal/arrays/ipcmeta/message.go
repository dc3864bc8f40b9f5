package ipcmeta

import (
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/rugo/rugo/core"
)

// Compression is that of each buffer of a message's body.
type Compression uint8

// The zero value is no compression.
const (
	LZ4Frame Compression = iota + 1
	Zstd
)

// Node gives the size of one array.
type Node struct{ Rows, Nulls int64 }

// Span is a range of a message's body.
type Span struct{ Offset, Size int64 }

// Message is a message's metadata. A schema's has only the first three fields.
type Message struct {
	Type      ipc.MessageType
	Version   ipc.MetadataVersion
	BodyBytes int64

	Rows        int64
	Nodes       []Node
	Buffers     []Span
	Variadic    []int64
	Compression Compression

	DictionaryID int64
	IsDelta      bool
}

// maxCount keeps every product of a count and a width far from overflowing.
const maxCount = 1 << 33

// ParseMessage checks that no count is negative, and that the buffers lie in the body.
func ParseMessage(metadata []byte) (Message, error) {
	buffer := &flatBuffer{bytes: metadata}
	root := buffer.root()
	m := Message{Version: ipc.MetadataVersion(root.scalar(0, 2)), Type: ipc.MessageType(root.scalar(1, 1)), BodyBytes: root.scalar(3, 8)}
	header := root.child(2)
	switch {
	case header.at == 0 || m.BodyBytes < 0 || m.BodyBytes > maxCount<<8:
		return m, ErrDamaged
	case m.Version != ipc.MetadataV4 && m.Version != ipc.MetadataV5:
		return m, core.Unsupported("rugo reads Arrow metadata V4 and V5, not %s", m.Version)
	case m.Type == ipc.MessageSchema:
		return m, buffer.err()
	case m.Type == ipc.MessageDictionaryBatch:
		m.DictionaryID, m.IsDelta, header = header.scalar(0, 8), header.scalar(2, 1) != 0, header.child(1)
	case m.Type != ipc.MessageRecordBatch:
		return m, core.Unsupported("an Arrow message of type %s is not part of a table", m.Type)
	}
	if !m.parseBatch(header) {
		return m, ErrDamaged
	}
	return m, buffer.err()
}

func (m *Message) parseBatch(batch table) bool {
	valid := true
	count := func(n, limit int64) int64 {
		valid = valid && n >= 0 && n <= limit
		return n
	}
	m.Rows = count(batch.scalar(0, 8), maxCount)
	at, nodes := batch.vector(1, 16)
	m.Nodes = make([]Node, nodes)
	for i := range nodes {
		rows := count(batch.unsigned(at+16*i, 8), maxCount)
		m.Nodes[i] = Node{rows, count(batch.unsigned(at+16*i+8, 8), rows)}
	}
	at, buffers := batch.vector(2, 16)
	m.Buffers = make([]Span, buffers)
	unclaimed := m.BodyBytes
	for i := range buffers {
		size := count(batch.unsigned(at+16*i+8, 8), unclaimed)
		if unclaimed -= size; size > 0 {
			m.Buffers[i] = Span{count(batch.unsigned(at+16*i, 8), m.BodyBytes-size), size}
		}
	}
	if compression := batch.child(3); compression.at != 0 {
		m.Compression = LZ4Frame + Compression(count(compression.scalar(0, 1), 1))
		count(compression.scalar(1, 1), 0)
	}
	at, views := batch.vector(4, 8)
	for i := range views {
		m.Variadic = append(m.Variadic, count(batch.unsigned(at+8*i, 8), buffers))
	}
	return valid
}

// Encode returns the FlatBuffer of a record batch or dictionary batch.
func (m Message) Encode() []byte {
	b := flatbuffers.NewBuilder(256 + 16*(len(m.Nodes)+len(m.Buffers)))
	nodes := structs(b, m.Nodes, 2, func(node Node) [3]int64 { return [3]int64{node.Rows, node.Nulls} })
	buffers := structs(b, m.Buffers, 2, func(span Span) [3]int64 { return [3]int64{span.Offset, span.Size} })
	var variadic, compression flatbuffers.UOffsetT
	if len(m.Variadic) > 0 {
		variadic = structs(b, m.Variadic, 1, func(count int64) [3]int64 { return [3]int64{count} })
	}
	if m.Compression != 0 {
		b.StartObject(2)
		b.PrependByteSlot(0, byte(m.Compression-LZ4Frame), 0)
		compression = b.EndObject()
	}
	b.StartObject(5)
	b.PrependInt64Slot(0, m.Rows, 0)
	for slot, vector := range []flatbuffers.UOffsetT{nodes, buffers, compression, variadic} {
		b.PrependUOffsetTSlot(1+slot, vector, 0)
	}
	header := b.EndObject()
	if m.Type == ipc.MessageDictionaryBatch {
		b.StartObject(3)
		b.PrependInt64Slot(0, m.DictionaryID, 0)
		b.PrependUOffsetTSlot(1, header, 0)
		b.PrependBoolSlot(2, m.IsDelta, false)
		header = b.EndObject()
	}
	return finishMessage(b, m.Type, header, m.BodyBytes)
}

// structs adds a vector of structs that are each so many 64-bit words.
func structs[T any](b *flatbuffers.Builder, values []T, words int, wordsOf func(T) [3]int64) flatbuffers.UOffsetT {
	b.StartVector(8*words, len(values), 8)
	for i := len(values) - 1; i >= 0; i-- {
		value := wordsOf(values[i])
		for word := words - 1; word >= 0; word-- {
			b.PrependInt64(value[word])
		}
	}
	return b.EndVector(len(values))
}

func finishMessage(b *flatbuffers.Builder, t ipc.MessageType, header flatbuffers.UOffsetT, bodyBytes int64) []byte {
	b.StartObject(4)
	b.PrependInt64Slot(3, bodyBytes, 0)
	b.PrependUOffsetTSlot(2, header, 0)
	b.PrependInt16Slot(0, int16(ipc.MetadataV5), 0)
	b.PrependByteSlot(1, byte(t), 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}
