package infer

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// Nested is the evidence of a format whose values carry their own kinds, as
// JSON's do. Its readers take only the schema of the evidence that they are given.
type Nested interface {
	core.Evidence
	// Join returns the evidence of this file and of those others that have its format.
	Join(others []Nested) core.Evidence
}

// HeadSurveyor is a file that can give the evidence of its first rows alone.
type HeadSurveyor interface {
	HeadEvidence(ctx context.Context, rows int64) (core.Evidence, error)
}

// numbered is evidence that can tell whether a top-level column holds nothing but
// numbers and nulls. With it, such a column takes one type with a CSV file's.
type numbered interface {
	Numbers(column string) (Numbers, bool)
}

// Together returns evidence for each of several files, under which columns of
// one name have one type wherever a type holds all their values. Each file keeps
// its own columns, and the date order and decimal mark that it proves; one that
// proves none follows the others, if they agree.
func Together(all []core.Evidence) []core.Evidence {
	shared := sharedColumns{}
	var nested []Nested
	for _, evidence := range all {
		switch evidence := evidence.(type) {
		case *Evidence:
			shared.addProofs(evidence.table)
		case Nested:
			nested = append(nested, evidence)
		}
	}
	plans := make([][]Plan, len(all))
	for i, evidence := range all {
		if evidence, ok := evidence.(*Evidence); ok {
			plans[i] = shared.addTable(evidence.table)
		}
	}
	if nested != nil {
		shared.addNested(nested[0].Join(nested[1:]))
	}
	results := make([]core.Evidence, len(all))
	for i, evidence := range all {
		switch evidence := evidence.(type) {
		case *Evidence:
			joint := newEvidence(evidence.table, shared.complete(plans[i]))
			joint.shared = shared
			results[i] = joint
		case Nested:
			results[i] = shared.retype(evidence)
		default:
			results[i] = evidence
		}
	}
	return results
}

type sharedColumns map[string]*sharedColumn

// sharedColumn is what the files say of one name.
type sharedColumn struct {
	// A date order holds for every file, but a decimal mark only within its dialect.
	orders  traits
	marks   map[byte]traits
	facts   facts
	relaxed relaxed
	// noted is the first file with a value that only a stated type takes. One note is enough.
	noted *Table
	// given is a type that facts cannot express: a stated one, or a nested one.
	given arrow.DataType
	// joined is the type in the nested files, unless facts express it.
	joined arrow.DataType

	// spelling is the plan and delimiter of the first file with typed values.
	spelling         *Plan
	delimiter        byte
	mixed, localised bool
	otherDelimiters  bool
}

func (s sharedColumns) at(name string) *sharedColumn {
	if s[name] == nil {
		s[name] = &sharedColumn{marks: map[byte]traits{}}
	}
	return s[name]
}

func (s sharedColumns) addProofs(t *Table) {
	for i, name := range t.Names[:t.width()] {
		shared, traits := s.at(name), t.Columns[i].facts.traits
		if t.IsStated(i) {
			traits = t.Columns[i].statedFacts().traits
		}
		shared.relaxed.merge(&t.Columns[i].relaxed, 0)
		if shared.noted == nil && t.Columns[i].relaxed.first.value != "" {
			shared.noted = t
		}
		shared.orders |= traits & orderProofs
		shared.marks[t.Rules.Delimiter] |= traits & markProofs
	}
}

func (s sharedColumns) addTable(t *Table) []Plan {
	plans := make([]Plan, t.width())
	own := t.habits()
	for i := range plans {
		shared, h := s[t.Names[i]], own
		h.shown |= shared.orders | shared.marks[t.Rules.Delimiter]
		var f facts
		if plans[i], f = t.plan(i, h); plans[i].Stated {
			shared.given = plans[i].Field.Type
			continue
		}
		shared.facts = shared.facts.with(f)
		shared.addSpelling(&plans[i], f, t.Rules.Delimiter)
	}
	return plans
}

func (c *sharedColumn) addSpelling(plan *Plan, f facts, delimiter byte) {
	if c.delimiter == 0 {
		c.delimiter = delimiter
	}
	c.otherDelimiters = c.otherDelimiters || delimiter != c.delimiter
	c.localised = c.localised || plan.localised
	if !f.any(isDate | isTimestamp | isZoned | floatSpelling | grouped) {
		return
	}
	if c.spelling == nil {
		c.spelling = plan
	}
	c.mixed = c.mixed || plan.order != c.spelling.order || plan.mark != c.spelling.mark
}

func (s sharedColumns) addNested(nested core.Evidence) {
	withNumbers, _ := nested.(numbered)
	for _, field := range nested.Schema().Fields() {
		shared := s.at(field.Name)
		if withNumbers != nil {
			if numbers, ok := withNumbers.Numbers(field.Name); ok {
				shared.facts = shared.facts.with(numbers.facts)
				continue
			}
		}
		switch shared.joined = field.Type; field.Type.ID() {
		case arrow.BOOL:
			shared.facts.traits |= isBool
		case arrow.STRING:
			shared.facts.traits |= isWord
		default:
			shared.given = field.Type
		}
	}
}

// complete gives each inferred column the type that holds all files' values.
func (s sharedColumns) complete(plans []Plan) []Plan {
	for i := range plans {
		plan := &plans[i]
		switch shared := s[plan.Field.Name]; {
		case plan.Stated:
		case shared.given != nil && shared.facts.traits == 0:
			plan.Field.Type, plan.Stated = shared.given, true
		default:
			plan.localised = shared.localised
			plan.mixed = shared.mixed || shared.localised && shared.otherDelimiters
			plan.setType(shared.facts.dataType())
		}
	}
	return plans
}

func (s sharedColumns) retype(nested Nested) core.Evidence {
	fields := nested.Schema().Fields()
	for i := range fields {
		switch shared := s[fields[i].Name]; {
		case shared == nil:
		case shared.joined != nil:
			fields[i].Type = shared.joined
		case shared.facts.traits != 0:
			fields[i].Type = shared.facts.dataType()
		}
	}
	metadata := nested.Schema().Metadata()
	return retyped{nested, arrow.NewSchema(fields, &metadata)}
}

type retyped struct {
	core.Evidence
	schema *arrow.Schema
}

func (r retyped) Schema() *arrow.Schema { return r.schema }
