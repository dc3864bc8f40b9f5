package csv

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/chunks"
	"github.com/rugo/rugo/internal/text/infer"
)

func (f *file) Scan(ctx context.Context, scan core.Scan) (core.Reader, error) {
	// A name that no row could add is refused before any is read.
	columns, err := f.indexes(scan.Unspelled().Columns)
	if err != nil {
		return nil, err
	}
	r := &reader{file: f, scan: scan, columns: columns}
	if scan.Evidence != nil {
		err = r.startWithEvidence(ctx)
	} else {
		err = r.start(ctx)
	}
	if err != nil {
		return nil, f.located(ctx, err)
	}
	return chunks.NewReader(r.pass.task.schema, r.pass.Pass, r), nil
}

func (f *file) indexes(names []string) ([]int, error) {
	if names == nil {
		return nil, nil
	}
	fields := make([]arrow.Field, len(f.blank.Names))
	for i, name := range f.blank.Names {
		fields[i] = arrow.Field{Name: name, Type: arrow.Null}
	}
	_, columns, err := core.Project(arrow.NewSchema(fields, nil), names)
	return columns, err
}

// start finds the types as cheaply as the scan allows.
func (r *reader) start(ctx context.Context) (err error) {
	f := r.file
	if err := f.prepare(ctx); err != nil {
		return err
	}
	open := f.unsettled(r.columns)
	switch {
	case len(open) > 0 && r.scan.Limit > 0:
		table, err := f.observe(ctx, f.known, open, f.start, r.scan.Limit)
		if err != nil {
			return err
		}
		r.begin(table, table.Settle(), nil)
		return nil
	case len(open) > 0 && r.scan.Guess && f.mayGuess(open):
		if r.guessed, err = f.sample(ctx, open); err != nil {
			return err
		}
		r.gathered = f.known.Clone()
		r.begin(f.known, r.guessed.Settle(), open)
		return nil
	}
	if err := f.settle(ctx, r.columns); err != nil {
		return err
	}
	evidence := f.known.Settle()
	r.begin(f.known, evidence, nil)
	f.note(evidence.Notes("", r.columns)...)
	return nil
}

// mayGuess is false if a stated column is in doubt, for its misfits are errors.
func (f *file) mayGuess(open []int) bool {
	size := f.src.KnownSize()
	return (size == core.Unknown || size-f.start.offset >= f.layout.guessBytes) &&
		!slices.ContainsFunc(open, func(column int) bool { return f.blank.IsStated(column) && column < f.layout.columns-f.header.Unnamed })
}

// startWithEvidence takes evidence that is not of this file's columns as a stated schema.
func (r *reader) startWithEvidence(ctx context.Context) (err error) {
	f := r.file
	names := core.ColumnNames(r.scan.Evidence.Schema())
	own := len(names) <= len(f.blank.Names) && len(names) >= len(f.blank.Names)-f.header.Unnamed && slices.Equal(names, f.blank.Names[:len(names)])
	if evidence, ok := infer.Planned(r.scan.Evidence); ok && own {
		if f.reject != nil {
			if err := f.prepare(ctx); err != nil {
				return err
			}
		}
		r.begin(f.blank, evidence, nil)
		f.note(evidence.Notes("", r.columns)...)
		return nil
	}
	restated := *f
	restated.known, restated.checks = nil, nil
	if restated.blank, err = infer.NewTable(f.header, f.blank.Rules, core.StatedTypes{Schema: r.scan.Evidence.Schema()}); err != nil {
		return err
	}
	r.file = &restated
	return r.start(ctx)
}

// begin starts the pass. The open columns are watched for values that the
// evidence does not allow for.
func (r *reader) begin(basis *infer.Table, evidence *infer.Evidence, open []int) {
	f := r.file
	t := &task{basis: basis, checks: f.checks, keepGoing: f.reject != nil}
	t.outputs, t.schema = r.outputs(evidence)
	isOpen := make([]bool, f.layout.columns)
	for _, column := range open {
		isOpen[column] = true
	}
	for i := range t.outputs {
		out := &t.outputs[i]
		out.settled = !isOpen[out.column]
		t.watched = append(t.watched, out.column)
	}
	for _, column := range t.watched {
		isOpen[column] = false
	}
	for _, column := range open {
		if isOpen[column] {
			t.watched = append(t.watched, column)
		}
	}
	r.open = open
	r.pass = f.newPass(t, f.start, r.scan.Limit)
}

// outputs plans the columns that the scan wants, and after them those that it wants typed.
func (r *reader) outputs(evidence *infer.Evidence) ([]output, *arrow.Schema) {
	f := r.file
	shown := r.columns[:len(r.scan.Columns)]
	if r.columns == nil {
		shown = f.all()[:len(evidence.Plans)]
	}
	metadata, sameDelimiter := f.dialectFor(r.scan.SpellFor)
	// One column alone shows no delimiter, so its commas would be taken for one.
	sameDelimiter = sameDelimiter && (len(shown) > 1 || f.layout.delimiter == ',')
	var (
		outputs []output
		fields  []arrow.Field
	)
	add := func(column int, maySpell bool) {
		plan := &infer.Plan{Field: arrow.Field{Name: f.blank.Names[column], Type: arrow.BinaryTypes.String, Nullable: true}}
		if column < len(evidence.Plans) {
			plan = &evidence.Plans[column]
		}
		field := plan.Field
		spelled := core.IsSpelled(field) || maySpell && plan.KeepsSpelling(sameDelimiter)
		if spelled {
			field.Type = arrow.BinaryTypes.String
			field.Metadata = arrow.NewMetadata([]string{core.SpelledKey}, []string{"csv"})
		}
		outputs = append(outputs, output{column: column, plan: plan, spelled: spelled})
		fields = append(fields, field)
	}
	for _, column := range shown {
		add(column, r.scan.SpellFor != nil)
	}
	for _, name := range r.scan.Typed {
		column := slices.Index(f.blank.Names, name)
		if at := slices.Index(shown, column); column >= 0 && (at < 0 || outputs[at].spelled) {
			add(column, false)
		}
	}
	return outputs, arrow.NewSchema(fields, metadata)
}

// dialectFor returns the metadata that hands the delimiter to a writer of the
// same format, and whether the destination will then have that delimiter.
func (f *file) dialectFor(destination *core.Destination) (*arrow.Metadata, bool) {
	if destination == nil {
		return nil, false
	}
	var metadata *arrow.Metadata
	delimiter := ","
	if destination.Format == "tsv" || f.format.Copy {
		delimiter = "\t"
	}
	if (destination.Format == "tsv") == f.format.Tabs && !f.format.Copy && f.longDelimiter != runsOfSpaces {
		delimiter = f.delimiterName()
		metadata = new(arrow.NewMetadata([]string{delimiterKey}, []string{delimiter}))
	}
	if destination.Options.Has("delimiter") {
		// A bad one is for the writer to refuse.
		delimiter, _ = parseDelimiter(destination.Options.String("delimiter"))
	}
	return metadata, delimiter == f.delimiterName()
}
