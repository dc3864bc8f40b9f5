package arrow

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
	"github.com/rugo/rugo/internal/arrays/writing"
)

type writer struct {
	sink    io.Writer
	stream  bool
	encoder *ipcbatch.Encoder
	written int64
	footer  ipcmeta.Footer
	// err is the sink's first, after which nothing is written.
	err error
}

// Create implements [core.Format].
func (f Format) Create(_ context.Context, sink io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	options, err := f.Describe().WriteOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	env := config.Env.WithDefaults()
	compression := ipcmeta.Compression(slices.Index(compressionNames[:], options.String("compression")))
	encoder, err := ipcbatch.NewEncoder(schema, env.Allocator, ipcbatch.Settings{Compression: compression, ForFile: !f.Stream})
	if err != nil {
		return nil, err
	}
	w := &writer{sink: sink, stream: f.Stream, encoder: encoder}
	if !f.Stream {
		w.put([]byte(fileMagic + "\x00\x00"))
	}
	if err := w.putMessages([]ipcbatch.Message{encoder.Schema()}); err != nil {
		return nil, err
	}
	return writing.NewWriter(env.Pool, schema, writing.Encoding[[]ipcbatch.Message]{
		Encode: w.encode, End: w.end, Discard: column.ReleaseAll[ipcbatch.Message], Release: encoder.Release,
		Emit: func(_ context.Context, messages []ipcbatch.Message) error { return w.putMessages(messages) },
		// Dictionaries tie each batch to the one before.
		InTurn: encoder.HasState(),
	}), nil
}

func (w *writer) encode(piece writing.Piece) ([]ipcbatch.Message, error) {
	rows := piece.Rows()
	defer rows.Release()
	return w.encoder.Encode(rows)
}

func (w *writer) end() error {
	dictionaries, err := w.encoder.Finish()
	if err := cmp.Or(err, w.putMessages(dictionaries)); err != nil {
		return err
	}
	end := []byte(marker + "\x00\x00\x00\x00")
	if !w.stream {
		footer := w.footer.Encode()
		end = append(end, footer...)
		end = binary.LittleEndian.AppendUint32(end, uint32(len(footer)))
		end = append(end, fileMagic...)
	}
	w.put(end)
	return w.err
}

// putMessages frames, writes and releases the messages.
func (w *writer) putMessages(messages []ipcbatch.Message) error {
	defer column.ReleaseAll(messages)
	for _, message := range messages {
		padding := make([]byte, -len(message.Metadata)&7)
		length := binary.LittleEndian.AppendUint32([]byte(marker), uint32(len(message.Metadata)+len(padding)))
		framed := slices.Concat(length, message.Metadata, padding)
		block := ipcmeta.Block{Offset: w.written, MetadataBytes: int64(len(framed)), BodyBytes: int64(message.Body.Len())}
		switch {
		case w.stream:
		case message.Type == ipc.MessageSchema:
			w.footer.Schema = message.Metadata
		case message.Type == ipc.MessageDictionaryBatch:
			w.footer.Dictionaries = append(w.footer.Dictionaries, block)
		default:
			w.footer.Batches = append(w.footer.Batches, block)
		}
		w.put(framed)
		w.put(message.Body.Bytes())
	}
	return w.err
}

func (w *writer) put(bytes []byte) {
	if w.err == nil && len(bytes) > 0 {
		_, w.err = w.sink.Write(bytes)
		w.written += int64(len(bytes))
	}
}
