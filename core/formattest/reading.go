package formattest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// sample is a file, and how to read it.
type sample struct {
	content []byte
	stated  core.StatedTypes
	// rows is what a plain scan gives.
	rows Table
}

func (t *trial) sampleOf(content []byte, schema *arrow.Schema) sample {
	if t.Infers {
		return sample{content: content, stated: core.StatedTypes{Schema: schema}}
	}
	return sample{content: content}
}

// onSamples runs a check on the suite's samples, and on a file with three row
// groups if the format can write one.
func onSamples(check func(*trial, sample) error) func(*trial) error {
	return func(t *trial) error {
		var samples []sample
		for _, content := range t.Samples {
			samples = append(samples, sample{content: content})
		}
		if t.Writes {
			written, err := t.writeSample()
			if err != nil {
				return during(err, "writing a sample")
			}
			samples = append(samples, written)
		}
		for i, one := range samples {
			var err error
			if one.rows, err = t.read(one, core.Scan{}); err == nil {
				err = check(t, one)
			}
			if err != nil {
				return during(err, "sample %d", i+1)
			}
		}
		return nil
	}
}

func (t *trial) writeSample() (sample, error) {
	table := mild(14).Table(t.typicalSchema(), 30, 17, 41)
	plan, err := lower.NewPlan(table.Schema, t.Types)
	if err != nil {
		return sample{}, err
	}
	var sink bytes.Buffer
	writer, err := t.Format.Create(t.ctx, &sink, table.Schema, t.createConfig())
	if err != nil {
		return sample{}, err
	}
	defer writer.Close()
	err = t.writeFlushing(writer, table, nil)
	return t.sampleOf(sink.Bytes(), plan.Schema()), err
}

func (t *trial) inspect(one sample, use func(core.File) error) error {
	file, err := t.Format.Open(t.ctx, source.Bytes("sample", one.content), core.OpenConfig{Env: t.env, Stated: one.stated})
	if err != nil {
		return err
	}
	defer file.Close()
	return use(file)
}

// read returns a copy of the rows that is left to the garbage collector.
func (t *trial) read(one sample, scan core.Scan) (table Table, err error) {
	err = t.inspect(one, func(file core.File) error {
		table, err = t.scan(file, scan)
		return err
	})
	return table, err
}

// errBadBatch marks a fault of the reader, which damaged input does not excuse.
var errBadBatch = errors.New("the reader gave a bad batch")

func (t *trial) scan(file core.File, scan core.Scan) (Table, error) {
	reader, err := file.Scan(t.ctx, scan)
	if err != nil {
		return Table{}, err
	}
	defer reader.Close()
	table := Table{Schema: reader.Schema()}
	for batch, err := range core.Batches(t.ctx, reader) {
		if err != nil {
			return table, err
		}
		faults := []error{compareSchemas(batch.Schema(), table.Schema)}
		if batch.NumRows() == 0 {
			faults = append(faults, errors.New("it is empty"))
		}
		for _, values := range batch.Columns() {
			faults = append(faults, array.ValidateFull(values))
		}
		if err := errors.Join(faults...); err != nil {
			return table, fmt.Errorf("%w: %w", errBadBatch, err)
		}
		table.Batches = append(table.Batches, cloneBatch(memory.NewGoAllocator(), batch))
		if scan.Limit > 0 && table.NumRows() >= scan.Limit {
			break
		}
	}
	return table, nil
}

// expect compares what a scan gives with a table.
func (t *trial) expect(file core.File, scan core.Scan, want Table) error {
	got, err := t.scan(file, scan)
	if err != nil {
		return err
	}
	return Compare(got, want)
}

func (t *trial) checkProjection(one sample) error {
	names := core.ColumnNames(one.rows.Schema)
	last := len(names) - 1
	// One File serves every scan, since each may be scanned again.
	return t.inspect(one, func(file core.File) error {
		for _, indexes := range [][]int{{last}, slices.Compact([]int{last, last / 2, 0}), {0}} {
			want := one.rows.Select(indexes...)
			if err := t.expect(file, core.Scan{Columns: core.ColumnNames(want.Schema)}, want); err != nil {
				return during(err, "columns %v", indexes)
			}
		}
		const unknown = "no such column"
		if _, err := t.scan(file, core.Scan{Columns: []string{unknown}}); !namesColumn(err, unknown) {
			return fmt.Errorf("an unknown column gave %v", fmt.Sprint(err))
		}
		return nil
	})
}

func (t *trial) checkLimit(one sample) error {
	if t.Infers {
		one.stated.Schema = one.rows.Schema
	}
	for _, limit := range []int64{1, 31, one.rows.NumRows() + 1} {
		got, err := t.read(one, core.Scan{Limit: limit})
		if err == nil {
			err = Compare(got.Slice(0, limit), one.rows.Slice(0, limit))
		}
		if err != nil {
			return during(err, "limit %d", limit)
		}
	}
	return nil
}

// foreignEvidence is of a type that no format knows.
type foreignEvidence struct{ schema *arrow.Schema }

func (e foreignEvidence) Schema() *arrow.Schema     { return e.schema }
func (e foreignEvidence) Explain() core.Explanation { return core.Explanation{} }

func (t *trial) checkForeignEvidence(one sample) error {
	// With no stated types, only the evidence says that a written sample's key has 8 bits.
	one.stated = core.StatedTypes{}
	return t.inspect(one, func(file core.File) error {
		own, err := file.Schema(t.ctx)
		if err != nil {
			return err
		}
		// Evidence gives types and not names, which a file with no header makes up.
		fields := one.rows.Schema.Fields()
		for i, field := range fields {
			if !own.HasField(field.Name) {
				fields[i].Name = own.Field(i).Name
			}
		}
		want := Table{Schema: arrow.NewSchema(fields, nil), Batches: one.rows.Batches}
		return t.expect(file, core.Scan{Evidence: foreignEvidence{want.Schema}}, want)
	})
}

func (t *trial) checkCancelledRead(one sample) error {
	return t.inspect(one, func(file core.File) error {
		ctx, cancel := context.WithCancel(t.ctx)
		defer cancel()
		reader, err := file.Scan(ctx, core.Scan{})
		if err != nil {
			return err
		}
		defer reader.Close()
		cancel()
		_, err = stream.Count(ctx, reader)
		return wantCancelled(err)
	})
}

// damagedRows is where reading stops: a flipped count may rightly mean billions of nulls.
const damagedRows = 100_000

// survive reads a damaged file every way, and returns the scan's error and any fault.
func (t *trial) survive(one sample) (refusal, fault error) {
	var answers []error
	refusal = t.inspect(one, func(file core.File) error {
		_, rowsErr := file.NumRows(t.ctx)
		_, groupsErr := file.RowGroups(t.ctx, nil)
		answers = append(answers, rowsErr, groupsErr)
		_, err := t.scan(file, core.Scan{Limit: damagedRows})
		return err
	})
	for _, err := range append(answers, refusal) {
		if _, panicked := errors.AsType[*pipeline.PanicError](err); panicked || errors.Is(err, errBadBatch) {
			return refusal, err
		}
	}
	return refusal, nil
}

// places spreads over a file, and crowds at its ends, where the metadata is.
func places(size, count int) []int {
	random := NewGenerator(uint64(size)).random
	var chosen []int
	for i := 0; i < count && size > 0; i += 3 {
		chosen = append(chosen, random.IntN(size), random.IntN(min(size, 100)), size-1-random.IntN(min(size, 400)))
	}
	return chosen
}

func (t *trial) checkTruncation(one sample) error {
	whole := one.content
	for _, size := range append(places(len(whole), 60), 0, max(0, len(whole)-1)) {
		one.content = whole[:size:size]
		refusal, fault := t.survive(one)
		if refusal == nil && t.endsInMagic() {
			fault = errors.New("it reads as a whole file")
		}
		if fault != nil {
			return during(fault, "cut to %d bytes", size)
		}
	}
	return nil
}

func (t *trial) checkBitFlips(one sample) error {
	whole := one.content
	for i, at := range places(len(whole), 240) {
		one.content = slices.Clone(whole)
		one.content[at] ^= 1 << (i % 8)
		if _, fault := t.survive(one); fault != nil {
			return during(fault, "bit %d of byte %d flipped", i%8, at)
		}
	}
	return nil
}
