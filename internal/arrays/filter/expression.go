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
	"github.com/rugo/rugo/internal/arrays"
)

// MaxNesting is how many parentheses and nots may enclose a test.
const MaxNesting = 100

// parser reads this grammar, in which words may be in any case:
//
//	or   = and {"or" and}
//	and  = not {"and" not}
//	not  = "not" not | "(" or ")" | NAME test
//	test = OPERATOR VALUE | "is" ["not"] "null" | ["not"] ("in" "(" VALUE {"," VALUE} ")"
//	       | "between" VALUE "and" VALUE | "like" VALUE | "ilike" VALUE) | ["!"] "~" VALUE
type parser struct {
	text  string
	at    int
	depth int
	// err is the first, after which the parser is at the end.
	err error
}

func parseExpression(condition string) (core.Predicate, error) {
	p := &parser{text: condition}
	expression := p.or()
	if p.rest() != "" {
		p.expected("`and`, `or` or the end")
	}
	return expression, p.err
}

func (p *parser) rest() string {
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace))
	return p.text[p.at:]
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%.200q %w", p.text, fmt.Errorf(format, args...))
	}
	p.at = len(p.text)
}

func (p *parser) expected(what string) {
	if rest := p.rest(); rest == "" {
		p.fail("ends where it needs %s", what)
	} else {
		p.fail("needs %s before %.30q", what, rest)
	}
}

// cutWords passes words or marks at the start of text, and the white space before each.
func cutWords(text string, words ...string) (rest string, found bool) {
	for _, word := range words {
		text = strings.TrimLeftFunc(text, unicode.IsSpace)
		if len(text) < len(word) || !strings.EqualFold(text[:len(word)], word) {
			return "", false
		}
		text = text[len(word):]
		if unicode.IsLetter(rune(word[0])) && text != "" && !strings.ContainsAny(text[:1], " \t\r\n()'\"") {
			return "", false
		}
	}
	return text, true
}

func startsWith(text string, words ...string) bool {
	_, found := cutWords(text, words...)
	return found
}

func (p *parser) take(words ...string) bool {
	rest, found := cutWords(p.text[p.at:], words...)
	if found {
		p.at = len(p.text) - len(rest)
	}
	return found
}

func (p *parser) or() core.Predicate  { return p.join(core.Or, p.and) }
func (p *parser) and() core.Predicate { return p.join(core.And, p.not) }

func (p *parser) join(op core.Op, operand func() core.Predicate) core.Predicate {
	operands := []core.Predicate{operand()}
	for p.take(string(op)) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return core.Predicate{Op: op, Operands: operands}
}

func negated(operand core.Predicate) core.Predicate {
	return core.Predicate{Op: core.Not, Operands: []core.Predicate{operand}}
}

func (p *parser) not() core.Predicate {
	p.depth++
	defer func() { p.depth-- }()
	if p.depth > MaxNesting+1 {
		p.fail("nests more than %d deep, which is %w", MaxNesting, core.ErrLimit)
		return core.Predicate{}
	}
	whole := p.rest()
	switch {
	case p.take("not"):
		negation := negated(p.not())
		// The word may be the start of a name.
		comparison, err := parseComparison(strings.TrimSpace(whole[:len(whole)-len(p.text[p.at:])]))
		if operand := negation.Operands[0]; err == nil && isComparison(operand) && strings.HasSuffix(comparison.Column, operand.Column) {
			negation.Column = comparison.Column
		}
		return negation
	case p.take("("):
		inner := p.or()
		if !p.take(")") {
			p.expected("`)`")
		}
		return inner
	}
	return p.test(p.name())
}

var testWords = [][]string{{"in", "("}, {"between"}, {"like"}, {"ilike"}}

// startsTest reports whether text, which follows some of a name, begins with a test.
func startsTest(text string) bool {
	if strings.ContainsAny(text[:1], "=<>~") || strings.HasPrefix(text, "!=") || strings.HasPrefix(text, "!~") {
		return true
	}
	if !unicode.IsSpace(rune(text[0])) {
		return false
	}
	if startsWith(text, "is", "null") || startsWith(text, "is", "not", "null") {
		return true
	}
	if rest, found := cutWords(text, "not"); found {
		text = rest
	}
	return slices.ContainsFunc(testWords, func(words []string) bool { return startsWith(text, words...) })
}

// bare takes text up to where ends says, or to a parenthesis that it has not opened.
func (p *parser) bare(ends func(rest string) bool) string {
	text, open, length := p.rest(), 0, 0
	for ; length < len(text); length++ {
		open += arrays.OneIf(text[length] == '(') - arrays.OneIf(text[length] == ')')
		// Of a run of spaces only the first is asked about, so that time is linear.
		isFurtherSpace := length > 0 && unicode.IsSpace(rune(text[length])) && unicode.IsSpace(rune(text[length-1]))
		if open < 0 || !isFurtherSpace && ends(text[length:]) {
			break
		}
	}
	p.at += length
	return strings.TrimSpace(text[:length])
}

func (p *parser) quoted() (string, bool) {
	inside, rest, found := cutQuoted(p.rest())
	if found {
		p.at = len(p.text) - len(rest)
	}
	return inside, found
}

func (p *parser) name() string {
	if name, found := p.quoted(); found {
		return name
	}
	name := p.bare(startsTest)
	switch {
	case name == "":
		p.expected("a column")
	case p.rest() == "" || p.rest()[0] == ')':
		p.lacksOperator(name)
	}
	return name
}

func (p *parser) lacksOperator(test string) {
	switch operator := mistypedOperator(test); {
	case operator != "":
		p.fail("has no operator in %.60q; did you mean %q?", test, operator)
	case test != strings.TrimSpace(p.text):
		p.fail("has no operator in %.60q", test)
	default:
		p.fail("has no operator: =, !=, <, <=, >, >=, in, between, like, ilike, ~, is null or is not null")
	}
}

// mistypedOperator finds a word that is one letter from an operator, and has a literal after it.
func mistypedOperator(text string) string {
	for _, match := range wordBeforeLiteral().FindAllStringSubmatch(text, -1) {
		if operator := operatorNear(strings.ToLower(match[1])); operator != "" {
			return operator
		}
	}
	return ""
}

func operatorNear(word string) string {
	for _, operator := range []string{"like", "ilike", "in", "between"} {
		if word == operator || len(word) > 2 && levenshtein.ComputeDistance(word, operator) <= 1+len(operator)/6 {
			return operator
		}
	}
	return ""
}

var wordBeforeLiteral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\s([a-zA-Z]{3,8})\s+\(?['"\d]`) })

func (p *parser) test(name string) core.Predicate {
	for _, operator := range operators {
		if p.take(operator.spelling) {
			return p.comparison(name, operator.op)
		}
	}
	switch {
	case p.take("is", "null"):
		return core.Predicate{Column: name, Op: core.IsNull}
	case p.take("is", "not", "null"):
		return core.Predicate{Column: name, Op: core.IsNotNull}
	case p.take("not"), p.take("!"):
		return negated(p.wordTest(name))
	}
	return p.wordTest(name)
}

func (p *parser) wordTest(name string) core.Predicate {
	for _, op := range []core.Op{core.Like, core.ILike, core.Matches} {
		if !p.take(string(op)) {
			continue
		}
		start, test := p.at, p.comparison(name, op)
		// Otherwise it may be part of a name or of a value: `Looks like rain = true`.
		if test.Bare && (strings.ContainsAny(test.Value, "=<>") || startsWith(test.Value, "is") || strings.HasSuffix(strings.ToLower(test.Value), " null")) {
			p.at = start
			p.expected("a pattern in quotes")
		}
		return test
	}
	switch {
	case p.take("between"):
		low := p.comparison(name, core.GreaterOrEqual)
		if !p.take("and") {
			p.expected("`and`")
		}
		high := p.comparison(name, core.LessOrEqual)
		if high.Bare && strings.ContainsAny(high.Value, "=<>") {
			p.fail("has an operator in the bound %q", high.Value)
		}
		return core.Predicate{Op: core.And, Operands: []core.Predicate{low, high}}
	case p.take("in", "("):
		return p.list(name)
	}
	p.expected("an operator")
	return core.Predicate{}
}

func (p *parser) comparison(name string, op core.Op) core.Predicate {
	if next := p.text[p.at:]; next != "" && strings.ContainsAny(next[:1], "=<>") {
		p.fail("has two operators in a row; quote the value if it begins with one")
	}
	value, isBare := p.value(func(rest string) bool {
		return unicode.IsSpace(rune(rest[0])) && (startsWith(rest, "and") || startsWith(rest, "or") || startsWith(rest, "&&") || startsWith(rest, "||"))
	})
	return core.Predicate{Column: name, Op: op, Value: value, Bare: isBare}
}

func (p *parser) value(ends func(rest string) bool) (value string, isBare bool) {
	if value, found := p.quoted(); found {
		return value, false
	}
	if value = p.bare(ends); value == "" {
		p.expected("a value ('' is the empty string)")
	}
	return value, true
}

func (p *parser) list(name string) core.Predicate {
	test := core.Predicate{Column: name, Op: core.In}
	for more := true; more; more = p.take(",") {
		value, isBare := p.value(func(rest string) bool { return rest[0] == ',' })
		if isBare && strings.EqualFold(value, "null") {
			p.fail("has null in a list, which nothing equals; use `is null`, or quotes for the word")
		}
		test.Values = append(test.Values, value)
	}
	if !p.take(")") {
		p.expected("`,` or `)`")
	}
	return test
}
