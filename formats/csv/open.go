package csv

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/infer"
	"github.com/rugo/rugo/core/jsonvalue"
	"github.com/rugo/rugo/core/source"
)

func open(ctx context.Context, format Format, src core.Source, config core.OpenConfig) (*file, error) {
	s, err := parseSettings(config.Options)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	env := config.Env.WithDefaults()
	decoded, err := source.Decode(ctx, src, s.encoding, env.TempDir)
	if err != nil {
		return nil, err
	}
	s.rules.Nested = func(t arrow.DataType) (infer.Appender, error) {
		builder, err := jsonvalue.NewBuilder(env.Allocator, t)
		if err != nil {
			return nil, err
		}
		return builder, nil
	}
	f := &file{format: format, src: decoded, env: env, stated: config.Stated, reject: config.Reject, rows: core.Unknown}
	if err := f.findTable(s); err != nil {
		decoded.Close()
		return nil, core.InFile(src.Name(), err)
	}
	return f, nil
}

// findTable settles all that the start of the file decides.
func (f *file) findTable(s settings) error {
	matched, err := f.findDialect(s)
	if err != nil {
		return err
	}
	first, err := readHead(f.src, f.env, f.layout.dialect, f.start)
	if err != nil {
		return err
	}
	s.rules.Delimiter = f.layout.delimiter
	rows := first.rows
	if matched {
		f.header = infer.Header{Names: core.ColumnNames(f.stated.Schema), Data: 1}
		rows = slices.Insert(rows, 0, infer.Row{Line: f.start.line - 1, Cells: make([][]byte, len(f.header.Names))})
	} else if err := f.findHeader(&first, s); err != nil {
		return err
	}
	notes := append(f.header.Notes, f.layout.fit(&f.header, rows, s.padRows)...) //nolint:gocritic // the header's notes are not used again
	if len(rows) > 0 && f.reject == nil && !matched {
		if err := f.layout.refusePreamble(&f.header, rows, &s.rules); err != nil {
			return err
		}
	}
	if !matched {
		notes = append(notes, f.layout.doubts(s.dialect, rows[f.header.Titles:])...)
	}
	f.layout.keepPadding, f.layout.keepSpaces, f.layout.bare = f.stated.Schema != nil, matched, &bareStretch{}
	f.layout.sizes, f.multiline = sizesFor(first.rowBytes(f.header.Data), f.layout.columns), first.multiline
	if f.blank, err = infer.NewTable(f.header, s.rules, f.stated); err != nil {
		return err
	}
	f.blank.Dialect = f.findings(rows)
	if s.escape == 0 && f.layout.escape != none {
		notes = append(notes, core.Note{Message: "quotes are escaped by backslashes; --escape none reads those as data"})
	}
	f.note(notes...)
	return nil
}

// findDialect also moves the start past the lines that are no part of the table.
// It reports whether it has passed a header that is the stated schema's.
func (f *file) findDialect(s settings) (matched bool, err error) {
	schema, usual := f.stated.Schema, f.format.delimiter()
	if f.start, err = skipLines(f.src, place{line: 1}, s.skip); err != nil {
		return false, err
	}
	text, err := peek(f.src, f.start.offset, longestHeader(schema))
	if err != nil {
		return false, err
	}
	pass := func(length int) {
		f.start = place{f.start.offset + int64(length), f.start.line + source.CountLines(text[:length])}
		text = text[length:]
	}
	if schema != nil && s.header != infer.NoHeader {
		if d, length, ok := matchHeader(s.dialect, usual, text, schema); ok {
			f.layout.dialect = d
			pass(length)
			return true, nil
		}
	}
	if declared, ok := declaredDelimiter(text); ok {
		if pass(afterLineEnd(text, indexLineEnd(text))); s.delimiter == 0 && declared != s.quote && declared != s.escape {
			s.delimiter = declared
		}
	}
	f.layout.dialect = sniff(s.dialect, usual, text, &s.rules)
	return false, nil
}

// findHeader moves the start to the first row of values.
func (f *file) findHeader(first *head, s settings) error {
	schema := f.stated.Schema
	f.header = infer.FindHeader(first.rows, s.header, s.hasSkip, &s.rules)
	if schema != nil && f.header.Data == f.header.Titles && s.header == infer.GuessHeader {
		if named := infer.FindHeader(first.rows, infer.HasHeader, s.hasSkip, &s.rules); len(named.Names) > 0 && schema.HasField(named.Names[0]) {
			f.header = named
		}
	}
	h := &f.header
	if first.fault != nil && (len(first.rows) == 0 || first.fault.line < first.rows[h.Titles].Line) {
		return first.fault.asError()
	}
	switch {
	case len(first.rows) == 0:
		f.empty = true
	case h.Data == h.Titles:
		f.start = first.starts[h.Data]
	default:
		f.start = first.ends[h.Titles]
		if bad, ok := encodingFault(bytes.Join(first.rows[h.Titles].Cells, []byte{' '})); ok {
			bad.line += first.rows[h.Titles].Line
			return bad.asError()
		}
		if i := slices.IndexFunc(first.rows[h.Titles].Cells, func(cell []byte) bool { return bytes.IndexByte(cell, 0) >= 0 }); i >= 0 {
			return &core.DataError{Line: first.rows[h.Titles].Line, Err: fmt.Errorf(
				"the name of column %d has a zero byte; if the file is text, name its encoding, as in --encoding utf-16le", i+1)}
		}
	}
	// A file with no names of its own takes the schema's, in order.
	if schema != nil && h.Data == h.Titles && (f.empty || len(h.Names) == schema.NumFields()) {
		h.Names, h.Unnamed = core.ColumnNames(schema), 0
	}
	return nil
}

func (f *file) findings(rows []infer.Row) []core.Finding {
	header := "none"
	if f.layout.hasHeader {
		header = "line " + strconv.FormatInt(rows[f.header.Titles].Line, 10)
	}
	return append(f.layout.findings(), core.Finding{Name: "header", Value: header}, core.Finding{Name: "encoding", Value: f.src.Encoding})
}
