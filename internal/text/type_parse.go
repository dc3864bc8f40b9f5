package text

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays"
)

// ParseType reads a name that [TypeName] gives, in any letter case, or a common
// alias such as string, int or double.
func ParseType(name string) (arrow.DataType, error) {
	p := typeParser{rest: name}
	t := p.dataType()
	if strings.TrimSpace(p.rest) != "" {
		p.expected("the end")
	}
	if p.err != nil {
		return nil, fmt.Errorf("%q is not a type: %w", name, p.err)
	}
	return t, nil
}

// typeParser keeps its first error. From then on it finds nothing more to read,
// and its methods return placeholders.
type typeParser struct {
	rest  string
	depth int
	err   error
}

func (p *typeParser) fail(format string, args ...any) {
	if p.err == nil {
		p.rest, p.err = "", fmt.Errorf(format, args...)
	}
}

func (p *typeParser) expected(what string) {
	if p.rest == "" {
		p.fail("%s is missing", what)
	}
	p.fail("expected %s at %q", what, p.rest)
}

func (p *typeParser) skip(token string) bool {
	p.rest = strings.TrimSpace(p.rest)
	found := len(p.rest) >= len(token) && strings.EqualFold(p.rest[:len(token)], token)
	if found {
		p.rest = p.rest[len(token):]
	}
	return found
}

func (p *typeParser) expect(token string) {
	if !p.skip(token) {
		p.expected(strconv.Quote(token))
	}
}

// word reads a bare or quoted name.
func (p *typeParser) word(what string) string {
	p.rest = strings.TrimSpace(p.rest)
	if quoted, err := strconv.QuotedPrefix(p.rest); err == nil {
		p.rest = p.rest[len(quoted):]
		word, _ := strconv.Unquote(quoted)
		return word
	}
	end := strings.IndexFunc(p.rest+" ", endsWord)
	word := p.rest[:end]
	if p.rest = p.rest[end:]; word == "" {
		p.expected(what)
	}
	return word
}

func (p *typeParser) integer(what string, least, most int) int {
	value, err := strconv.Atoi(p.word(what))
	if err != nil || value < least || value > most {
		p.fail("%s must be from %d to %d", what, least, most)
		return least
	}
	return value
}

func (p *typeParser) dataType() arrow.DataType {
	name := strings.ToLower(p.word("a type"))
	switch name {
	case "json":
		return core.JSONType()
	case "uuid":
		return core.UUIDType()
	case "decimal", "numeric", "decimal128":
		return p.decimal(arrow.DECIMAL128)
	case "decimal32":
		return p.decimal(arrow.DECIMAL32)
	case "decimal64":
		return p.decimal(arrow.DECIMAL64)
	case "decimal256":
		return p.decimal(arrow.DECIMAL256)
	case "timestamp", "datetime", "timestamptz", "time", "time32", "time64", "duration":
		return p.temporal(name)
	}
	if name == "binary" && p.skip("(") {
		defer p.expect(")")
		return &arrow.FixedSizeBinaryType{ByteWidth: p.integer("the width", 0, core.MaxValueBytes)}
	}
	if p.skip("<") {
		defer p.expect(">")
		return p.nested(name)
	}
	known := []string{"decimal", "timestamp", "time", "duration", "json", "uuid"}
	for _, simple := range simpleTypes() {
		names := append(strings.Fields(simple.aliases), simple.name)
		if slices.Contains(names, name) {
			return simple.dataType
		}
		known = append(known, names...)
	}
	p.fail("use a name such as varchar, int64, float64, decimal(9,2), bool, date, timestamp or list<int64>%s", core.DidYouMean(name, known))
	return arrow.Null
}

func (p *typeParser) decimal(id arrow.Type) arrow.DataType {
	if !p.skip("(") {
		p.fail("a decimal needs its digits and scale, as in decimal(9,2)")
	}
	precision, scale := p.integer("the precision", 1, int(arrays.MaxDigits(id))), 0
	if p.skip(",") {
		scale = p.integer("the scale", -maxScale, maxScale)
	}
	p.expect(")")
	t, _ := arrow.NewDecimalType(id, int32(precision), int32(scale))
	return t
}

// maxScale bounds the zeros that one decimal can be written with.
const maxScale = 1000

func (p *typeParser) temporal(name string) arrow.DataType {
	unit, zone := arrow.Microsecond, prefixIf(name == "timestamptz", "UTC")
	isTimestamp := strings.HasPrefix(name, "timestamp") || name == "datetime"
	if p.skip("[") {
		index := slices.Index([]string{"s", "ms", "us", "ns"}, strings.ToLower(p.word("a unit")))
		if unit = arrow.TimeUnit(index); index < 0 {
			p.fail("the unit must be s, ms, us or ns")
		}
		if isTimestamp && p.skip(",") {
			p.skip("tz=")
			zone = p.word("a time zone")
		}
		p.expect("]")
	}
	switch {
	case isTimestamp:
		return &arrow.TimestampType{Unit: unit, TimeZone: zone}
	case name == "duration":
		return &arrow.DurationType{Unit: unit}
	case unit <= arrow.Millisecond:
		return &arrow.Time32Type{Unit: unit}
	}
	return &arrow.Time64Type{Unit: unit}
}

// nested reads what stands between the angle brackets.
func (p *typeParser) nested(name string) arrow.DataType {
	// The innermost value may be encoded, which is not a level of nesting.
	if p.depth++; p.depth > core.MaxDepth+1 {
		p.fail("nesting over %d deep is %w", core.MaxDepth, core.ErrLimit)
	}
	defer func() { p.depth-- }()
	switch name {
	case "list", "array":
		return arrow.ListOfField(p.element("item"))
	case "large_list":
		return arrow.LargeListOfField(p.element("item"))
	case "list_view":
		return arrow.ListViewOfField(p.element("item"))
	case "large_list_view":
		return arrow.LargeListViewOfField(p.element("item"))
	case "fixed_size_list":
		item := p.element("item")
		p.expect(",")
		return arrow.FixedSizeListOfField(int32(p.integer("the length", 1, math.MaxInt32)), item)
	case "map", "sorted_map":
		key, value := p.pair()
		t := arrow.MapOf(key, value)
		t.SetItemNullable(!p.skip("not null"))
		t.KeysSorted = name == "sorted_map"
		return t
	case "dictionary", "ordered_dictionary":
		index, value := p.pair()
		if !arrow.IsInteger(index.ID()) {
			p.fail("a dictionary's first type must be an integer")
		}
		return &arrow.DictionaryType{IndexType: index, ValueType: value, Ordered: name != "dictionary"}
	case "run_end_encoded":
		ends, value := p.pair()
		if id := ends.ID(); id != arrow.INT16 && id != arrow.INT32 && id != arrow.INT64 {
			p.fail("run ends must be int16, int32 or int64")
		}
		return arrow.RunEndEncodedOf(ends, value)
	case "struct":
		fields, _ := p.fields(false)
		return arrow.StructOf(fields...)
	case "sparse_union":
		return arrow.SparseUnionOf(p.fields(true))
	case "dense_union":
		return arrow.DenseUnionOf(p.fields(true))
	}
	p.fail("%q holds no other types, as list, struct and map do", name)
	return arrow.Null
}

func (p *typeParser) pair() (first, second arrow.DataType) {
	first = p.dataType()
	p.expect(",")
	return first, p.dataType()
}

func (p *typeParser) element(name string) arrow.Field {
	return arrow.Field{Name: name, Type: p.dataType(), Nullable: !p.skip("not null")}
}

func (p *typeParser) fields(coded bool) (fields []arrow.Field, codes []arrow.UnionTypeCode) {
	for more := !strings.HasPrefix(strings.TrimSpace(p.rest), ">"); more; more = p.skip(",") {
		name := p.word("a field's name")
		p.expect(":")
		fields = append(fields, p.element(name))
		if coded {
			p.expect("=")
			code := arrow.UnionTypeCode(p.integer("a code", 0, math.MaxInt8))
			if slices.Contains(codes, code) {
				p.fail("the code %d is repeated", code)
			}
			codes = append(codes, code)
		}
	}
	if p.err != nil {
		return nil, nil
	}
	return fields, codes
}
