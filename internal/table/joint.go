package table

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/lower"
	"github.com/rugo/rugo/internal/arrays/metadata"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/notes"
)

// MismatchError is a file whose columns do not fit those of the files before it.
type MismatchError struct {
	Path, Column string
	// Reason reads on from the column's name.
	Reason string

	flags []core.Flag
}

func (e *MismatchError) Error() string {
	return fmt.Sprintf("%s: column %q %s", e.Path, e.Column, e.Reason)
}

// joint is the schema that holds the files added so far.
type joint struct {
	config Config
	// sparse says that in every file an absent column is only a null.
	sparse bool
	// expected are the columns of a stated schema, which a file may lack, or have in another order.
	expected      []arrow.Field
	files         int
	first         string
	columns       []*jointColumn
	byName        map[string]*jointColumn
	metadata      map[string]string
	firstMetadata arrow.Metadata
	// disputed are the metadata keys on which files differ.
	disputed map[string]bool
}

type jointColumn struct {
	arrow.Field
	// origin is the file that gave the column its first type.
	origin string
	// lackedBy is the first file without a column that is expected.
	lackedBy string
	empty    bool
	// retyped says that some file has, and so describes, another type.
	retyped bool
	files   int
	types   []string
}

func newJoint(config Config, parts []*part) *joint {
	sparse := !slices.ContainsFunc(parts, func(p *part) bool { return !p.format.Sparse })
	return &joint{config: config, sparse: sparse, byName: map[string]*jointColumn{}, disputed: map[string]bool{}}
}

func (j *joint) expect(fields []arrow.Field) {
	j.expected = fields
	for _, field := range fields {
		if t := j.config.Stated.Columns[field.Name]; t != nil {
			field.Type, field.Nullable = t, true
		}
		j.column(field)
	}
}

// column finds or adds one.
func (j *joint) column(field arrow.Field) *jointColumn {
	if j.byName[field.Name] == nil {
		j.byName[field.Name] = &jointColumn{Field: field}
		j.columns = append(j.columns, j.byName[field.Name])
	}
	return j.byName[field.Name]
}

func (j *joint) checkExpected(path string, schema *arrow.Schema) error {
	for _, field := range j.expected {
		c := j.byName[field.Name]
		switch {
		case schema.HasField(field.Name):
		case !c.Nullable:
			return mismatch(path, field.Name, "is missing, and the stated schema allows it no nulls")
		case c.lackedBy == "":
			c.lackedBy = path
		}
	}
	return nil
}

func (j *joint) add(p *part) error {
	path, schema := p.Path, p.schema
	if schema.NumFields() == 0 {
		return nil // an empty text file
	}
	if j.files++; j.files == 1 {
		j.first, j.firstMetadata, j.metadata = path, schema.Metadata(), schema.Metadata().ToMap()
	} else if !j.config.Union && !j.sparse && j.expected == nil {
		if err := j.checkNames(p); err != nil {
			return err
		}
	}
	if err := j.checkExpected(path, schema); err != nil {
		return err
	}
	j.joinMetadata(schema.Metadata().ToMap())
	for _, field := range schema.Fields() {
		if _, err := core.ColumnIndex(schema, field.Name); err != nil {
			return core.InFile(path, err)
		}
		if err := j.addField(path, field, p.empty[field.Name]); err != nil {
			return err
		}
	}
	return nil
}

func (j *joint) joinMetadata(entries map[string]string) {
	for key, known := range j.metadata {
		entry, found := entries[key]
		if joined, holds := metadata.Join(key, known, entry); found && holds {
			j.metadata[key] = joined
		} else {
			delete(j.metadata, key)
			j.disputed[key] = true
		}
	}
	for key := range entries {
		if _, kept := j.metadata[key]; !kept {
			j.disputed[key] = true
		}
	}
}

// Flags is for [core.FlagsOf].
func (e *MismatchError) Flags() []core.Flag { return e.flags }

func mismatch(path, column, reason string) *MismatchError {
	return &MismatchError{Path: path, Column: column, Reason: reason}
}

// offer adds a way out. The words have a verb for the flag.
func (e *MismatchError) offer(words string, flag core.Flag) *MismatchError {
	e.Reason += fmt.Sprintf(words, flag)
	e.flags = append(e.flags, flag)
	return e
}

func (e *MismatchError) offerUnion() error {
	return e.offer("; %s matches columns by name and widens their types", "union")
}

func (j *joint) checkNames(p *part) error {
	path, schema := p.Path, p.schema
	if !slices.ContainsFunc(j.columns, func(c *jointColumn) bool { return schema.HasField(c.Name) }) {
		// A union would only set the two side by side.
		stray := mismatch(path, j.columns[0].Name, "is missing, like every other of "+j.first+"; a glob can leave a stray file out")
		if p.first != nil {
			return stray.offer(", and %s reads files that all lack a header", "no-header")
		}
		return stray
	}
	for _, c := range j.columns {
		if !schema.HasField(c.Name) {
			return mismatch(path, c.Name, "is missing, but "+j.first+" has it").offerUnion()
		}
	}
	for i, name := range core.ColumnNames(schema) {
		if j.byName[name] == nil {
			return mismatch(path, name, "is not in "+j.first).offerUnion()
		}
		if i < len(j.columns) && j.columns[i].Name != name {
			reason := fmt.Sprintf("stands where %s has %q", j.first, j.columns[i].Name)
			return mismatch(path, name, reason).offerUnion()
		}
	}
	return nil
}

func (j *joint) addField(path string, field arrow.Field, empty bool) error {
	c := j.column(field)
	c.retyped = c.retyped || !arrow.TypeEqual(c.Type, field.Type)
	if c.files++; c.files == 1 || c.empty && !empty {
		c.Type, c.origin, c.types, c.empty = field.Type, path, []string{text.LogicalName(field.Type)}, empty
	}
	c.Nullable = c.Nullable || field.Nullable
	if empty || arrow.TypeEqual(c.Type, field.Type) {
		return nil
	}
	name := text.LogicalName(field.Type)
	wide, widens := lower.Widen(c.Type, field.Type)
	reason := fmt.Sprintf("is %s, but %s in %s", name, c.types[0], c.origin)
	switch {
	case !widens:
		return mismatch(path, c.Name, reason+", and no type holds both without loss")
	case name != c.types[0] && !j.config.Union:
		return mismatch(path, c.Name, reason).offerUnion()
	case !slices.Contains(c.types, name):
		c.types = append(c.types, name)
	}
	c.Type = wide
	return nil
}

// finish reports what was done to make the files fit.
func (j *joint) finish() *arrow.Schema {
	note := j.config.Env.Note
	var (
		fields []arrow.Field
		lacked []core.Note
	)
	for _, c := range j.columns {
		c.Nullable = c.Nullable || c.files < j.files
		if c.lackedBy != "" {
			lacked = append(lacked, core.Note{Path: c.lackedBy, Column: c.Name, Message: "the stated schema has it and the file does not, so it is null"})
		} else if c.files < j.files && !j.sparse {
			note(core.Note{Column: c.Name, Message: fmt.Sprintf("filled with nulls for the %d of %d files that lack it", j.files-c.files, j.files)})
		}
		if len(c.types) > 1 {
			note(core.Note{Column: c.Name, Message: fmt.Sprintf("widened to %s, from %s", text.LogicalName(c.Type), strings.Join(c.types, " and "))})
		}
		fields = append(fields, c.Field)
	}
	if len(lacked) > 0 {
		note(notes.First(lacked))
	}
	if len(j.disputed) > 0 {
		note(core.Note{Message: "left out file metadata on which the inputs differ: " + strings.Join(slices.Sorted(maps.Keys(j.disputed)), ", ")})
	}
	return j.described(fields)
}

// described gives the fields what holds for them of the files' metadata.
func (j *joint) described(fields []arrow.Field) *arrow.Schema {
	before := slices.Clone(fields)
	for i, c := range j.columns {
		if c.retyped {
			before[i].Type = arrow.Null
		}
	}
	schema := metadata.Follow(arrow.NewSchema(before, new(arrow.MetadataFrom(j.metadata))), fields)
	if metadata.LosesLabels(j.firstMetadata, schema.Metadata()) {
		j.config.Env.Note(core.Note{Message: metadata.LabelsLeftOut})
	}
	return schema
}
