package ipcbatch

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/encoding/codec"
)

// Body returns a range of a message's body, which the caller releases.
type Body func(span ipcmeta.Span) (*memory.Buffer, error)

// InMemory is the Body that shares a buffer's memory.
func InMemory(body *memory.Buffer) Body {
	return func(span ipcmeta.Span) (*memory.Buffer, error) {
		if span.Offset+span.Size > int64(body.Len()) {
			return nil, ipcmeta.ErrDamaged
		}
		return memory.SliceBuffer(body, int(span.Offset), int(span.Size)), nil
	}
}

// Decoder takes the messages that follow a schema, in order. Its dictionaries
// are left to the garbage collector.
type Decoder struct {
	schema       ipcmeta.Schema
	allocator    memory.Allocator
	decompressor *codec.Decompressor
	types        []*arrow.DictionaryType
	// dictionaries is replaced, never changed, so that a Batch may keep it.
	dictionaries map[int64]arrow.ArrayData
	// pending has the dictionaries read since, each with its deltas.
	pending map[int64][]arrow.ArrayData
}

// NewDecoder refuses a big-endian schema.
func NewDecoder(schema ipcmeta.Schema, allocator memory.Allocator) (*Decoder, error) {
	if schema.BigEndian {
		return nil, core.Unsupported("rugo does not read big-endian Arrow data")
	}
	d := &Decoder{schema: schema, allocator: allocator, decompressor: &codec.Decompressor{}, pending: map[int64][]arrow.ArrayData{}}
	for _, field := range schema.Fields() {
		d.types = dictionariesIn(d.types, field.Type)
	}
	if len(d.types) != len(schema.DictionaryIDs) {
		return nil, ipcmeta.ErrDamaged
	}
	return d, nil
}

// AddDictionary takes a dictionary batch, and keeps its body.
func (d *Decoder) AddDictionary(message ipcmeta.Message, body []byte) error {
	id := message.DictionaryID
	index := slices.Index(d.schema.DictionaryIDs, id)
	if index < 0 {
		return fmt.Errorf("no column has dictionary %d", id)
	}
	t, start := d.types[index].ValueType, position{dictionary: index + 1}
	end := start
	if end.pass(t, &message); !end.isEndOf(&message) {
		return errMismatch
	}
	if end.dictionary > start.dictionary {
		if err := d.settle(); err != nil {
			return err
		}
	}
	batch := &Batch{decoder: d, allocator: memory.NewGoAllocator(), message: message, dictionaries: d.dictionaries}
	values, err := batch.load(t, &start, InMemory(memory.NewBufferBytes(body)))
	switch {
	case err != nil:
		return fmt.Errorf("dictionary %d: %w", id, err)
	case !message.IsDelta:
		d.pending[id] = nil
	case d.pending[id] == nil && d.dictionaries[id] != nil:
		d.pending[id] = []arrow.ArrayData{d.dictionaries[id]}
	}
	d.pending[id] = append(d.pending[id], values)
	return nil
}

func (d *Decoder) settle() error {
	if len(d.pending) == 0 {
		return nil
	}
	settled := map[int64]arrow.ArrayData{}
	maps.Copy(settled, d.dictionaries)
	for id, pieces := range d.pending {
		if settled[id] = pieces[0]; len(pieces) > 1 {
			joined, err := arrays.ConcatData(memory.NewGoAllocator(), pieces)
			if err != nil {
				return err
			}
			settled[id] = joined
		}
	}
	d.dictionaries = settled
	clear(d.pending)
	return nil
}

// Batch is a record batch whose columns may be loaded at any time, concurrently.
type Batch struct {
	decoder      *Decoder
	allocator    memory.Allocator
	message      ipcmeta.Message
	dictionaries map[int64]arrow.ArrayData
	starts       []position
}

// Batch takes a record batch's metadata.
func (d *Decoder) Batch(message ipcmeta.Message) (*Batch, error) {
	if err := d.settle(); err != nil {
		return nil, err
	}
	batch := &Batch{decoder: d, allocator: d.allocator, message: message, dictionaries: d.dictionaries}
	batch.starts = make([]position, d.schema.NumFields()+1)
	var at position
	for i := range d.schema.NumFields() {
		if at.node >= len(message.Nodes) || message.Nodes[at.node].Rows != message.Rows {
			return nil, errMismatch
		}
		at.pass(d.schema.Field(i).Type, &message)
		batch.starts[i+1] = at
	}
	if message.Type != ipc.MessageRecordBatch || !at.isEndOf(&message) {
		return nil, errMismatch
	}
	return batch, nil
}

// Decode takes any message, and returns nil for a dictionary batch. The caller
// releases the batch, which shares the body's memory.
func (d *Decoder) Decode(metadata []byte, body *memory.Buffer) (arrow.RecordBatch, error) {
	message, err := ipcmeta.ParseMessage(metadata)
	if err != nil {
		return nil, err
	}
	if message.Type == ipc.MessageDictionaryBatch {
		return nil, d.AddDictionary(message, slices.Clone(body.Bytes()))
	}
	batch, err := d.Batch(message)
	if err != nil {
		return nil, err
	}
	columns := make([]arrow.Array, d.schema.NumFields())
	for i := range columns {
		if columns[i], err = batch.Column(i, InMemory(body)); err != nil {
			column.ReleaseAll(columns)
			return nil, err
		}
	}
	return column.NewBatch(d.schema.Schema, columns, int(message.Rows)), nil
}

// Describe returns what the metadata says of a column.
func (b *Batch) Describe(index int) (storedBytes, nulls int64) {
	for _, span := range b.message.Buffers[b.starts[index].buffer:b.starts[index+1].buffer] {
		storedBytes += span.Size
	}
	return storedBytes, b.message.Nodes[b.starts[index].node].Nulls
}

// Column loads and validates a column, which the caller releases.
func (b *Batch) Column(index int, body Body) (arrow.Array, error) {
	field, at := b.decoder.schema.Field(index), b.starts[index]
	data, err := b.load(field.Type, &at, body)
	if err != nil {
		return nil, &core.DataError{Column: field.Name, Err: err}
	}
	return column.NewArray(data), nil
}

func (b *Batch) load(t arrow.DataType, at *position, body Body) (arrow.ArrayData, error) {
	start := *at
	at.passOwn(t, &b.message)
	node := b.message.Nodes[start.node]
	buffers, err := b.loadBuffers(t, node, b.message.Buffers[start.buffer:at.buffer], body)
	defer memory.ReleaseBuffers(buffers)
	if err != nil {
		return nil, err
	}
	fields := arrays.ChildFields(t)
	children := make([]arrow.ArrayData, len(fields))
	defer column.ReleaseAll(children)
	for i, field := range fields {
		if children[i], err = b.load(field.Type, at, body); err != nil {
			return nil, err
		}
	}
	if column.StorageType(t).ID() == arrow.NULL {
		node.Nulls = node.Rows
	}
	data := array.NewData(t, int(node.Rows), buffers, children, int(node.Nulls), 0)
	if dictionary, ok := column.StorageType(t).(*arrow.DictionaryType); ok {
		values := b.dictionaries[b.decoder.schema.DictionaryIDs[start.dictionary]]
		// A dictionary may be missing, as long as no index needs it.
		if values == nil {
			values = arrays.Empty(dictionary.ValueType)
		}
		data.SetDictionary(values)
	}
	if err := validate(data); err != nil {
		data.Release()
		return nil, err
	}
	return data, nil
}

func (b *Batch) loadBuffers(t arrow.DataType, node ipcmeta.Node, spans []ipcmeta.Span, body Body) ([]*memory.Buffer, error) {
	var buffers []*memory.Buffer
	switch {
	case !hasBitmap(t, b.message.Version):
		buffers = append(buffers, nil)
	case node.Nulls == 0:
		buffers, spans = append(buffers, nil), spans[1:]
	}
	for _, span := range spans {
		buffer, err := b.loadBuffer(span, body)
		if err != nil {
			return buffers, err
		}
		buffers = append(buffers, buffer)
	}
	return buffers, nil
}

func (b *Batch) loadBuffer(span ipcmeta.Span, body Body) (*memory.Buffer, error) {
	if span.Size == 0 {
		return memory.NewBufferBytes(nil), nil
	}
	stored, err := body(span)
	if err != nil || b.message.Compression == 0 && span.Offset%8 == 0 {
		return stored, err
	}
	defer stored.Release()
	if b.message.Compression == 0 {
		return arrays.Copy(b.allocator, stored.Bytes()), nil // to align it
	}
	return decompress(b.allocator, b.decoder.decompressor, b.message.Compression, stored.Bytes())
}
