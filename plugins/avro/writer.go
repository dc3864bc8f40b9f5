package avro

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"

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
	compressor, err := newCodec(options.String("compression"), env.Pool.Threads())
	if err != nil {
		return nil, err
	}
	if err := w.makeHeader(schema, compressor, env); err != nil {
		return nil, err
	}
	return pieces.NewWriter(env, plan, w), nil
}

// blockWriter gives each batch a container of its own, so that they compress in
// parallel. All share one header and sync marker, and their blocks make one file.
type blockWriter struct {
	sink    io.Writer
	columns []*shape
	schema  *avro.Schema
	options []ocf.WriterOpt
	// header waits for the first block or the end: alone, it is a whole file.
	header []byte
}

func (w *blockWriter) makeHeader(original *arrow.Schema, compressor codec, env core.Env) (err error) {
	var names schemaWriter
	text := names.write(w.columns)
	if w.schema, err = avro.Parse(text); err != nil {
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
	w.options = []ocf.WriterOpt{
		ocf.WithSchema(text), ocf.WithCodec(ocf.NopCloser(compressor)), ocf.WithBlockBytes(blockBytes), ocf.WithSyncMarker([syncBytes]byte(digest[:])),
		ocf.WithMetadata(map[string][]byte{originalKey: base64.StdEncoding.AppendEncode(nil, encoded)}),
	}
	var header bytes.Buffer
	_, err = ocf.NewWriter(&header, w.schema, w.options...)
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
	var blocks bytes.Buffer
	container, err := ocf.NewWriter(&blocks, w.schema, w.options...)
	if err != nil {
		return nil, err
	}
	blocks.Reset()

	var record []byte
	for row := range int(batch.NumRows()) {
		record = record[:0]
		for _, column := range columns {
			record = column(record, row)
		}
		if len(record) > maxBlockBytes-blockBytes {
			return nil, errTooLarge
		}
		if _, err := container.Write(record); err != nil {
			return nil, err
		}
	}
	for i, f := range faults {
		if f.err != nil {
			return nil, &core.DataError{Column: w.columns[i].Name, Err: f.err}
		}
	}
	err = container.Close()
	return blocks.Bytes(), err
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
