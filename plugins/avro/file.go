package avro

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/twmb/avro"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/plugins/sdk"
)

const syncBytes = 16

// file is a container: a header, then blocks that each end in its sync marker.
type file struct {
	core.NoMetadata
	src  core.Source
	size int64
	env  core.Env

	sync       string
	firstBlock int64
	codec      codec
	columns    []*shape
	// plan raises the stored columns to those that the file was written from.
	plan sdk.Lowering
	// rebase is set if Spark has counted early dates by the Julian one.
	rebase func(arrow.ArrayData) error
}

// Open implements [core.Format].
func (format Format) Open(_ context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	options, err := format.Describe().ReadOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	f := &file{src: src, env: config.Env.WithDefaults()}
	entries, err := f.readHeader()
	if err == nil {
		err = f.readSchema(entries)
	}
	if err == nil {
		f.codec, err = newCodec(entries["avro.codec"], f.env.Pool.Threads())
	}
	if err != nil {
		return nil, core.InFile(src.Name(), err)
	}
	f.rebase = sdk.SparkCalendar(entries, options)
	return f, nil
}

func (f *file) readHeader() (_ map[string]string, err error) {
	if f.size, err = f.src.Size(); err != nil {
		return nil, err
	}
	for size := int64(16 << 10); ; size *= 4 {
		c := cursor{data: make([]byte, min(size, f.size))}
		if err := core.ReadFull(f.src, c.data, 0); err != nil {
			return nil, err
		}
		if string(c.take(int64(len(magic)))) != magic {
			return nil, errors.New("not an Avro container file")
		}
		entries := map[string]string{}
		for count := c.items(); count > 0; count = c.items() {
			for ; count > 0 && c.err == nil; count-- {
				key := string(c.bytes())
				entries[key] = string(c.bytes())
			}
		}
		f.sync = string(c.take(syncBytes))
		if f.firstBlock = int64(c.at); c.err == nil {
			return entries, nil
		}
		if size >= min(f.size, 256<<20) {
			return nil, fmt.Errorf("the header is damaged or cut short: %w", io.ErrUnexpectedEOF)
		}
	}
}

func (f *file) readSchema(entries map[string]string) error {
	if f.restore(entries) {
		return nil
	}
	schema, err := avro.Parse(withoutHints(entries["avro.schema"]), avro.WithLaxNames(nil))
	if err != nil {
		return fmt.Errorf("the schema is not valid: %w", err)
	}
	if f.columns, err = columnsFromAvro(schema.Root()); err != nil {
		return err
	}
	f.plan, err = sdk.Lower(arrow.NewSchema(fieldsOf(f.columns), nil), nil)
	return err
}

// restore takes names and types from the original schema, if that is still what
// the Avro schema was made from: other tools copy metadata that they do not know.
func (f *file) restore(entries map[string]string) bool {
	encoded, err := base64.StdEncoding.DecodeString(entries[originalKey])
	if err != nil {
		return false
	}
	if f.plan, err = sdk.Restore(encoded, heldTypes()); err != nil {
		return false
	}
	f.columns, err = columnsFromArrow(f.plan.Stored())
	return err == nil && new(schemaWriter).write(f.columns) == entries["avro.schema"]
}

func (f *file) Schema(context.Context) (*arrow.Schema, error) { return f.plan.Original(), nil }

// NumRows adds up the counts that head the blocks.
func (f *file) NumRows(ctx context.Context) (rows int64, err error) {
	for at := f.firstBlock; at < f.size; {
		next, err := f.blockAt(at)
		if err != nil {
			return 0, core.InFile(f.src.Name(), err)
		}
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		rows, at = rows+next.rows, next.end()
	}
	return rows, nil
}

func (f *file) Close() error { return f.codec.Close() }

// block says where the stored bytes of some rows lie.
type block struct{ rows, at, size int64 }

func (b block) end() int64 { return b.at + b.size + syncBytes }

// blockAt reads the head of a block, and checks the sync marker that ends it.
func (f *file) blockAt(at int64) (block, error) {
	var buffer [20]byte
	c := cursor{data: buffer[:min(int64(len(buffer)), f.size-at)]}
	if err := core.ReadFull(f.src, c.data, at); err != nil {
		return block{}, err
	}
	rows, size := c.long(), c.long()
	b := block{rows: rows, at: at + int64(c.at), size: size}
	switch {
	case c.err != nil || size > f.size-b.at-syncBytes:
		return b, fmt.Errorf("the block at byte %d is cut short: %w", at, io.ErrUnexpectedEOF)
	case rows < 0 || size < 0:
		return b, fmt.Errorf("the block at byte %d is damaged", at)
	case max(rows, size) > maxBlockBytes:
		return b, errTooLarge
	}
	if err := core.ReadFull(f.src, buffer[:syncBytes], b.at+size); err != nil {
		return b, err
	}
	if string(buffer[:syncBytes]) != f.sync {
		return b, fmt.Errorf("the block at byte %d does not end in the file's sync marker", at)
	}
	return b, nil
}
