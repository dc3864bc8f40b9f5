package mosaic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/encoding/codec"
)

// maxPieceBytes is the most that Paimon lets one compressed piece declare.
const maxPieceBytes = 512 << 20

// File is an open Mosaic file. Beyond [core.File], it shows how its columns are
// stored, which for a lowered table is not how they are read.
type File struct {
	core.NoMetadata
	src  core.Source
	env  core.Env
	zstd codec.Decompressor

	footer footer
	schema *schema
	groups []rowGroup
	// sealed says that rugo wrote the file, and its index has been verified.
	sealed bool

	// stored is the schema of the stored columns, in the user's order.
	stored *arrow.Schema
	// plan is nil unless rows are raised to another schema than the stored one.
	plan *lower.Plan
}

// Open reads the footer, the schema and the index.
func Open(src core.Source, config core.OpenConfig) (*File, error) {
	options, err := readOptions().Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	f := &File{src: src, env: config.Env.WithDefaults()}
	err = pipeline.Safely(func() error {
		if err := f.readMetadata(); err != nil || f.schema.original == nil || options.Bool("stored") {
			return err
		}
		return f.planRaising()
	})
	if err != nil {
		return nil, f.inFile(err)
	}
	return f, nil
}

// Close implements [core.File].
func (f *File) Close() error { return nil }

func (f *File) inFile(err error) error { return core.InFile(f.src.Name(), err) }

func (f *File) readMetadata() error {
	size, err := f.src.Size()
	if err != nil {
		return err
	}
	if size < footerSize {
		return errors.New("file too small to be a Mosaic file")
	}
	var last [footerSize]byte
	if err := core.ReadFull(f.src, last[:], size-footerSize); err != nil {
		return err
	}
	if f.footer, err = parseFooter(last, size-footerSize); err != nil {
		return err
	}

	start := max(0, f.footer.schemaOffset-int64(sealSize))
	metadata := make([]byte, size-footerSize-start)
	if err := core.ReadFull(f.src, metadata, start); err != nil {
		return err
	}
	schemaAt, indexAt := f.footer.schemaOffset-start, f.footer.indexOffset-start
	if err := f.readSchema(metadata[schemaAt:indexAt]); err != nil {
		return damaged("schema", err)
	}
	return damaged("index", f.readIndex(metadata[indexAt:], metadata[:schemaAt]))
}

// damaged says which part of the file could not be understood.
func damaged(part string, err error) error {
	if err == nil || errors.Is(err, core.ErrLimit) {
		return err
	}
	return fmt.Errorf("damaged %s: %w", part, err)
}

func (f *File) readSchema(block []byte) (err error) {
	payload := block[4:]
	if f.footer.zstd {
		inflated, err := f.inflate(payload, int(binary.BigEndian.Uint32(block)))
		if err != nil {
			return err
		}
		defer inflated.Release()
		payload = inflated.Values
	}
	if f.schema, err = parseSchema(payload); err != nil {
		return err
	}
	if f.schema.buckets != f.footer.buckets {
		return fmt.Errorf("it has %d buckets, but the footer has %d", f.schema.buckets, f.footer.buckets)
	}
	f.stored = f.schema.arrow()
	return nil
}

func (f *File) readIndex(index, beforeSchema []byte) (err error) {
	if f.groups, err = parseIndex(index, f.footer, f.schema); err != nil {
		return err
	}
	// Bytes that belong to a bucket are data, whatever they look like.
	overlaps := func(e extent) bool { return e.offset+int64(e.stored) > f.footer.schemaOffset-int64(sealSize) }
	f.sealed = bytes.HasPrefix(beforeSchema, []byte(sealMark)) && len(beforeSchema) == sealSize &&
		!slices.ContainsFunc(f.groups, func(g rowGroup) bool { return slices.ContainsFunc(g.buckets, overlaps) })
	if f.sealed && !bytes.Equal(beforeSchema, appendSeal(nil, index)) {
		return errors.New("its checksum is wrong")
	}
	return nil
}

func (f *File) planRaising() error {
	original, err := lower.DecodeSchema(f.schema.original)
	if err == nil {
		f.plan, err = lower.NewPlan(original, heldTypes())
	}
	if err == nil && !sameColumns(f.plan.Schema(), f.stored) {
		err = errors.New("it does not match the stored columns")
	}
	if err != nil {
		return core.Advise("the original schema cannot be restored (%s reads the columns without it): %w", core.Flag("stored"), err)
	}
	return nil
}

func sameColumns(a, b *arrow.Schema) bool {
	return slices.EqualFunc(a.Fields(), b.Fields(), func(a, b arrow.Field) bool {
		x, errX := newField(a, 0)
		y, errY := newField(b, 0)
		return errX == nil && errY == nil && a.Name == b.Name && bytes.Equal(x.appendType(nil), y.appendType(nil))
	})
}

// read returns a part of the file that the index has vouched for.
func (f *File) read(offset int64, size int) (column.Vec[byte], error) {
	content := column.NewVec[byte](f.env.Allocator)
	err := core.ReadFull(f.src, content.Extend(size), offset)
	if err != nil {
		content.Release()
	}
	return content, err
}

// inflate decompresses a piece, which may be shorter than it declares.
func (f *File) inflate(piece []byte, declared int) (column.Vec[byte], error) {
	content := column.NewVec[byte](f.env.Allocator)
	if declared > maxPieceBytes || declared > 1<<20 && !codec.Zstd.CanExpand(len(piece), declared) {
		return content, fmt.Errorf("%d compressed bytes claim to hold %d", len(piece), declared)
	}
	size, err := f.zstd.ZstdUpTo(content.Extend(declared), piece)
	if err != nil {
		content.Release()
		return content, err
	}
	content.Values = content.Values[:size]
	return content, nil
}

// A selection is the stored columns behind some of the table's.
type selection struct {
	schema *arrow.Schema // as it is read
	stored *arrow.Schema
	// sorted has the sorted index of each stored column.
	sorted []int
	plan   *lower.Plan
}

func (f *File) tableSchema() *arrow.Schema {
	if f.plan != nil {
		return f.plan.Original()
	}
	return f.stored
}

func (f *File) selectColumns(names []string) (selection, error) {
	schema, positions, err := core.Project(f.tableSchema(), names)
	if err != nil {
		return selection{}, err
	}
	s := selection{schema: schema, stored: schema}
	if f.plan != nil {
		s.plan, positions = f.plan.Project(positions)
		s.schema, s.stored = s.plan.Original(), s.plan.Schema()
	}
	for _, position := range positions {
		s.sorted = append(s.sorted, f.schema.order[position])
	}
	return s, nil
}
