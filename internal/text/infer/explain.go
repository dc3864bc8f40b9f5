package infer

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/dustin/go-humanize"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/notes"
)

// Explain implements [core.Evidence].
func (e *Evidence) Explain() core.Explanation {
	reasons := make([]string, len(e.Plans))
	h := e.table.habits()
	for i := range e.Plans {
		reasons[i] = e.reason(i, h)
	}
	return core.Explanation{Dialect: e.table.Dialect, Reasons: reasons}
}

func (w witness) String() string {
	return fmt.Sprintf("line %s holds %q", humanize.Comma(w.line), w.value)
}

func (e *Evidence) reason(column int, h habits) string {
	c, plan := &e.table.Columns[column], &e.Plans[column]
	if e.table.IsStated(column) {
		return "the type was stated"
	}
	if _, f := h.read(c.facts); !arrow.TypeEqual(f.dataType(), plan.Field.Type) {
		return "of its values in the other files"
	}
	if plan.IsText() {
		return c.whyText()
	}
	// The most demanding of the traits that the type answers to.
	for _, cause := range []traits{beyondFloat, fraction, beyondInt, needsNanos, orderProofs, markProofs, triples} {
		if w, ok := c.first(cause); ok && (cause != beyondFloat || plan.Field.Type.ID() == arrow.DECIMAL128) {
			return w.String()
		}
	}
	if w, ok := c.first(isTimestamp); ok && c.facts.any(isDate) {
		return w.String()
	}
	return "every value is " + describe(c.facts.traits)
}

func describe(t traits) string {
	switch {
	case t.any(isBool):
		return "true or false"
	case t.any(isBytes):
		return "bytes in hexadecimal"
	case t.any(isNumber):
		return "an integer"
	case t.any(isTimestamp):
		return "a date and time"
	case t.any(isZoned):
		return "a date and time with an offset"
	case t.any(isDate):
		return "a date"
	}
	return "a time of day"
}

func (c *Column) whyText() string {
	if c.IsText() {
		return c.lastWitness().String()
	}
	if w, doubt := c.doubt(); doubt != "" {
		return w.String() + ", and " + doubt
	}
	if w, ok := c.first(bareExponent | spaced | plusWhole); ok && c.facts.looksLikeCodes() {
		return w.String() + ", which may be a code"
	}
	switch {
	case c.facts.any(isNumber):
		return c.lastWitness().String()
	case c.facts.any(isNullWord):
		return c.lastWitness().String() + ", and no line holds a number, date or bool"
	}
	return "it has no values"
}

// lastWitness is, for a column that can only be text, the value that made it so.
func (c *Column) lastWitness() witness { return c.witnesses[len(c.witnesses)-1] }

// doubt says what is left unproven in a column that might have had a type.
func (c *Column) doubt() (witness, string) {
	if w, ok := c.first(eitherOrder); ok && !c.facts.any(orderProofs) {
		return w, "no value shows whether day or month comes first"
	}
	if w, ok := c.first(triples); ok && !c.facts.any(markProofs) {
		return w, "no value shows which mark is the decimal one"
	}
	if w, ok := c.first(needsComma); ok && c.facts.dataType().ID() != arrow.STRING {
		return w, "commas part this file's fields"
	}
	return witness{}, ""
}

// Notes tells of those of the columns that narrowly missed a type; nil is all of
// them. There is at most one note for each cause.
func (e *Evidence) Notes(path string, columns []int) []core.Note {
	if columns == nil {
		_, columns, _ = core.Project(e.schema, nil)
	}
	var all []core.Note
	ways := map[core.Note]string{}
	for _, column := range columns {
		if kind, flags := e.offer(column); flags != "" {
			if shared := e.shared[e.table.Names[column]]; shared != nil && shared.noted != e.table {
				continue
			}
			w := e.table.Columns[column].relaxed.first
			message := fmt.Sprintf("read as text, though every value is %s, such as %q; %s reads them", kind, w.value, flags)
			note := core.Note{Path: path, Line: w.line, Column: e.table.Names[column], Message: message}
			all = append(all, note)
			ways[note] = kind
		} else if w, cause, way := e.nearMiss(column); way != "" {
			message := fmt.Sprintf("read as text because of %q%s; %s", w.value, cause, way)
			note := core.Note{Path: path, Line: w.line, Column: e.table.Names[column], Message: message}
			all = append(all, note)
			ways[note] = way
		}
	}
	return notes.Fold(all, func(note core.Note) string { return ways[note] })
}

func (e *Evidence) offer(column int) (kind, flags string) {
	if plan := &e.Plans[column]; !plan.IsText() || plan.Stated {
		return "", ""
	}
	if shared := e.shared[e.table.Names[column]]; shared != nil {
		return e.table.offer(column, &shared.relaxed)
	}
	return e.table.offer(column, &e.table.Columns[column].relaxed)
}

func (e *Evidence) nearMiss(column int) (w witness, cause, flag string) {
	c, plan := &e.table.Columns[column], &e.Plans[column]
	switch {
	case !plan.IsText() || plan.Stated:
	case c.facts.all(orderProofs):
		return c.lastWitness(), ", as earlier dates have day and month the other way round", "--type with --date-order and --rejects sets such rows aside"
	case c.facts.all(markProofs):
		return c.lastWitness(), ", as earlier numbers have the other decimal mark", "--type with --decimal and --rejects sets such rows aside"
	case c.IsText():
		share := e.table.wordShares[column]
		w = c.lastWitness()
		isOdd := w.any(isWord)
		// Among dates or bools, NaN is a word like any other.
		if nan, ok := c.first(notFinite); ok && !isOdd && c.facts.any(typedClasses&^isNumber) {
			w, isOdd = nan, true
		}
		if isOdd && (share == fewWords || share == noWords && c.facts.any(typedClasses)) {
			return w, " among values of another type", "--null names a word for null, and --type states a type"
		}
	default:
		if w, cause = c.doubt(); w.any(eitherOrder) {
			return w, ": " + cause, "--date-order decides"
		} else if cause != "" && (w.any(triples) || e.table.Rules.Delimiter == ',') {
			return w, ": " + cause, "--decimal decides"
		}
		if w, ok := c.first(spaced); ok && c.facts.looksLikeCodes() {
			return w, ": no fraction shows that it is a number", "--type states a type"
		}
	}
	return w, "", ""
}

// Borrower is evidence that may rest on that of other files.
type Borrower interface {
	// Borrowings tells of the columns whose notation only other files have proven.
	Borrowings(path string) []core.Note
}

// Borrowings implements [Borrower].
func (e *Evidence) Borrowings(path string) (notes []core.Note) {
	own := e.table.habits()
	for i, plan := range e.Plans {
		c := &e.table.Columns[i]
		add := func(w witness, message string) {
			notes = append(notes, core.Note{Path: path, Line: w.line, Column: plan.Field.Name, Message: message})
		}
		if w, ok := c.first(eitherOrder); ok && !c.facts.any(orderProofs) && plan.order != text.NoOrder {
			first := map[text.DateOrder]string{text.DayFirst: "day", text.MonthFirst: "month"}[plan.order]
			add(w, "no date here shows its order, so the "+first+" comes first, as in the other files; --date-order decides")
		}
		if w, ok := c.first(triples); ok && !plan.Stated && plan.mark != 0 && plan.mark != own.markFor(c.facts) {
			add(w, fmt.Sprintf("no number here shows its decimal mark, so that is %q, as in the other files; --decimal decides", plan.mark))
		}
	}
	return notes
}
