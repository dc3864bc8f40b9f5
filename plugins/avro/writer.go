package avro

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/avro"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk"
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
	plan, err := sdk.Lower(schema, heldTypes())
	if err != nil {
		return nil, err
	}
	w := &blockWriter{sink: sink}
	if w.columns, err = columnsFromArrow(plan.Stored()); err != nil {
		return nil, err
	}
	if w.codec, err = newCodec(options.String("compression"), env.Pool.Threads()); err != nil {
		return nil, err
	}
	if err := w.makeHeader(plan, env); err != nil {
		return nil, err
	}
	return sdk.NewWriter(env, plan, w), nil
}

// blockWriter makes blocks of each batch, so that they compress in parallel.
type blockWriter struct {
	sink    io.Writer
	columns []*shape
	codec   codec
	sync    []byte
	// header waits for the first block or the end: alone, it is a whole file.
	header []byte
}

func (w *blockWriter) makeHeader(plan sdk.Lowering, env core.Env) error {
	var names schemaWriter
	text := names.write(w.columns)
	if _, err := avro.Parse(text); err != nil {
		return core.Unsupported("Avro cannot hold this schema: %v", err)
	}
	encoded, err := plan.Record()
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
	w.sync = digest[:syncBytes]
	entries := [][2]string{{"avro.schema", text}, {"avro.codec", w.codec.Name()}, {originalKey, base64.StdEncoding.EncodeToString(encoded)}}
	w.header = binary.AppendVarint([]byte(magic), int64(len(entries)))
	for _, entry := range entries {
		w.header = appendBytes(appendBytes(w.header, []byte(entry[0])), []byte(entry[1]))
	}
	w.header = append(append(w.header, 0), w.sync...)
	return nil
}

// Encode returns whole blocks.
func (w *blockWriter) Encode(batch arrow.RecordBatch, _ int64) ([]byte, error) {
	faults := make([]fault, len(w.columns))
	columns := make([]appender, len(w.columns))
	for i, s := range w.columns {
		columns[i] = faults[i].appenderOf(s, batch.Column(i).Data())
	}
	var blocks, records []byte
	for row, first, rows := 0, 0, int(batch.NumRows()); row < rows; row++ {
		for _, column := range columns {
			records = column(records, row)
		}
		if len(records) > maxBlockBytes {
			return nil, errTooLarge
		}
		if len(records) < blockBytes && row < rows-1 {
			continue
		}
		stored, err := w.codec.Compress(records)
		if err != nil {
			return nil, err
		}
		blocks = append(appendBytes(binary.AppendVarint(blocks, int64(row+1-first)), stored), w.sync...)
		records, first = records[:0], row+1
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
