package arrow

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/ipcbatch"
	"github.com/rugo/rugo/internal/ipcmeta"
)

var errClosed = errors.New("it is already finished or closed")

type writer struct {
	sink    io.Writer
	stream  bool
	encoder *ipcbatch.Encoder
	queue   *pipeline.Queue[[]ipcbatch.Message]
	// lane is nil unless dictionaries tie each batch to the one before.
	lane    *pipeline.Lane
	written int64
	footer  ipcmeta.Footer
	err     error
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
	w := &writer{sink: sink, stream: f.Stream, encoder: encoder, queue: pipeline.NewQueue(env.Pool, 2, column.ReleaseAll[ipcbatch.Message])}
	if encoder.HasState() {
		w.lane = &pipeline.Lane{}
	}
	if !f.Stream {
		w.put([]byte(fileMagic + "\x00\x00"))
	}
	if w.putMessages([]ipcbatch.Message{encoder.Schema()}); w.err != nil {
		return nil, w.err
	}
	return w, nil
}

func (w *writer) Write(ctx context.Context, batch arrow.RecordBatch) error {
	w.fail(ctx.Err())
	rows := rowsPerPiece(batch)
	for from := int64(0); from < batch.NumRows() && w.err == nil; from += rows {
		part := piece(batch, from, rows)
		size := 2 * column.BatchSize(part)
		for w.err == nil && (w.queue.Ready() || !w.queue.HasRoom(size)) {
			w.putNext(ctx)
		}
		w.queue.Push(pipeline.Job[[]ipcbatch.Message]{Bytes: size, Lane: w.lane, Skip: part.Release, Run: func() ([]ipcbatch.Message, error) {
			defer part.Release()
			return w.encoder.Encode(part)
		}})
	}
	return w.err
}

func (w *writer) Flush(ctx context.Context) error {
	w.fail(ctx.Err())
	for w.err == nil && w.queue.Len() > 0 {
		w.putNext(ctx)
	}
	return w.err
}

func (w *writer) Finish(ctx context.Context) error {
	if err := w.Flush(ctx); err != nil {
		return err
	}
	dictionaries, err := w.encoder.Finish()
	w.fail(err)
	w.putMessages(dictionaries)
	end := []byte(marker + "\x00\x00\x00\x00")
	if !w.stream {
		footer := w.footer.Encode()
		end = append(binary.LittleEndian.AppendUint32(append(end, footer...), uint32(len(footer))), fileMagic...)
	}
	w.put(end)
	defer w.fail(errClosed)
	return w.err
}

func (w *writer) Close() error {
	w.fail(errClosed)
	w.queue.Close()
	w.encoder.Release()
	return nil
}

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) putNext(ctx context.Context) {
	messages, err := w.queue.Pop(ctx)
	w.fail(err)
	w.putMessages(messages)
}

// putMessages frames, writes and releases the messages.
func (w *writer) putMessages(messages []ipcbatch.Message) {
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
}

func (w *writer) put(bytes []byte) {
	if w.err == nil && len(bytes) > 0 {
		_, w.err = w.sink.Write(bytes)
		w.written += int64(len(bytes))
	}
}
