package ipcmeta

import (
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// Block says where a message lies in a file. MetadataBytes includes the framing.
type Block struct{ Offset, MetadataBytes, BodyBytes int64 }

// Footer is the index of an IPC file.
type Footer struct {
	// Schema is the FlatBuffer of a schema message.
	Schema                []byte
	Dictionaries, Batches []Block
}

// ParseFooter leaves the blocks to be checked against the file.
func ParseFooter(encoded []byte) (Footer, error) {
	buffer := &flatBuffer{bytes: encoded}
	root := buffer.root()
	footer := Footer{Dictionaries: root.blocks(2), Batches: root.blocks(3)}
	schema := root.child(1)
	if buffer.span(schema.at, 4); schema.at == 0 || buffer.damaged {
		return Footer{}, ErrDamaged
	}
	b := flatbuffers.NewBuilder(len(encoded) + 64)
	footer.Schema = finishMessage(b, ipc.MessageSchema, embed(b, schema), 0)
	return footer, nil
}

func (t table) blocks(slot int64) []Block {
	at, count := t.vector(slot, 24)
	blocks := make([]Block, count)
	for i := range count {
		blocks[i] = Block{t.unsigned(at+24*i, 8), t.unsigned(at+24*i+8, 4), t.unsigned(at+24*i+16, 8)}
	}
	return blocks
}

// Encode returns the footer's FlatBuffer.
func (f Footer) Encode() []byte {
	b := flatbuffers.NewBuilder(len(f.Schema) + 24*len(f.Batches) + 256)
	schema := embed(b, (&flatBuffer{bytes: f.Schema}).root().child(2))
	words := func(block Block) [3]int64 { return [3]int64{block.Offset, block.MetadataBytes, block.BodyBytes} }
	dictionaries, batches := structs(b, f.Dictionaries, 3, words), structs(b, f.Batches, 3, words)
	b.StartObject(4)
	for slot, part := range []flatbuffers.UOffsetT{schema, dictionaries, batches} {
		b.PrependUOffsetTSlot(1+slot, part, 0)
	}
	b.PrependInt16Slot(0, int16(ipc.MetadataV5), 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}

// embed makes a table of one FlatBuffer part of another. Offsets are relative, so
// copying the whole buffer keeps them right.
func embed(b *flatbuffers.Builder, t table) flatbuffers.UOffsetT {
	b.Prep(8, len(t.bytes))
	start := b.CreateByteVector(t.bytes) - flatbuffers.SizeUOffsetT
	return start - flatbuffers.UOffsetT(t.at)
}
