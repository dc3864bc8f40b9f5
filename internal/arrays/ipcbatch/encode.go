package ipcbatch

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/encoding/codec"
)

// Message is an encoded message without its framing. The body's length is a
// multiple of eight.
type Message struct {
	Type     ipc.MessageType
	Metadata []byte
	Body     *memory.Buffer
}

// Release frees the body.
func (m Message) Release() { m.Body.Release() }

// Settings choose how batches are encoded.
type Settings struct {
	Compression ipcmeta.Compression
	// ForFile merges the dictionaries of each field into one, which
	// [Encoder.Finish] returns. A stream replaces a dictionary that changes.
	ForFile bool
	// InTransit says that the bytes are not kept, so that what lies under nulls
	// need not be cleared.
	InTransit bool
}

// Encoder turns the batches of one schema into messages.
type Encoder struct {
	schema       *arrow.Schema
	metadata     []byte
	allocator    memory.Allocator
	settings     Settings
	zstd         *codec.Compressor
	dictionaries []dictionary
}

// NewEncoder refuses a schema that a [Decoder] would refuse.
func NewEncoder(schema *arrow.Schema, allocator memory.Allocator, settings Settings) (_ *Encoder, err error) {
	defer pipeline.Recover(&err)
	var types []*arrow.DictionaryType
	for _, field := range schema.Fields() {
		if err := ipcmeta.CheckType(field.Type); err != nil {
			return nil, &core.DataError{Column: field.Name, Err: err}
		}
		types = dictionariesIn(types, field.Type)
	}
	payload := ipc.GetSchemaPayload(schema, memory.NewGoAllocator())
	defer payload.Release()
	e := &Encoder{schema: schema, allocator: allocator, settings: settings}
	e.metadata = bytes.Clone(payload.Meta().Bytes())
	written, err := ipcmeta.ParseSchema(e.metadata)
	if err != nil {
		return nil, err
	}
	for i, id := range written.DictionaryIDs {
		e.dictionaries = append(e.dictionaries, dictionary{id: id, dataType: types[i]})
	}
	if e.settings.Compression == ipcmeta.Zstd {
		e.zstd, err = codec.NewCompressor(codec.Settings{Codec: codec.Zstd, Checksum: true})
	}
	return e, err
}

// Schema returns the first message of a stream.
func (e *Encoder) Schema() Message {
	return Message{ipc.MessageSchema, e.metadata, memory.NewBufferBytes(nil)}
}

// HasState reports whether calls of Encode must come one at a time, in order.
func (e *Encoder) HasState() bool { return len(e.dictionaries) > 0 }

// Encode returns the batch's message, after those of any dictionaries that it
// needs. The caller releases them.
func (e *Encoder) Encode(batch arrow.RecordBatch) ([]Message, error) {
	if int(batch.NumCols()) != e.schema.NumFields() {
		return nil, fmt.Errorf("a batch has %d columns, but the schema has %d", batch.NumCols(), e.schema.NumFields())
	}
	draft := e.newDraft(ipc.MessageRecordBatch, int(batch.NumRows()), 0)
	defer draft.release()
	if e.settings.Compression == 0 {
		size := column.BatchSize(batch)
		draft.body.Reserve(int(size + size/16 + 32*batch.NumCols()))
	}
	for i, values := range batch.Columns() {
		field := e.schema.Field(i)
		if err := draft.addColumn(values.Data(), field.Type); err != nil {
			return nil, &core.DataError{Column: field.Name, Err: err}
		}
	}
	return draft.finish(), nil
}

// draft is a message being encoded.
type draft struct {
	*Encoder
	message ipcmeta.Message
	body    column.Vec[byte]
	before  []Message
	// nextDictionary is the index of the next dictionary field to come.
	nextDictionary int
}

func (e *Encoder) newDraft(t ipc.MessageType, rows, nextDictionary int) *draft {
	message := ipcmeta.Message{Type: t, Rows: int64(rows), Compression: e.settings.Compression}
	return &draft{Encoder: e, message: message, body: column.NewVec[byte](e.allocator), nextDictionary: nextDictionary}
}

func (d *draft) finish() []Message {
	d.message.BodyBytes = int64(len(d.body.Values))
	messages := d.before
	d.before = nil
	return append(messages, Message{d.message.Type, d.message.Encode(), d.body.Finish()})
}

func (d *draft) release() {
	d.body.Release()
	column.ReleaseAll(d.before)
}

func (d *draft) addColumn(data arrow.ArrayData, t arrow.DataType) error {
	if !arrow.TypeEqual(column.StorageType(data.DataType()), column.StorageType(t)) {
		return fmt.Errorf("its values are %s, but the schema says %s", data.DataType(), t)
	}
	if d.settings.InTransit && isWholeAndFlat(data) {
		return d.addArray(data)
	}
	// A message cannot say that an array is a slice.
	compact, err := arrays.ConcatData(d.allocator, []arrow.ArrayData{data})
	if err != nil {
		return err
	}
	defer compact.Release()
	return d.addArray(compact)
}

// isWholeAndFlat reports whether an array is its buffers, with little to spare.
func isWholeAndFlat(data arrow.ArrayData) bool {
	id := data.DataType().ID()
	flat := arrow.IsPrimitive(id) || arrow.IsBaseBinary(id) || arrow.IsDecimal(id)
	if !flat || data.Offset() != 0 || data.Len() == 0 || data.NullN() < 0 {
		return false
	}
	spare := -column.Size(data, 0, data.Len())
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			spare += int64(buffer.Len())
		}
	}
	return spare <= int64(data.Len())
}

func (d *draft) addArray(data arrow.ArrayData) error {
	t := data.DataType()
	if column.StorageType(t).ID() == arrow.DICTIONARY {
		indexes, err := d.indexesOf(data)
		if err != nil {
			return err
		}
		defer indexes.Release()
		data = indexes
	}
	d.message.Nodes = append(d.message.Nodes, ipcmeta.Node{Rows: int64(data.Len()), Nulls: int64(data.NullN())})
	buffers := data.Buffers()
	if isView(t) {
		d.message.Variadic = append(d.message.Variadic, int64(len(buffers)-2))
	}
	if !hasBitmap(t, ipc.MetadataV5) {
		buffers = buffers[1:]
	}
	for _, buffer := range buffers {
		if err := d.addBuffer(buffer); err != nil {
			return err
		}
	}
	for _, child := range data.Children() {
		if err := d.addArray(child); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) addBuffer(buffer *memory.Buffer) error {
	start := len(d.body.Values)
	switch {
	case buffer == nil:
	case d.settings.Compression == 0:
		d.body.Append(buffer.Bytes()...)
	default:
		if err := d.appendCompressed(&d.body, buffer.Bytes()); err != nil {
			return err
		}
	}
	end := len(d.body.Values)
	d.message.Buffers = append(d.message.Buffers, ipcmeta.Span{Offset: int64(start), Size: int64(end - start)})
	clear(d.body.Extend(-end & 7))
	return nil
}
