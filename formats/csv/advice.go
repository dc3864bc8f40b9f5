package csv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/text/chunks"
	"github.com/rugo/rugo/internal/text/infer"
)

// A flag is offered only once it has been seen to read the file, as far as adviceBytes
// beyond the bad row, without losing or mangling a row.
const adviceBytes = 64 << 20

// advised adds the ways out to the error for a bad row.
func (f *file) advised(ctx context.Context, err error) error {
	bad, ok := errors.AsType[*faultError](err)
	if !ok || bad.kind == 0 || bad.advice != nil || f.isTrial {
		return err
	}
	if located, ok := errors.AsType[*core.DataError](err); ok {
		bad.line = located.Line // The fault's own counts from its chunk.
	}
	ways := f.otherDialect(ctx, bad.fault)
	if ways == nil && bad.kind == wrongWidth {
		ways = f.otherShape(ctx, bad.fault)
	}
	bad.advice = core.Advise("%s FILE sets bad rows aside", core.Flag("rejects"))
	for i, way := range slices.Backward(ways) {
		if i == len(ways)-1 {
			bad.advice = fmt.Errorf("and %w", bad.advice)
		}
		bad.advice = fmt.Errorf("%w, %w", way, bad.advice)
	}
	return err
}

// otherDialect tries the quotes and escapes that the text near a bad row suggests.
func (f *file) otherDialect(ctx context.Context, bad fault) []error {
	l := &f.layout
	near := make([]byte, firstRead)
	n, _ := f.src.ReadAt(near, max(0, bad.offset-int64(len(`\`+"\r\n")))) // What cannot be read suggests nothing.
	has := func(text ...byte) bool { return bytes.Contains(near[:n], text) }
	escapes := has('\\', '\n') || has('\\', '\r') || has('\\', l.delimiter) || has('\\', l.quote)
	switch {
	case l.coded:
	case f.rival != "" && f.readsWith(ctx, bad, func(s *settings) { s.setDelimiter(f.rival) }):
		return []error{f.rivalAdvice()}
	case l.escape == none && escapes && f.readsWith(ctx, bad, func(s *settings) { s.escape = '\\' }):
		ways := []error{core.Advise(`%s '\' reads what a backslash escapes as data`, core.Flag("escape"))}
		if l.delimiter == '\t' {
			ways = append(ways, core.Advise("%s pgcopy reads a dump of MySQL or PostgreSQL", core.Flag("from")))
		}
		return ways
	case l.quote != '\'' && has('\'') && bad.kind == wrongWidth && f.readsWith(ctx, bad, func(s *settings) { s.quote = '\'' }):
		return []error{core.Advise(`%s "'" reads fields in single quotes`, core.Flag("quote"))}
	case bad.kind == wrongQuotes && !f.usesQuotes(ctx) && f.readsWith(ctx, bad, func(s *settings) { s.quote = none }):
		return []error{core.Advise("%s none reads quotes as data", core.Flag("quote"))}
	case bad.kind == wrongWidth && l.columns == 1 && f.readsWith(ctx, bad, func(s *settings) { s.delimiter = l.absentDelimiter() }):
		return []error{l.oneColumnAdvice()}
	}
	return nil
}

// readsWith reports whether no row is bad once the settings are changed.
func (f *file) readsWith(ctx context.Context, bad fault, change func(*settings)) bool {
	trial := &file{format: f.format, env: f.env, given: f.given, decoded: f.decoded, src: f.decoded, rows: core.Unknown, isTrial: true}
	trial.env.Note, trial.given.guessQuote = func(core.Note) {}, false
	change(&trial.given)
	if end, found, _ := search(f.decoded, bad.offset+adviceBytes, anyOffset, findLineEnd); found && end > bad.offset+adviceBytes {
		trial.src, trial.given.skipFooter = source.ReaderAt(f.src.Name(), f.decoded, end), 0
	}
	err := trial.findTable(ctx)
	if err == nil {
		_, err = trial.NumRows(ctx)
	}
	if trial.shortened != nil {
		trial.shortened.Close()
	}
	return err == nil
}

// usesQuotes reports whether one of the first rows has a field that is properly quoted.
func (f *file) usesQuotes(ctx context.Context) (found bool) {
	l, rows := &f.layout, 0
	_, _ = f.eachRow(ctx, f.start, func(r looseRow) bool { // What cannot be read shows none.
		for field := range bytes.SplitSeq(r.text, []byte{l.delimiter}) {
			found = found || r.fields > 0 && len(field) > 1 && field[0] == l.quote && field[len(field)-1] == l.quote
		}
		rows++
		return !found && rows < infer.HeadRows
	})
	return found
}

// absentDelimiter is one that is unlikely to occur.
func (l *layout) absentDelimiter() byte {
	if l.delimiter == '\t' {
		return '|'
	}
	return '\t'
}

func (l *layout) oneColumnAdvice() error {
	if l.absentDelimiter() == '|' {
		return core.Advise("%s '|' reads whole lines", core.Flag("delimiter"))
	}
	return core.Advise("%s tab reads whole lines", core.Flag("delimiter"))
}

// remainder is what the rows from a bad one on are like.
type remainder struct {
	first infer.Row
	// rows counts them all, and good those that the table could have.
	rows, good int
	reachesEnd bool
	// widest is the most fields, up to the last with a value.
	widest int
	// mayPad says that nulls at their ends would make rows of the table of them all.
	mayPad bool
}

func (f *file) remainderFrom(ctx context.Context, bad fault, shape *infer.Shape) (remainder, error) {
	l := &f.layout
	rest := remainder{reachesEnd: true, mayPad: true}
	// pieces are the fields of the short rows just above, if line breaks have cut one row into them.
	pieces := 0
	hasCutRow, isEven := false, true
	_, err := f.eachRow(ctx, place{offset: bad.offset}, func(r looseRow) bool {
		rest.rows++
		rest.reachesEnd = r.offset < bad.offset+adviceBytes
		if r.fields == int(l.commonFields) && rest.good > 0 {
			rest.good, pieces = rest.good+1, 0
			return rest.reachesEnd
		}
		row := r.cells()
		if rest.rows == 1 {
			rest.first = row
		}
		_, clashes := shape.Fit(row)
		if rest.widest = max(rest.widest, row.Filled()); l.allows(r.fields) && row.Filled() <= l.columns {
			rest.good, pieces = rest.good+arrays.OneIf(clashes == 0), 0
			return rest.reachesEnd
		}
		hasCutRow = hasCutRow || pieces > 0 && pieces+r.fields-1 == l.columns
		isEven = isEven && r.fields == len(rest.first.Cells)
		rest.mayPad = rest.mayPad && clashes == 0 && r.fields > 0
		pieces = max(pieces, 1) + r.fields - 1
		return rest.reachesEnd
	})
	// Rows that are all equally short to the end only seem to add up.
	if hasCutRow && (!isEven || rest.good > 0 || rest.rows <= 2) {
		rest.mayPad = false
	}
	return rest, err
}

// otherShape tells a footer from rows that are short or uneven.
func (f *file) otherShape(ctx context.Context, bad fault) (ways []error) {
	l, rules := &f.layout, &f.blank.Rules
	above := slices.DeleteFunc(slices.Clone(f.firstValues), func(row infer.Row) bool { return row.Line >= bad.line })
	shape := rules.ShapeOf(above)
	rest, err := f.remainderFrom(ctx, bad, shape)
	if err != nil {
		return nil
	}
	agree, clash := shape.Fit(rest.first)
	standsApart := f.followsBlankLine(bad.offset)
	// Among text alone, a row that is only short is likelier than a footer with delimiters.
	isShort := len(rest.first.Cells) > 1 && rest.widest <= l.columns || rest.rows > len(above) && rest.widest == 1
	isData := clash == 0 && (agree > 0 || isShort)
	isFooter := rest.reachesEnd && rest.good == 0 && len(above) > 0 && (standsApart || !isData)
	// Where the rows above are few, narrow and no table, it is they that are the aside.
	isPreamble := rest.rows > len(above) && rest.widest > l.columns && len(above) < infer.HeadRows/2 && !f.startsWithTable(above)
	if skip := int(bad.line - 1); isFooter && isPreamble {
		if f.readsWith(ctx, bad, func(s *settings) { s.skip, s.hasSkip = skip, true }) {
			return []error{core.Advise("%s %d reads the table that starts here", core.Flag("skip"), skip)}
		}
		return nil
	}
	if isFooter {
		ways = append(ways, core.Advise("%s %d leaves out a footer or a second table from here on", core.Flag("skip-footer"), f.given.skipFooter+rest.rows))
	}
	isRemark := len(rest.first.Cells) == 1 && bytes.ContainsAny(rest.first.Cells[0], " :")
	switch {
	case !rest.mayPad || isFooter && (standsApart || isRemark || rest.rows > 1):
	case rest.widest <= l.columns || !l.hasHeader && rest.widest <= l.mostFilled && f.isRagged():
		ways = append(ways, core.Advise("%s evens rows out with nulls at their ends", core.Flag("pad-rows")))
	case rest.widest <= l.mostFilled && f.isRagged() && f.firstRow != nil && !rules.ProvesHeader(f.firstRow.Row, above):
		ways = append(ways, core.Advise("%s %s reads rows of uneven length that have no header", core.Flag("no-header"), core.Flag("pad-rows")))
	}
	return ways
}

func (f *file) startsWithTable(values []infer.Row) bool {
	return f.firstRow != nil && f.firstRow.IsHeader && f.blank.Rules.IsTable(append([]infer.Row{f.firstRow.Row}, values...))
}

// isRagged reports whether many of the first rows differ in width. A few that are long
// are likelier to hold a delimiter without quotes.
func (f *file) isRagged() bool {
	widths := widthsOf(f.firstValues)
	_, count := commonest(widths)
	return 3*count <= 2*len(widths) && len(slices.Compact(slices.Sorted(slices.Values(append(widths, f.layout.columns))))) > 2
}

func (f *file) followsBlankLine(offset int64) bool {
	before := make([]byte, min(offset, 256))
	if core.ReadFull(f.src, before, offset-int64(len(before))) != nil {
		return false
	}
	values := bytes.TrimRight(before, " \t\r\n"+string(rune(f.layout.delimiter)))
	return chunks.CountLines(before[len(values):]) > 1
}
