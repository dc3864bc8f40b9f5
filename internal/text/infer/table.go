package infer

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/nested"
	"github.com/rugo/rugo/internal/text"
)

// Table gathers the evidence of one file.
type Table struct {
	Names   []string
	Columns []Column
	Rules   Rules
	// Dialect is passed on to the explanation.
	Dialect []core.Finding

	// stated has nil for each column that is left to inference.
	stated []*arrow.Field
	// required counts the columns that are kept even if they hold no value.
	required   int
	wordShares []wordShare
}

// NewTable returns a table that has seen no value. It refuses stated types that
// do not match the header's names.
func NewTable(header Header, rules Rules, stated core.StatedTypes) (*Table, error) {
	n := len(header.Names)
	if n > core.MaxColumns {
		return nil, fmt.Errorf("%d columns are %w of %d", n, core.ErrLimit, core.MaxColumns)
	}
	t := &Table{
		Names: header.Names, Columns: make([]Column, n), Rules: rules,
		stated: make([]*arrow.Field, n), required: n - header.Unnamed, wordShares: make([]wordShare, n),
	}
	copy(t.wordShares, header.wordShares) // A header may have been widened since, or have seen no rows.
	for i, name := range t.Names {
		t.stated[i] = statedField(stated, i, name)
		switch {
		case t.stated[i] != nil:
			t.required = max(t.required, i+1)
		case stated.AllStrings:
			t.stated[i] = &arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
		case stated.Schema != nil && i < t.required:
			return nil, NotInSchema(name)
		}
	}
	if err := t.stateFields(stated.Columns); err != nil {
		return nil, err
	}
	return t, nil
}

// NotInSchema is the error for a file's column that a stated schema lacks.
func NotInSchema(column string) error {
	return &core.DataError{Column: column, Err: core.Advise("the stated schema has no such column; %s gives it a type", core.Flag("type"))}
}

// stateFields applies the types of fields within columns, which only a stated type makes nested.
func (t *Table) stateFields(types map[string]arrow.DataType) error {
	if len(types) == 0 {
		return nil
	}
	fields := make([]arrow.Field, len(t.Names))
	for i, name := range t.Names {
		if fields[i].Name = name; t.stated[i] != nil {
			fields[i] = *t.stated[i]
		}
	}
	fields, err := nested.Retype(fields, types)
	for i := range fields {
		if t.stated[i] != nil {
			t.stated[i] = &fields[i]
		}
	}
	return err
}

func statedField(stated core.StatedTypes, index int, name string) *arrow.Field {
	if t, ok := stated.Columns[name]; ok {
		return &arrow.Field{Name: name, Type: t, Nullable: true}
	}
	if stated.Schema == nil {
		return nil
	}
	// Position decides among columns that share a name.
	if index >= stated.Schema.NumFields() || stated.Schema.Field(index).Name != name {
		found := stated.Schema.FieldIndices(name)
		if len(found) == 0 {
			return nil
		}
		index = found[0]
	}
	return new(stated.Schema.Field(index))
}

// Clone returns a table that gathers further evidence apart from t.
func (t *Table) Clone() *Table {
	clone := *t
	clone.Columns = slices.Clone(t.Columns)
	for i := range clone.Columns {
		clone.Columns[i].witnesses = slices.Clip(clone.Columns[i].witnesses)
	}
	return &clone
}

// IsStated reports whether the user gave the column's type.
func (t *Table) IsStated(column int) bool { return t.stated[column] != nil }

// IsOpen reports whether values yet unseen could change how a column is read.
// A stated column is open only while its notation is in doubt.
func (t *Table) IsOpen(column int) bool {
	c, field := &t.Columns[column], t.stated[column]
	f := c.statedFacts()
	switch {
	case field == nil:
		return !c.IsClosed()
	case f.onlyText():
		return false
	case column >= t.required:
		return f.traits == 0
	case hasDates(field.Type) && t.Rules.Leniencies.Of(field.Name).HasForm():
		return false
	case hasDates(field.Type):
		return t.Rules.Order == text.NoOrder && !f.any(orderProofs) && (f.any(eitherOrder) || !f.any(typedClasses))
	}
	return text.IsNumeric(field.Type) && t.Rules.Delimiter != ',' && f.any(triples) && !f.any(markProofs)
}

// DependsOnOthers reports whether the other columns' values decide how one is read.
func (t *Table) DependsOnOthers(column int) bool {
	f := t.Columns[column].facts
	return f.any(triples) && !f.any(markProofs) && !f.onlyText()
}

// width leaves out the unnamed last columns that hold no value.
func (t *Table) width() int {
	n := len(t.Columns)
	for n > t.required && t.Columns[n-1].facts.traits == 0 {
		n--
	}
	return n
}

func (t *Table) habits() habits {
	h := habits{delimiter: t.Rules.Delimiter}
	if t.Rules.Decimal != 0 {
		return habits{shown: markProof(t.Rules.Decimal)}
	}
	for i := range t.Columns {
		if f := t.Columns[i].facts; !f.onlyText() {
			h.neighbours |= f.traits & markProofs
		}
	}
	if h.delimiter == ',' {
		h.neighbours &^= needsComma
	}
	return h
}

// Settle plans every column by the values seen. The table must not change after.
func (t *Table) Settle() *Evidence {
	plans := make([]Plan, t.width())
	h := t.habits()
	for i := range plans {
		var f facts
		if plans[i], f = t.plan(i, h); !plans[i].Stated {
			plans[i].setType(f.dataType())
		}
	}
	return newEvidence(t, plans)
}

// plan leaves the type of a column that is not stated to the facts that it returns.
func (t *Table) plan(column int, h habits) (Plan, facts) {
	f := t.Columns[column].facts
	if field := t.stated[column]; field != nil {
		return t.statedPlan(column, h, *field), f
	}
	p, f := h.read(f)
	p.Field = arrow.Field{Name: t.Names[column], Nullable: true}
	return p, f
}

func (t *Table) statedPlan(column int, h habits, field arrow.Field) Plan {
	c := &t.Columns[column]
	p := h.stated(c.statedFacts(), field, &t.Rules)
	p.currency = c.relaxed.currency
	// Beside a currency, a comma is no stray delimiter.
	if p.currency != "" && t.Rules.Decimal == 0 && c.relaxed.facts.provenMark() == ',' {
		p.mark = ','
	}
	return p
}

func (p *Plan) setType(t arrow.DataType) {
	if p.Field.Type = t; p.IsText() {
		*p = Plan{Field: p.Field}
	}
}

// Evidence is a settled [Table]. It implements [core.Evidence], and is safe for
// concurrent use.
type Evidence struct {
	// Plans match the schema's fields.
	Plans []Plan

	table  *Table
	schema *arrow.Schema
	// shared is set if the file is read with others.
	shared sharedColumns
}

func newEvidence(t *Table, plans []Plan) *Evidence {
	fields := make([]arrow.Field, len(plans))
	for i := range plans {
		fields[i] = plans[i].Field
	}
	return &Evidence{Plans: plans, table: t, schema: arrow.NewSchema(fields, nil)}
}

// Schema implements [core.Evidence].
func (e *Evidence) Schema() *arrow.Schema { return e.schema }

// Planned returns evidence that says how to read each column, as well as its type. Of any
// other, a format takes the schema as a stated one.
func Planned(evidence core.Evidence) (*Evidence, bool) {
	planned, ok := evidence.(*Evidence)
	return planned, ok
}
