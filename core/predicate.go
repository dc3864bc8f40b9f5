package core

// Op is a comparison.
type Op string

// A null satisfies IsNull and nothing else.
const (
	Equal          Op = "="
	NotEqual       Op = "!="
	Less           Op = "<"
	LessOrEqual    Op = "<="
	Greater        Op = ">"
	GreaterOrEqual Op = ">="
	IsNull         Op = "is null"
	IsNotNull      Op = "is not null"
)

// Predicate compares a top-level column with a literal.
type Predicate struct {
	Column string `json:"column"`
	Op     Op     `json:"op"`
	// Value is unquoted text, read as a value of the column's type.
	Value string `json:"value,omitempty"`
	// Bare says that the value was typed without quotes. If it is a number or a date,
	// ordering a text column by it is then an error.
	Bare bool `json:"-"`
}
