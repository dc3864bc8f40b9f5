package wire

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/text/infer"
)

// Inference is a [core.Evidence].
type Inference struct {
	Schema  []byte         `json:"schema"`
	Dialect []core.Finding `json:"dialect,omitempty"`
	Reasons []string       `json:"reasons,omitempty"`
	// Facts, from package infer, let the host give several files equal types.
	Facts []byte `json:"facts,omitempty"`
}

// EncodeEvidence returns evidence as it travels. Nil stays nil.
func EncodeEvidence(evidence core.Evidence) (encoded *Inference, err error) {
	if evidence == nil {
		return nil, nil
	}
	explanation := evidence.Explain()
	encoded = &Inference{Dialect: explanation.Dialect, Reasons: explanation.Reasons}
	if full, ok := infer.Planned(evidence); ok {
		if encoded.Facts, err = full.MarshalFacts(); err != nil {
			return nil, err
		}
	}
	encoded.Schema, err = lower.EncodeSchema(evidence.Schema())
	return encoded, err
}

// Decode reverses [EncodeEvidence].
func (i *Inference) Decode() (core.Evidence, error) {
	if i == nil {
		return nil, nil
	}
	schema, err := lower.DecodeSchema(i.Schema)
	if err != nil {
		return nil, err
	}
	if full, err := infer.RestoreEvidence(schema, i.Facts); err == nil {
		return full, nil
	}
	reasons := make([]string, schema.NumFields())
	copy(reasons, i.Reasons)
	return verdict{schema, core.Explanation{Dialect: i.Dialect, Reasons: reasons}}, nil
}

// verdict is evidence of which only the outcome is known.
type verdict struct {
	schema      *arrow.Schema
	explanation core.Explanation
}

func (v verdict) Schema() *arrow.Schema     { return v.schema }
func (v verdict) Explain() core.Explanation { return v.explanation }
