package text

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// ParseStated reads TYPE or TYPE:FORM. If only the form is wrong, it returns the type with the error.
func ParseStated(spelled string) (t arrow.DataType, form string, err error) {
	p := typeParser{rest: spelled}
	if t = p.dataType(); !p.skip(":") {
		t, err = ParseType(spelled)
		return t, "", err
	}
	_, err = parseForm(p.rest, t)
	return t, p.rest, err
}

// Leniencies has a [Leniency] for each column and field of one file whose type the user
// has stated. It is safe for concurrent use. Nil has none.
type Leniencies struct {
	stated core.StatedTypes
	forms  map[string]*statedForm
	path   string
	note   func(core.Note)
	byName sync.Map
}

// NewLeniencies refuses a form that does not suit its type. Notes name the path.
func NewLeniencies(stated core.StatedTypes, path string, note func(core.Note)) (*Leniencies, error) {
	all := &Leniencies{stated: stated, forms: map[string]*statedForm{}, path: path, note: note}
	for _, name := range slices.Sorted(maps.Keys(stated.Forms)) {
		t := stated.Columns[name]
		if t == nil {
			return nil, &core.OptionError{Name: "type", Err: fmt.Errorf("%q has a form, and no type", name)}
		}
		form, err := parseForm(stated.Forms[name], t)
		if err != nil {
			return nil, &core.OptionError{Name: "type", Err: err}
		}
		all.forms[name] = form
	}
	return all, nil
}

// Of takes a column's name or a field's dotted one, and returns nil if its type is not stated.
func (all *Leniencies) Of(name string) *Leniency {
	if all == nil || !all.covers(name) {
		return nil
	}
	known, found := all.byName.Load(name)
	if !found {
		known, _ = all.byName.LoadOrStore(name, &Leniency{file: all, name: name, form: all.forms[name]})
	}
	return known.(*Leniency)
}

// covers reports whether the name has a stated type, or lies within one.
func (all *Leniencies) covers(name string) bool {
	for all.stated.Schema == nil && all.stated.Columns[name] == nil {
		dot := strings.LastIndexByte(name, '.')
		if dot < 0 {
			return false
		}
		name = name[:dot]
	}
	return true
}

// HasFormWithin reports whether the name, or a field below it, has a form.
func (all *Leniencies) HasFormWithin(name string) bool {
	for other := range all.forms {
		if other == name || strings.HasPrefix(other, name+".") {
			return true
		}
	}
	return false
}

// Leniency lets the values of one column be spelled as exports do, or in the column's
// form. All who read the column share it, so that they hold it to one way of spelling.
type Leniency struct {
	file *Leniencies
	name string
	form *statedForm

	currency atomic.Pointer[string]
	// mark and order are those of the first value that had one, where no survey has settled them.
	mark, order atomic.Uint32
	hasNoted    atomic.Bool
}

// HasForm reports whether a form replaces the type's usual spellings. l may be nil.
func (l *Leniency) HasForm() bool { return l != nil && l.form != nil }

// Epoch returns the unit of a form that counts from 1970. l may be nil.
func (l *Leniency) Epoch() (unit arrow.TimeUnit, ok bool) {
	if !l.HasForm() || l.form.kind != epochForm {
		return 0, false
	}
	return l.form.unit, true
}

// Currency returns the column's sign, which is the first that it was offered.
func (l *Leniency) Currency(offered []byte) string {
	if l.currency.Load() == nil {
		l.currency.CompareAndSwap(nil, new(string(offered)))
	}
	return *l.currency.Load()
}

// agrees settles a choice if it is still open, and reports whether it is the one given.
func agrees(choice *atomic.Uint32, given uint32) bool {
	if choice.Load() == 0 {
		choice.CompareAndSwap(0, given)
	}
	return choice.Load() == given
}

func (l *Leniency) noteShortYear() {
	if !l.hasNoted.Load() && l.hasNoted.CompareAndSwap(false, true) {
		l.file.note(core.Note{Path: l.file.path, Column: l.name, Message: fmt.Sprintf(
			"two-digit years are read as 1969 to 2068; %s with varchar keeps the text", core.Flag("type"))})
	}
}

// TypeFlag spells the flag that states a column's type, as a shell takes it.
func TypeFlag(column, typeName string) string {
	assignment := column + "=" + typeName
	needsQuotes := strings.ContainsFunc(assignment, func(r rune) bool {
		return !unicode.IsLetter(r) && !strings.ContainsRune("0123456789_.:=-", r)
	})
	if needsQuotes {
		assignment = "'" + strings.ReplaceAll(assignment, "'", `'\''`) + "'"
	}
	return fmt.Sprintf("%s %s", core.Flag("type"), assignment)
}
