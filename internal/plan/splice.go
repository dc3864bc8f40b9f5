package plan

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/table"
)

// Receiver takes the rows of a plan, decoded or not.
type Receiver interface {
	// Room is how many rows the output at hand can yet take.
	Room() int64
	// Splice has do append so many rows, for which there is room, to that output.
	Splice(ctx context.Context, rows int64, do func(core.Splicer) error) error
	WriteAll(ctx context.Context, r core.Reader) error
}

// Splice copies the table's row groups undecoded into an output of the named format, and
// decodes what that declines. It reports false, having done nothing, unless the stages leave
// the rows and some columns as they are, and the table's files are alike.
func (p Plan) Splice(ctx context.Context, format string, to Receiver) (done bool, err error) {
	only, isOne := p.Table.Member.(*table.File)
	isAlike := isOne && only.Describe().Name == format || p.Table.AreAlike(format)
	if !allKeep(p.stages, AllRows|Contents|RowByRow) || p.rowGroups != nil || !isAlike {
		return false, nil
	}
	s := splicing{to: to}
	if s.columns, s.cast, err = p.origins(ctx); err != nil || len(s.cast) == len(s.columns) {
		return err != nil, err
	}
	if isOne {
		return true, s.file(ctx, p, only)
	}
	return true, p.Table.EachFile(ctx, func(file *table.File) error { return s.file(ctx, p.On(p.Table.Of(file)), file) })
}

// casts lists the columns that a lone file does not yield as they are stored.
func (p Plan) casts() []string {
	if only, isOne := p.Table.Member.(*table.File); isOne {
		return only.Casts()
	}
	return nil
}

// origins gives, for each column that the plan yields, the stored one that it is, or
// [core.Unknown] and its stored name if it is cast. It follows them through the stages by a
// mark. There are none if a column is made of a part of another.
func (p Plan) origins(ctx context.Context) (origins []int, cast []string, _ error) {
	const mark = "rugo.origin"
	own, err := p.Table.Schema(ctx)
	if err != nil {
		return nil, nil, err
	}
	fields, casts, indexes := own.Fields(), p.casts(), map[string]int{}
	for i := range fields {
		number := strconv.Itoa(i)
		indexes[number] = i
		fields[i].Metadata = arrow.NewMetadata([]string{mark}, []string{number})
	}
	yielded, err := p.schemaAfter(arrow.NewSchema(fields, nil))
	if err != nil {
		return nil, nil, err
	}
	for _, field := range yielded.Fields() {
		marked, _ := field.Metadata.GetValue(mark)
		index, isMarked := indexes[marked]
		if !isMarked || !arrow.TypeEqual(field.Type, fields[index].Type) {
			return nil, nil, nil
		}
		if name := fields[index].Name; slices.Contains(casts, name) {
			origins, cast = append(origins, core.Unknown), append(cast, name)
		} else {
			origins = append(origins, index)
		}
	}
	return origins, cast, nil
}

// YieldsAsStored reports whether the plan has no stage and no cast.
func (p Plan) YieldsAsStored() bool { return len(p.stages) == 0 && p.casts() == nil }

// RepeatsItsRows reports whether a second pass yields the rows of the first, each column from its own cells.
func (p Plan) RepeatsItsRows() bool {
	_, isOne := p.Table.Member.(*table.File)
	return isOne && p.YieldsAsStored() && p.Table.Config.Reject == nil
}

// HasSmallFiles reports whether the table is files that are better read side by side than copied in turn.
func (p Plan) HasSmallFiles() bool {
	const small = 1 << 20
	var total int64
	for _, entry := range p.Table.Entries {
		total += entry.Size
	}
	return len(p.Table.Entries) > 1 && total < small*int64(len(p.Table.Entries))
}

type splicing struct {
	to      Receiver
	columns []int
	cast    []string
}

// file takes the plan of a table that is just that file.
func (s splicing) file(ctx context.Context, p Plan, file *table.File) error {
	groups, err := file.RowGroups(ctx, []string{})
	for index := 0; index < len(groups) && err == nil; index++ {
		rows, declined := groups[index].NumRows, []int{index}
		if rows == 0 {
			continue
		}
		if rows <= s.to.Room() {
			group := core.StoredGroup{Index: index, Columns: s.columns, Changed: func(ctx context.Context) (core.Reader, error) {
				return file.Scan(ctx, core.Scan{Columns: s.cast, RowGroups: []int{index}})
			}}
			err = s.to.Splice(ctx, rows, func(writer core.Splicer) error { return file.SpliceInto(ctx, writer, group) })
			if !errors.Is(err, errors.ErrUnsupported) {
				continue
			}
			// The groups that follow and are no larger would be declined too.
			for ; index+1 < len(groups) && groups[index+1].NumRows <= rows; index++ {
				declined = append(declined, index+1)
			}
		}
		var r core.Reader
		if r, err = p.InGroups(declined).Read(ctx); err == nil {
			err = errors.Join(s.to.WriteAll(ctx, r), r.Close())
		}
	}
	return err
}
