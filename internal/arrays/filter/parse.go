package filter

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/rugo/rugo/core"
)

// operators are listed before those that they begin with.
var operators = []struct {
	spelling string
	op       core.Op
}{
	{"==", core.Equal}, {"!=", core.NotEqual}, {"<>", core.NotEqual}, {"<=", core.LessOrEqual},
	{">=", core.GreaterOrEqual}, {"=", core.Equal}, {"<", core.Less}, {">", core.Greater},
}

var nullTest = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(?:^|\s)is\s+(not\s+)?null$`) })

// joined finds a word that joins conditions, with another after it.
var joined = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\s(and|or|&&|\|\|)\s.*([=<>]|\snull$)`) })

// Parse reads a condition: `fare >= 10 and (city in ('New York', Oslo) or tip is null)`.
//
// Names and values need no quotes, whatever they hold, in a condition that is one comparison:
// `Home Town=St. John's (north)`. Where both readings may be meant, [Settle] chooses.
func Parse(condition string) (core.Predicate, error) {
	r := read(condition)
	switch {
	case !r.mayBeComparison():
		return r.expression, r.err
	case r.err == nil && (!isComparison(r.expression) || startsWith(condition, "(")):
		r.expression.Text = condition
		return r.expression, nil
	case r.laterNames() != nil, r.slip() != nil:
		r.comparison.Text = condition
	}
	return r.comparison, nil
}

// ParseComparison reads a condition that is one comparison, or a test for null. The first
// operator counts, so a value may hold others.
func ParseComparison(condition string) (core.Predicate, error) {
	predicate, err := parseComparison(strings.TrimSpace(condition))
	if err != nil {
		return core.Predicate{}, &core.OptionError{Name: "where", Err: fmt.Errorf("%q %w", condition, err)}
	}
	return predicate, nil
}

func parseComparison(condition string) (core.Predicate, error) {
	name, rest, quoted := cutQuoted(condition)
	before, op, value := cutOperator(rest)
	before = strings.TrimSpace(before)
	switch {
	case op == "":
		return core.Predicate{}, errors.New("has no operator: =, !=, <, <=, >, >=, is null or is not null")
	case quoted && before != "":
		return core.Predicate{}, errors.New("has text between the quoted name and the operator")
	case !quoted && before == "":
		return core.Predicate{}, errors.New("names no column")
	case !quoted:
		name = before
	}
	if op == core.IsNull || op == core.IsNotNull {
		return core.Predicate{Column: name, Op: op}, nil
	}
	_, _, quoted = cutQuoted(strings.TrimSpace(value))
	value, err := parseValue(value)
	return core.Predicate{Column: name, Op: op, Value: value, Bare: !quoted}, err
}

func cutOperator(text string) (before string, op core.Op, after string) {
	for at := range len(text) {
		for _, operator := range operators {
			if after, found := strings.CutPrefix(text[at:], operator.spelling); found {
				return text[:at], operator.op, after
			}
		}
	}
	switch match := nullTest().FindStringSubmatchIndex(text); {
	case match == nil:
		return text, "", ""
	case match[2] >= 0:
		return text[:match[0]], core.IsNotNull, ""
	default:
		return text[:match[0]], core.IsNull, ""
	}
}

func parseValue(text string) (string, error) {
	if text != "" && strings.ContainsRune("=<>", rune(text[0])) {
		return "", errors.New("has two operators in a row; quote the value if it begins with one")
	}
	text = strings.TrimSpace(text)
	value, rest, quoted := cutQuoted(text)
	switch {
	case text == "":
		return "", errors.New("has no value; write '' for the empty string, or use `is null`")
	case quoted && rest != "":
		return "", errors.New("has text after the quoted value")
	case quoted:
		return value, nil
	case joined().MatchString(text):
		return "", errors.New("looks like two conditions")
	}
	return text, nil
}

// cutQuoted returns all of text as the rest, unless it begins with a closed quotation.
func cutQuoted(text string) (inside, rest string, ok bool) {
	if text == "" || text[0] != '\'' && text[0] != '"' {
		return "", text, false
	}
	quote := text[:1]
	for at := 1; at < len(text); at++ {
		if strings.HasPrefix(text[at:], quote+quote) {
			at++
		} else if text[at] == text[0] {
			return strings.ReplaceAll(text[1:at], quote+quote, quote), text[at+1:], true
		}
	}
	return "", text, false
}
