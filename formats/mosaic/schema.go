package mosaic

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// A schema is the content of the schema block.
type schema struct {
	// fields are in sorted order, by which the rest of a file refers to them.
	fields []Field
	// order has the sorted index of each of the user's columns.
	order   []int
	buckets int
	// original is the encoded Arrow schema that this one was lowered from, if any.
	original []byte
}

// tailMark starts what rugo adds to the schema block. Other readers stop before it.
const tailMark = "RUGO:ARROW:1"

// newSchema lays out a lowered schema in at most so many buckets.
func newSchema(from *arrow.Schema, buckets int) (*schema, error) {
	n := from.NumFields()
	s := &schema{fields: make([]Field, n), order: make([]int, n), buckets: max(1, min(buckets, n))}
	names := core.ColumnNames(from)
	sorted := make([]int, n)
	for i := range sorted {
		sorted[i] = i
	}
	slices.SortFunc(sorted, func(a, b int) int { return strings.Compare(names[a], names[b]) })
	for i, position := range sorted {
		field, err := newField(from.Field(position), 0)
		if err != nil {
			return nil, &core.DataError{Column: field.Name, Err: err}
		}
		s.fields[i], s.order[position] = field, i
	}
	return s, s.check()
}

func (s *schema) check() error {
	seen := make(map[string]bool, len(s.fields))
	fields, leaves, nameBytes := 0, 0, 0
	for i := range s.fields {
		name := s.fields[i].Name
		if seen[name] {
			return &core.DataError{Column: name, Err: errors.New("several columns have this name")}
		}
		seen[name] = true
		ownFields, ownLeaves := s.fields[i].count()
		fields, leaves, nameBytes = fields+ownFields, leaves+ownLeaves, nameBytes+len(name)
	}
	switch {
	case leaves > core.MaxColumns || fields > maxFields:
		return errTooManyColumns
	case nameBytes > maxNameBytes:
		return errLongNames
	}
	return nil
}

func (s *schema) bucketOf(sorted int) int { return sorted * s.buckets / len(s.fields) }

// span returns the sorted indexes of a bucket's columns.
func (s *schema) span(bucket int) (from, to int) {
	first := func(bucket int) int { return (bucket*len(s.fields) + s.buckets - 1) / s.buckets }
	return first(bucket), first(bucket + 1)
}

func (s *schema) arrow() *arrow.Schema {
	fields := make([]arrow.Field, len(s.order))
	for i, sorted := range s.order {
		fields[i] = s.fields[sorted].arrow()
	}
	return arrow.NewSchema(fields, nil)
}

func (s *schema) payload() []byte {
	names := make([][]byte, len(s.fields))
	for i := range names {
		names[i] = []byte(s.fields[i].Name)
	}
	mode, names := codeNames(names)
	dst := append(appendCount(appendCount(nil, len(s.fields)), s.buckets), mode...)
	var previous []byte
	for i, name := range names {
		dst = s.fields[i].appendType(appendFrontCoded(dst, previous, name))
		previous = name
	}
	at := 0
	for _, sorted := range s.order {
		dst, at = binary.AppendVarint(dst, int64(sorted-at)), sorted
	}
	if s.original != nil {
		dst = appendSized(append(dst, tailMark...), s.original)
	}
	return dst
}

func parseSchema(payload []byte) (*schema, error) {
	c := &cursor{rest: payload}
	n := c.items(4)
	s := &schema{buckets: c.count()}
	switch {
	case n > core.MaxColumns:
		return nil, errTooManyColumns
	case s.buckets > core.MaxColumns:
		return nil, fmt.Errorf("there are more than %d buckets: %w", core.MaxColumns, core.ErrLimit)
	}
	names, types := newNameReader(c), fieldReader{cursor: c}
	s.fields = make([]Field, n)
	for i := 0; i < n && c.err == nil; i++ {
		s.fields[i] = types.field(names.next(c), 0)
	}
	s.order = parseOrder(c, n)
	if bytes.HasPrefix(c.rest, []byte(tailMark)) {
		c.take(len(tailMark))
		s.original = bytes.Clone(c.sized())
	}
	if c.err != nil {
		return nil, c.err
	}
	return s, s.check()
}

func parseOrder(c *cursor, n int) []int {
	order, seen := make([]int, n), make([]bool, n)
	hasSteps := len(c.rest) > 0
	var at int64
	for i := range order {
		if hasSteps {
			at += c.zigzag()
		} else {
			at = int64(i)
		}
		if at < 0 || at >= int64(n) || seen[at] {
			c.fail(errors.New("its column order does not list each column once"))
			return nil
		}
		order[i], seen[at] = int(at), true
	}
	return order
}

// A physical column is a run of cells in a bucket: the values of a field, or
// the lengths of an array or a map.
type physical struct {
	*Field
	kind kind
	// owner is the place in the bucket of the top-level column that this is, or
	// is part of.
	owner int
	// children are places in the bucket.
	children []int
}

// A bucketPlan lists a bucket's physical columns: first one for each top-level
// column, then the children of each, depth first.
type bucketPlan struct {
	number   int
	first    int // the sorted index of its first column
	topLevel int
	columns  []physical
}

func (s *schema) planBucket(number int) *bucketPlan {
	from, to := s.span(number)
	b := &bucketPlan{number: number, first: from, topLevel: to - from}
	for i := range b.topLevel {
		b.add(&s.fields[from+i], i)
	}
	for i := range b.topLevel {
		b.addChildren(i)
	}
	return b
}

func (b *bucketPlan) add(field *Field, owner int) int {
	b.columns = append(b.columns, physical{Field: field, kind: kindOf(field.Type), owner: owner})
	return len(b.columns) - 1
}

func (b *bucketPlan) addChildren(parent int) {
	fields := b.columns[parent].Children
	for i := range fields {
		child := b.add(&fields[i], b.columns[parent].owner)
		b.columns[parent].children = append(b.columns[parent].children, child)
		b.addChildren(child)
	}
}

func (b *bucketPlan) childCount() int { return len(b.columns) - b.topLevel }

// inColumn makes err name the top-level column of a physical one.
func (b *bucketPlan) inColumn(place int, err error) error {
	return &core.DataError{Column: b.columns[b.columns[place].owner].Name, Err: err}
}
