package infer

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/text"
)

// Misfit is a cell that a plan cannot read. Under a plan that is not stated, Err
// is [core.ErrTypesChanged].
type Misfit struct {
	Row int
	Err error
}

func (m *Misfit) Error() string { return m.Err.Error() }
func (m *Misfit) Unwrap() error { return m.Err }

// Locate makes an error of [Builder.Append] name the column, and the line of a misfit.
func (c *Cells) Locate(err error, name string) error {
	if misfit, ok := errors.AsType[*Misfit](err); ok {
		return &core.DataError{Line: c.Line(misfit.Row), Column: name, Err: misfit.Err}
	}
	return &core.DataError{Column: name, Err: err}
}

// Builder makes one array of a column. After an error it can only be released.
type Builder struct {
	plan      *Plan
	rules     *Rules
	allocator memory.Allocator
	seen      *Column
	fast      fastPath

	rows, expected int
	valid          bitmap
	values         column.Vec[byte]
	offsets        column.Vec[int32]
	// other builds the stated types that have no fast loop.
	other Appender
	// leniency is set if the user has stated the type.
	leniency *text.Leniency
}

// Reset starts an array, of about so many rows, in a Builder that is new,
// finished or released. Unless seen is nil, it is shown every value.
func (b *Builder) Reset(allocator memory.Allocator, plan *Plan, rules *Rules, seen *Column, expectedRows int) {
	*b = Builder{
		plan: plan, rules: rules, allocator: allocator, seen: seen, expected: expectedRows,
		valid:   bitmap{words: column.NewVec[uint64](allocator)},
		values:  column.NewVec[byte](allocator),
		offsets: column.NewVec[int32](allocator),
	}
	switch {
	case plan.Stated:
		b.leniency = rules.Leniencies.Of(plan.Field.Name)
		b.fast = newFastPath(plan.statedFacts())
	case seen != nil:
		b.refresh()
	}
}

// refresh lets the fast loops take what the evidence has come to allow. They may
// follow the plan's notation only where the evidence proves it.
func (b *Builder) refresh() {
	f := b.seen.facts
	if f.provenMark() != b.plan.mark {
		f.traits &^= markProofs
	}
	if f.provenOrder() != b.plan.order {
		f.traits &^= orderProofs
	}
	b.fast = newFastPath(f)
}

// Append adds cells. It returns a [Misfit] for one that the plan cannot read.
func (b *Builder) Append(cells *Cells) error {
	textual := b.plan.IsText() || b.plan.Stated && isTextual(b.plan.Field.Type)
	b.rules.emptyNulls(cells, !textual)
	if !b.plan.Field.Nullable {
		if err := b.refuseNulls(cells, textual); err != nil {
			return err
		}
	}
	var err error
	switch {
	case b.plan.IsText():
		b.appendText(cells)
	case b.hasLoop():
		err = b.appendTyped(cells)
	default:
		err = b.appendOther(cells, textual)
	}
	if err == nil && b.seen != nil && (!hasLoop(b.plan.Field.Type) || b.plan.Stated) {
		b.seen.Observe(cells, b.rules)
	}
	b.rows += len(cells.Spans)
	return err
}

// hasLoop is false for a form, under which a value may not mean what it seems to.
func (b *Builder) hasLoop() bool { return hasLoop(b.plan.Field.Type) && !b.leniency.HasForm() }

// AppendSpelled adds the cells of a typed column as their text. It only shows
// them to the evidence, so whether they fit the plan is for the caller to check.
func (b *Builder) AppendSpelled(cells *Cells) {
	b.rules.emptyNulls(cells, true)
	// Outside a text column, "" is a null.
	unquoted := *cells
	unquoted.Quoted = nil
	b.appendText(&unquoted)
	if b.seen != nil {
		b.seen.Observe(cells, b.rules)
	}
	b.rows += len(cells.Spans)
}

func (b *Builder) refuseNulls(cells *Cells, textual bool) error {
	for row := range cells.Spans {
		if b.isNull(cells, row, textual) {
			return &Misfit{row, core.Advise("a null, but the stated schema allows none; %s states a type that does", core.Flag("type"))}
		}
	}
	return nil
}

// isNull is for a column whose type is stated.
func (b *Builder) isNull(cells *Cells, row int, textual bool) bool {
	if textual {
		return len(cells.At(row)) == 0 && !cells.isQuoted(row)
	}
	cell := trim(cells.At(row))
	return len(cell) == 0 || b.rules.isNullWord(cell)
}

// Finish hands the array over.
func (b *Builder) Finish() (arrow.ArrayData, error) {
	t := b.plan.Field.Type
	if b.offsets.Values != nil || b.plan.IsText() {
		if len(b.offsets.Values) == 0 {
			b.offsets.Append(0)
		}
		valid, nulls := b.valid.finishValidity(b.rows)
		return column.NewData(arrow.BinaryTypes.String, b.rows, nulls, []*memory.Buffer{valid, b.offsets.Finish(), b.values.Finish()}), nil
	}
	if !b.hasLoop() {
		defer b.Release()
		if err := b.startOther(); err != nil {
			return nil, err
		}
		return b.other.Finish()
	}
	var values *memory.Buffer
	if t.ID() == arrow.BOOL {
		packed := bitmap{words: column.NewVec[uint64](b.allocator)}
		packed.words.Reserve(b.rows/64 + 1)
		packed.appendBytes(b.values.Values)
		b.values.Release()
		values = packed.words.Finish()
	} else {
		values = b.values.Finish()
	}
	valid, nulls := b.valid.finishValidity(b.rows)
	return column.NewData(t, b.rows, nulls, []*memory.Buffer{valid, values}), nil
}

// Release frees what was not finished.
func (b *Builder) Release() {
	b.valid.words.Release()
	b.values.Release()
	b.offsets.Release()
	if b.other != nil {
		b.other.Release()
		b.other = nil
	}
}

// Convert builds the array of one run of cells, under a plan that is settled.
func Convert(allocator memory.Allocator, plan *Plan, rules *Rules, cells Cells) (arrow.ArrayData, error) {
	var b Builder
	b.Reset(allocator, plan, rules, nil, len(cells.Spans))
	defer b.Release()
	if err := b.Append(&cells); err != nil {
		return nil, cells.Locate(err, plan.Field.Name)
	}
	return b.Finish()
}
