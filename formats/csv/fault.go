package csv

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/core/text"
)

// fault is a bad row.
type fault struct {
	line   int64
	column string
	// reason says what is wrong, and advice what to do about it.
	reason error
	advice string
	text   []byte
}

// encodingFault gives the line within a row of its first byte that is not UTF-8.
func encodingFault(row []byte) (fault, bool) {
	if text.ValidUTF8(row) {
		return fault{}, false
	}
	valid := 0
	for marked := bytes.ToValidUTF8(row, []byte{0}); marked[valid] == row[valid]; {
		valid++
	}
	return fault{
		line:   source.CountLines(row[:valid]),
		reason: fmt.Errorf("byte 0x%02X is not UTF-8", row[valid]),
		advice: "name the file's encoding, as in --encoding windows-1252",
	}, true
}

func (l *layout) widthFault(fields int, row []byte) fault {
	has := "the header has"
	wanted := l.headerFields
	if l.mostFields < l.headerFields || !l.hasHeader {
		has, wanted = "the rows above have", l.mostFields
	}
	count := text.Plural(fields, "field")
	if fields > core.MaxColumns {
		count = fmt.Sprintf("over %d fields", core.MaxColumns)
	}
	return fault{reason: fmt.Errorf("%s, but %s %d", count, has, wanted), advice: l.widthAdvice(fields, row) + ", and " + rejectsAdvice}
}

// widthAdvice names the flag that is likeliest to read the whole file.
func (l *layout) widthAdvice(fields int, row []byte) string {
	switch tooMany := fields > l.columns; {
	case tooMany && l.quote != '\'' && bytes.Count(row, []byte{'\''})%2 == 0 && bytes.Contains(row, []byte{l.delimiter, '\''}):
		return `--quote "'" reads fields in single quotes`
	case tooMany && l.columns == 1:
		return "--skip N passes over lines above a table, " + l.oneColumnAdvice()
	case l.mostFilled > l.columns && fields <= l.mostFilled:
		return "--no-header --pad-rows reads rows of uneven length"
	case !tooMany, len(bytes.TrimRight(row, string(l.delimiter))) <= len(row)-(fields-l.columns):
		return "--pad-rows evens rows out with nulls"
	}
	return "--skip N passes over lines above a table"
}

func (l *layout) oneColumnAdvice() string {
	if l.delimiter == '\t' {
		return "--delimiter '|' reads whole lines"
	}
	return "--delimiter tab reads whole lines"
}

const rejectsAdvice = "--rejects FILE sets bad rows aside"

func (l *layout) quoteFault(why verdict) fault {
	f := fault{advice: "--quote none reads quotes as data, and " + rejectsAdvice}
	switch why {
	case backslashedQuote:
		f.reason, f.advice = errors.New("a quote follows a backslash in a quoted field"), `--escape '\' reads it`
	case brokenQuote:
		f.reason = errors.New("a quote opens here, and is not closed at the end of a field")
	case cutShort:
		f.reason, f.advice = errors.New("the file ends in an escape"), rejectsAdvice
	default:
		f.reason = errors.New("a quote opens here, and is never closed")
	}
	return f
}

func (f fault) asError() error {
	err := f.reason
	if f.advice != "" {
		err = fmt.Errorf("%w; %s", err, f.advice)
	}
	return &core.DataError{Line: f.line, Column: f.column, Err: err}
}
