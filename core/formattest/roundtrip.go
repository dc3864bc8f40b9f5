package formattest

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/lower"
)

func (t *trial) createConfig() core.CreateConfig {
	return core.CreateConfig{Env: t.env, Options: t.Suite.WriteOptions}
}

func (t *trial) write(table Table) ([]byte, error) {
	return WriteAll(t.ctx, t.Format, table, t.createConfig())
}

func (t *trial) roundTrip(table Table) error {
	content, err := t.write(table)
	if err != nil {
		return during(err, "writing")
	}
	return t.verify(content, table)
}

// verify expects the table back, or its lowered form from a format that cannot
// record the original schema.
func (t *trial) verify(content []byte, table Table) error {
	if !t.Reads {
		return nil
	}
	plan, err := lower.NewPlan(table.Schema, t.Types)
	if err != nil {
		return err
	}
	got, err := t.read(t.sampleOf(content, plan.Schema()), core.Scan{})
	if err != nil {
		return during(err, "reading back")
	}
	if !plan.Changed() || compareSchemas(got.Schema, table.Schema) == nil {
		return Compare(got, table)
	}
	lowered := Table{Schema: plan.Schema()}
	for _, batch := range table.Batches {
		low, err := plan.Lower(memory.NewGoAllocator(), batch)
		if err != nil {
			return err
		}
		lowered.Batches = append(lowered.Batches, low)
	}
	return during(Compare(got, lowered), "neither the table nor its lowered form came back")
}

func mild(seed uint64) *Generator {
	generator := NewGenerator(seed)
	generator.Mild = true
	return generator
}

// typicalSchema has those of the commonest types that the format holds.
func (t *trial) typicalSchema() *arrow.Schema {
	types := []arrow.DataType{
		arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64,
		arrow.FixedWidthTypes.Boolean, arrow.FixedWidthTypes.Date32, arrow.ListOf(arrow.PrimitiveTypes.Int64),
	}
	return withKey(slices.DeleteFunc(types, func(one arrow.DataType) bool { return !t.Types.Holds(one) })...)
}

// withKey puts a column without nulls first, since a spreadsheet cannot tell a
// row of nulls from no row.
func withKey(types ...arrow.DataType) *arrow.Schema {
	key := arrow.Field{Name: "key", Type: arrow.PrimitiveTypes.Int8}
	return arrow.NewSchema(append([]arrow.Field{key}, SchemaOf(types...).Fields()...), nil)
}

func namesColumn(err error, name string) bool {
	return err != nil && strings.Contains(err.Error(), strconv.Quote(name))
}

func (t *trial) checkDescriptor() error {
	if t.Name == "" || t.Summary == "" || len(t.Extensions) == 0 || !t.Reads && !t.Writes {
		return errors.New("a format needs a name, a summary and an extension, and must read or write")
	}
	for _, extension := range t.Extensions {
		if !strings.HasPrefix(extension, ".") || extension != strings.ToLower(extension) {
			return fmt.Errorf("the extension %q is not a dot and lower case", extension)
		}
	}
	for _, option := range slices.Concat(t.ReadOptions, t.Descriptor.WriteOptions) {
		if option.Help == "" {
			return fmt.Errorf("the option %q has no help", option.Name)
		}
		if option.Default != "" {
			if err := option.Check(option.Default); err != nil {
				return during(err, "a default")
			}
		}
	}
	return nil
}

func (t *trial) checkTypes() error { return t.tryTypes(mild(1), false) }

func (t *trial) checkEdgeValues() error { return t.tryTypes(NewGenerator(2), t.MayRefuseValues) }

func (t *trial) tryTypes(generator *Generator, mayRefuseValues bool) error {
	var failures []error
	for _, one := range Types() {
		failures = append(failures, during(t.tryType(generator.Table(withKey(one), 70, 33), mayRefuseValues), "%s", one))
	}
	return errors.Join(failures...)
}

func (t *trial) tryType(table Table, mayRefuseValues bool) error {
	field := table.Schema.Field(1)
	var sink bytes.Buffer
	writer, err := t.Format.Create(t.ctx, &sink, table.Schema, t.createConfig())
	if err != nil {
		if promised := t.Types != nil && holdsWhole(t.Types, field.Type); promised || !namesColumn(err, field.Name) || sink.Len() > 0 {
			return during(err, "only a type outside the descriptor's may be refused, by column name and before a byte is written")
		}
		return nil
	}
	defer writer.Close()
	if err = writeBatches(t.ctx, writer, table, t.env.Allocator); err == nil {
		err = writer.Finish(t.ctx)
	}
	switch _, isUnion := field.Type.(arrow.UnionType); {
	case mayRefuseValues && namesColumn(err, field.Name):
		return nil
	case err != nil:
		return during(err, "writing")
	case isUnion && t.Infers:
		// Text has a union's values, but not which of its types each one had.
		return nil
	}
	return t.verify(sink.Bytes(), table)
}

func (t *trial) checkZeroRows() error {
	if err := t.roundTrip(Table{Schema: t.typicalSchema()}); err != nil {
		return during(err, "no batches")
	}
	return during(t.roundTrip(mild(3).Table(t.typicalSchema(), 0, 0)), "empty batches")
}

func (t *trial) checkTinyBatches() error {
	whole := mild(4).Table(t.typicalSchema(), 200)
	table := Table{Schema: whole.Schema}
	for from, size := int64(0), int64(0); from+size <= whole.NumRows(); from, size = from+size, (size+1)%10 {
		table.Batches = append(table.Batches, whole.Batches[0].NewSlice(from, from+size))
	}
	return t.roundTrip(table)
}

func (t *trial) checkHugeBatch() error {
	return t.roundTrip(mild(5).Table(t.typicalSchema(), 70_000))
}

func (t *trial) checkWideTable() error {
	types := slices.Repeat([]arrow.DataType{arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String, arrow.PrimitiveTypes.Float64}, 400)
	return t.roundTrip(mild(6).Table(withKey(types...), 9, 4))
}

func (t *trial) checkNames() error {
	names := []string{"a b", "a.b", "a,b", `say "x"`, `back\slash`, "größe", "列", "A B", "1", "two\nlines", "null", strings.Repeat("long", 80)}
	fields := withKey().Fields()
	for _, name := range names {
		fields = append(fields, optional(name, arrow.PrimitiveTypes.Int64))
	}
	err := t.roundTrip(mild(7).Table(arrow.NewSchema(fields, nil), 5))
	if t.MayRefuseValues && slices.ContainsFunc(names, func(name string) bool { return namesColumn(err, name) }) {
		return nil
	}
	return err
}
