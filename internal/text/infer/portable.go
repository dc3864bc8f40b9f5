package infer

import (
	"encoding/json"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// portableVersion changes with the meaning of any trait, since a plugin may have
// been built from another release.
const portableVersion = 1

type portable struct {
	Version            int
	Dialect            []core.Finding
	Decimal, Delimiter byte
	Columns            []portableColumn
}

type portableColumn struct {
	Witnesses                           []portableWitness
	WordShare                           wordShare `json:"Leaning"`
	UserTyped, Stated, Localised, Mixed bool
	Mark                                byte
	Order                               text.DateOrder
	Relaxed                             portableRelaxed
}

// portableRelaxed has the facts of the whole column, with the line and value of the first witness.
type portableRelaxed struct {
	portableWitness
	Spellings spellings
	Currency  string
}

type portableWitness struct {
	Traits        traits
	Digits, Scale uint8
	Line          int64
	Value         string
}

// MarshalFacts returns all of the evidence but its schema, for another process.
func (e *Evidence) MarshalFacts() ([]byte, error) {
	t := e.table
	all := portable{Version: portableVersion, Dialect: t.Dialect, Decimal: t.Rules.Decimal, Delimiter: t.Rules.Delimiter}
	for i, plan := range e.Plans {
		one := portableColumn{
			WordShare: t.wordShares[i], UserTyped: t.IsStated(i),
			Stated: plan.Stated, Localised: plan.localised, Mixed: plan.mixed, Mark: plan.mark, Order: plan.order,
		}
		r := &t.Columns[i].relaxed
		one.Relaxed = portableRelaxed{portableWitness{r.facts.traits, r.facts.digits, r.facts.scale, r.first.line, r.first.value}, r.spellings, r.currency}
		for _, w := range t.Columns[i].witnesses {
			one.Witnesses = append(one.Witnesses, portableWitness{w.traits, w.digits, w.scale, w.line, w.value})
		}
		all.Columns = append(all.Columns, one)
	}
	return json.Marshal(all)
}

// RestoreEvidence reverses [Evidence.MarshalFacts].
func RestoreEvidence(schema *arrow.Schema, marshalled []byte) (*Evidence, error) {
	var all portable
	n := schema.NumFields()
	if json.Unmarshal(marshalled, &all) != nil || all.Version != portableVersion || len(all.Columns) != n {
		return nil, errors.New("the evidence is damaged, or of another version")
	}
	t := &Table{
		Names: core.ColumnNames(schema), Columns: make([]Column, n), Dialect: all.Dialect,
		Rules:  Rules{Decimal: all.Decimal, Delimiter: all.Delimiter},
		stated: make([]*arrow.Field, n), required: n, wordShares: make([]wordShare, n),
	}
	plans := make([]Plan, n)
	for i, one := range all.Columns {
		plans[i] = Plan{Field: schema.Field(i), Stated: one.Stated, mark: one.Mark, order: one.Order, localised: one.Localised, mixed: one.Mixed}
		t.wordShares[i] = one.WordShare
		if one.UserTyped {
			t.stated[i] = new(schema.Field(i))
		}
		r := one.Relaxed
		plans[i].currency = r.Currency
		seen := Column{relaxed: relaxed{facts{r.Traits, r.Digits, r.Scale}, r.Spellings, r.Currency, witness{line: r.Line, value: r.Value}}}
		for _, w := range one.Witnesses {
			seen.witnesses = append(seen.witnesses, witness{facts{w.Traits, w.Digits, w.Scale}, w.Line, w.Value})
		}
		t.Columns[i].Merge(&seen, 0)
	}
	return newEvidence(t, plans), nil
}
