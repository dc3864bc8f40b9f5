package arrow

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/arrays/stream"
)

type file struct {
	core.NoMetadata
	src    core.Source
	env    core.Env
	schema ipcmeta.Schema
	// A file has a footer. A stream has only the place of its second message.
	footer *ipcmeta.Footer
	start  int64
	// mayLackEnd lets a stream end between any two messages.
	mayLackEnd bool
}

// Open implements [core.Format].
func (f Format) Open(_ context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	options, err := f.Describe().ReadOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	opened := &file{src: src, env: config.Env.WithDefaults(), mayLackEnd: options.Bool("no-end-mark")}
	if err := opened.open(); err != nil {
		return nil, core.InFile(src.Name(), err)
	}
	return opened, nil
}

func (f *file) open() error {
	head, err := f.read(0, int64(len(fileMagic)))
	if err != nil {
		return err
	}
	var schema []byte
	switch {
	case string(head) == fileMagic:
		if err := f.readFooter(); err != nil {
			return err
		}
		schema = f.footer.Schema
	case string(head[:4]) == "FEA1":
		return core.Unsupported("rugo reads Feather 2, and this is Feather 1")
	default:
		if schema, f.start, err = f.readFrame(0); err != nil && string(head[:4]) != marker {
			return errors.New("not an Arrow file or stream")
		} else if err != nil {
			return err
		}
	}
	f.schema, err = ipcmeta.ParseSchema(schema)
	return err
}

func (f *file) readFooter() error {
	const tailBytes = int64(4 + len(fileMagic))
	size, err := f.src.Size()
	if err != nil {
		return err
	}
	tail, err := f.read(max(0, size-tailBytes), tailBytes)
	if err != nil {
		return err
	}
	if string(tail[4:]) != fileMagic {
		return errors.New("the Arrow file has no footer, so it was cut short or never finished")
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	encoded, err := f.read(size-tailBytes-length, length)
	if err != nil {
		return err
	}
	footer, err := ipcmeta.ParseFooter(encoded)
	f.footer = &footer
	if err != nil {
		return err
	}
	// Blocks that overlap would repeat rows.
	blocks := slices.Concat(footer.Dictionaries, footer.Batches)
	slices.SortFunc(blocks, func(a, b ipcmeta.Block) int { return cmp.Compare(a.Offset, b.Offset) })
	var end int64
	for _, block := range blocks {
		if block.Offset < end || block.Offset > size || block.BodyBytes < 0 || block.BodyBytes > size {
			return ipcmeta.ErrDamaged
		}
		end = block.Offset + block.MetadataBytes + block.BodyBytes
	}
	return nil
}

// reach checks that the source goes on to a place, before anything is allocated
// on the strength of it. Unlike asking for the size, it does not wait for all of a pipe.
func (f *file) reach(end int64) error {
	if size := f.src.KnownSize(); end <= max(size, 0) {
		return nil
	}
	return core.ReadFull(f.src, make([]byte, 1), end-1)
}

func (f *file) read(offset, size int64) ([]byte, error) {
	if offset < 0 {
		return nil, ipcmeta.ErrDamaged
	}
	if err := f.reach(offset + size); err != nil {
		return nil, err
	}
	bytes := make([]byte, size)
	return bytes, core.ReadFull(f.src, bytes, offset)
}

// readFrame returns a message's metadata, which is empty at the end of a stream,
// and the place after it. Before Arrow 0.15 there was no marker.
func (f *file) readFrame(offset int64) (metadata []byte, end int64, err error) {
	word, err := f.read(offset, 4)
	if err == nil && string(word) == marker {
		offset += 4
		word, err = f.read(offset, 4)
	}
	if err != nil {
		return nil, 0, err
	}
	length := int64(binary.LittleEndian.Uint32(word))
	metadata, err = f.read(offset+4, length)
	return metadata, offset + 4 + length, err
}

// message is one whose body is known to be there.
type message struct {
	ipcmeta.Message
	bodyOffset int64
}

// readMessage returns io.EOF at the mark that ends a stream.
func (f *file) readMessage(offset int64) (message, error) {
	metadata, end, err := f.readFrame(offset)
	if err != nil {
		return message{}, err
	}
	if len(metadata) == 0 {
		if f.reach(end+1) == nil {
			return message{}, errors.New("there is more after the end of the Arrow stream")
		}
		return message{}, io.EOF
	}
	parsed, err := ipcmeta.ParseMessage(metadata)
	if err != nil {
		return message{}, err
	}
	return message{parsed, end}, f.reach(end + parsed.BodyBytes)
}

// streamMessages returns a function that gives each message in turn, then io.EOF.
func (f *file) streamMessages() func() (message, error) {
	offset := f.start
	return func() (message, error) {
		next, err := f.readMessage(offset)
		if errors.Is(err, io.ErrUnexpectedEOF) && errors.Is(f.reach(offset+1), io.ErrUnexpectedEOF) {
			return message{}, f.endWithoutMark()
		}
		offset = next.bodyOffset + next.BodyBytes
		return next, err
	}
}

func (f *file) endWithoutMark() error {
	if f.mayLackEnd {
		return io.EOF
	}
	return core.Advise("the stream has no end mark, so it may be cut short; %s reads it as it is", core.Flag("no-end-mark"))
}

// blockMessages is streamMessages for a file's dictionaries and then its batches.
func (f *file) blockMessages(dictionaries, batches []ipcmeta.Block) func() (message, error) {
	return func() (message, error) {
		blocks, wanted := &dictionaries, ipc.MessageDictionaryBatch
		if len(dictionaries) == 0 {
			blocks, wanted = &batches, ipc.MessageRecordBatch
		}
		if len(*blocks) == 0 {
			return message{}, io.EOF
		}
		block := (*blocks)[0]
		*blocks = (*blocks)[1:]
		next, err := f.readMessage(block.Offset)
		if stream.IsEnd(err) || err == nil && (next.Type != wanted || next.bodyOffset != block.Offset+block.MetadataBytes) {
			err = ipcmeta.ErrDamaged
		}
		return next, err
	}
}

// eachBatch visits the metadata of every record batch.
func (f *file) eachBatch(ctx context.Context, visit func(ipcmeta.Message) error) error {
	next := f.streamMessages()
	if f.footer != nil {
		next = f.blockMessages(nil, f.footer.Batches)
	}
	for ctx.Err() == nil {
		one, err := next()
		if stream.IsEnd(err) {
			return nil
		}
		if err == nil && one.Type != ipc.MessageDictionaryBatch {
			err = visit(one.Message)
		}
		if err != nil {
			return core.InFile(f.src.Name(), err)
		}
	}
	return ctx.Err()
}

func (f *file) Close() error { return nil }

func (f *file) Schema(context.Context) (*arrow.Schema, error) { return f.schema.Schema, nil }

func (f *file) NumRows(ctx context.Context) (int64, error) {
	var rows int64
	err := f.eachBatch(ctx, func(batch ipcmeta.Message) error {
		rows += batch.Rows
		return nil
	})
	return rows, err
}

// RowGroups are a file's record batches. A stream's cannot be read on their own.
func (f *file) RowGroups(ctx context.Context, columns []string) ([]core.RowGroup, error) {
	if f.footer == nil {
		return nil, errors.ErrUnsupported
	}
	_, indexes, err := core.Project(f.schema.Schema, columns)
	if err != nil {
		return nil, err
	}
	decoder, err := ipcbatch.NewDecoder(f.schema, f.env.Allocator)
	if err != nil {
		return nil, core.InFile(f.src.Name(), err)
	}
	var groups []core.RowGroup
	err = f.eachBatch(ctx, func(metadata ipcmeta.Message) error {
		batch, err := decoder.Batch(metadata)
		if err != nil {
			return err
		}
		group := core.RowGroup{NumRows: metadata.Rows}
		for _, index := range indexes {
			group.Chunks = append(group.Chunks, f.describe(batch, metadata, index))
		}
		groups = append(groups, group)
		return nil
	})
	return groups, err
}

func (f *file) describe(batch *ipcbatch.Batch, metadata ipcmeta.Message, index int) core.Chunk {
	field := f.schema.Field(index)
	chunk := core.Chunk{
		Column: field.Name, Type: field.Type, PhysicalType: field.Type.Name(), Codec: compressionNames[metadata.Compression],
		RawBytes: core.Unknown, DistinctCount: core.Unknown,
	}
	if chunk.StoredBytes, chunk.NullCount = batch.Describe(index); metadata.Compression == 0 {
		chunk.RawBytes = chunk.StoredBytes
	}
	switch column.StorageType(field.Type).ID() {
	case arrow.NULL:
		chunk.NullCount = metadata.Rows
	case arrow.DICTIONARY, arrow.RUN_END_ENCODED, arrow.SPARSE_UNION, arrow.DENSE_UNION:
		chunk.NullCount = core.Unknown // more nulls may lie among the values
	}
	return chunk
}
