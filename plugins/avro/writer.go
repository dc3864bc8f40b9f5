package avro

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/lower"
	"github.com/rugo/rugo/plugins/internal/pieces"
)

// blockBytes is enough to compress well, and little enough to stay in cache.
const blockBytes = 256 << 10

// Create implements [core.Format].
func (format Format) Create(_ context.Context, sink io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	options, err := format.Describe().WriteOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	env := config.Env.WithDefaults()
	plan, err := lower.NewPlan(schema, heldTypes())
	if err != nil {
		return nil, err
	}
	w := &blockWriter{sink: sink}
	if w.columns, err = columnsFromArrow(plan.Schema()); err != nil {
		return nil, err
	}
	if w.codec, err = newCodec(options.String("compression"), env.Pool.Threads()); err != nil {
		return nil, err
	}
	if err := w.makeHeader(schema, env); err != nil {
		return nil, err
	}
	return pieces.NewWriter(env, plan, w), nil
}

type blockWriter struct {
	sink    io.Writer
	columns []*shape
	codec   codec
	sync    [syncBytes]byte
	// header waits for the first block or the end: alone, it is a whole file.
	header  []byte
	scratch sync.Pool
}

func (w *blockWriter) makeHeader(original *arrow.Schema, env core.Env) error {
	var names schemaWriter
	text := names.write(w.columns)
	schema, err := avro.Parse(text)
	if err != nil {
		return core.Unsupported("Avro cannot hold this schema: %v", err)
	}
	encoded, err := lower.EncodeSchema(original)
	if err != nil {
		return err
	}
	if len(names.renamed) > 0 {
		env.Note(core.Note{Column: names.renamed[0][0], Message: fmt.Sprintf(
			"Avro does not allow this name, so other programs will see %q (names changed: %d); rugo reads back the originals",
			names.renamed[0][1], len(names.renamed))})
	}
	// A marker that is not random makes the same table give the same file.
	digest := sha256.Sum256(encoded)
	w.sync = [syncBytes]byte(digest[:])
	var header bytes.Buffer
	_, err = ocf.NewWriter(&header, schema, ocf.WithSchema(text), ocf.WithCodec(ocf.NopCloser(w.codec)), ocf.WithSyncMarker(w.sync),
		ocf.WithMetadata(map[string][]byte{originalKey: base64.StdEncoding.AppendEncode(nil, encoded)}))
	w.header = header.Bytes()
	return err
}

// Encode returns whole blocks.
func (w *blockWriter) Encode(batch arrow.RecordBatch, _ int64) ([]byte, error) {
	faults := make([]fault, len(w.columns))
	columns := make([]appender, len(w.columns))
	for i, s := range w.columns {
		columns[i] = faults[i].appenderOf(s, batch.Column(i).Data())
	}
	scratch, ok := w.scratch.Get().(*[]byte)
	if !ok {
		scratch = new([]byte)
	}
	defer w.scratch.Put(scratch)

	var blocks []byte
	for row, rows := 0, int(batch.NumRows()); row < rows; {
		first, raw := row, (*scratch)[:0]
		for ; row < rows && len(raw) < blockBytes; row++ {
			for _, column := range columns {
				raw = column(raw, row)
			}
		}
		if *scratch = raw; len(raw) > maxBlockBytes {
			return nil, errTooLarge
		}
		stored, err := w.codec.Compress(raw)
		if err != nil {
			return nil, err
		}
		if blocks == nil {
			blocks = make([]byte, 0, (len(stored)+64)*min(rows/row+1, 8))
		}
		blocks = append(appendBytes(binary.AppendVarint(blocks, int64(row-first)), stored), w.sync[:]...)
	}
	for i, f := range faults {
		if f.err != nil {
			return nil, &core.DataError{Column: w.columns[i].Name, Err: f.err}
		}
	}
	return blocks, nil
}

func (w *blockWriter) Emit(blocks []byte) error {
	if w.header != nil {
		blocks, w.header = append(w.header, blocks...), nil
	}
	_, err := w.sink.Write(blocks)
	return err
}

func (w *blockWriter) End() error {
	if w.header == nil {
		return nil
	}
	return w.Emit(nil)
}
