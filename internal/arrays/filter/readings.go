package filter

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/agnivade/levenshtein"

	"github.com/rugo/rugo/core"
)

// readings are the two ways to take a condition: as an expression, or as one comparison
// whose name or value holds the words of one.
type readings struct {
	expression, comparison core.Predicate
	// err is why it is no expression.
	err           error
	hasComparison bool
}

func read(condition string) (r readings) {
	var err error
	if r.expression, err = parseExpression(condition); err != nil {
		r.err = &core.OptionError{Name: "where", Err: err}
	}
	r.comparison, err = parseComparison(strings.TrimSpace(condition))
	r.hasComparison = err == nil
	return r
}

// mayBeComparison is false where nobody would mean the tests as a value: they parse, and
// follow a number or a date, or end in a quotation.
func (r readings) mayBeComparison() bool {
	if !r.hasComparison || r.err != nil || r.laterNames() == nil {
		return r.hasComparison
	}
	first, _, _ := strings.Cut(r.comparison.Value, " ")
	endsQuoted := strings.HasSuffix(strings.TrimRight(r.comparison.Value, ") "), "'")
	return !endsQuoted && strings.ContainsFunc(first, unicode.IsLetter)
}

// spacedOut makes a word of each operator, as ~, and of other languages' `and`, `or` and `not`.
var spacedOut = sync.OnceValue(func() *strings.Replacer {
	return strings.NewReplacer("&&", " and ", "||", " or ", " !~", " ~ ", " !=", " ~ ", " !", " not ",
		"!~", " ~ ", "!=", " ~ ", "~", " ~ ", "=", " ~ ", "<", " ~ ", ">", " ~ ", "(", " ", ")", " ", "'", " ' ", `"`, ` " `)
})

// slip finds a mistyped `and` or `or` before a comparison, and that comparison's name.
var slip = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:\s(a(?:dn|md|n|ns|ndd)|na?d|ro|orr)\s|([&|,;]))\s*([^=<>!&|,;]+?)\s*(?:!=|[=<>])`)
})

// laterNames are what stands in the comparison's value after `and` or `or`, up to something
// like an operator, the next such word or the end.
func (r readings) laterNames() (names []string) {
	if !r.comparison.Bare {
		return nil
	}
	words := strings.Fields(spacedOut().Replace(r.comparison.Value))
	start := len(words)
	endName := func(end int) {
		if end > start {
			names = append(names, strings.Trim(strings.Join(words[start:end], " "), `'" `))
		}
		start = len(words)
	}
	for i, word := range words {
		switch word = strings.ToLower(word); {
		case word == "and", word == "or", word == "not" && i == start:
			endName(i)
			start = i + 1
		case i > start && (word == "~" || word == "is" || word == "not" || word == "true" || word == "false" || operatorNear(word) != ""):
			endName(i)
		}
	}
	endName(len(words))
	return names
}

func (r readings) slip() []string {
	if !r.comparison.Bare || !strings.ContainsAny(r.comparison.Value, "=<>") {
		return nil
	}
	return slip().FindStringSubmatch(r.comparison.Value)
}

// choose takes the comparison only if it names a column, and no test within it does.
func (r readings) choose(columns []string) (core.Predicate, error) {
	isColumn := func(name string) bool { return slices.Contains(columns, name) }
	// A slip in a name must not turn well-formed tests into a value.
	isMeant := func(name string) bool {
		return isColumn(name) || r.err == nil && slices.ContainsFunc(columns, func(column string) bool {
			return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(column)) <= min(2, len(name)/2)
		})
	}
	if slices.ContainsFunc(r.laterNames(), isMeant) {
		return r.expression, r.err
	}
	if found := r.slip(); found != nil && isColumn(found[3]) {
		err := fmt.Errorf("%q is not `and` or `or`; if it is part of the value, quote that", found[1]+found[2])
		return core.Predicate{}, &core.OptionError{Name: "where", Err: err}
	}
	if r.err != nil {
		return r.comparison, nil //nolint:nilerr // it is no expression, and need not be one
	}
	first := Columns([]core.Predicate{r.expression})[0]
	if isColumn(r.comparison.Column) && (first == r.comparison.Column || r.expression.Op == core.Not || !isColumn(first)) {
		return r.comparison, nil
	}
	return r.expression, nil
}

// Settle chooses among the readings of conditions by the names of a table's columns and
// fields, which it asks for only if it must: those of the first rows, or those of all.
func Settle(predicates []core.Predicate, first, all func() []string) (settled []core.Predicate, err error) {
	for _, p := range predicates {
		if p.Text != "" {
			r := read(p.Text)
			// To take a test for part of a value is silent, so no late column may be missed.
			if p, err = r.choose(first()); err == nil && isComparison(p) && r.laterNames() != nil {
				p, err = r.choose(all())
			}
			if err != nil {
				return nil, err
			}
		}
		if p.Op == core.Not && p.Column != "" && len(p.Operands) == 1 && slices.Contains(first(), p.Column) {
			name := p.Column
			p = p.Operands[0]
			p.Column = name
		} else if p.Operands != nil {
			p.Column = ""
			if p.Operands, err = Settle(p.Operands, first, all); err != nil {
				return nil, err
			}
		}
		settled = append(settled, p)
	}
	return settled, nil
}
