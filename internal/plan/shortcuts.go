package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/table"
)

// Count comes from metadata, if the format has any and the stages leave the table as it is.
func (p Plan) Count(ctx context.Context) (rows int64, err error) {
	if allKeep(p.stages, AllRows|AllColumns|Values) && p.Table.Config.Reject == nil {
		if rows, err = p.Table.NumRows(ctx); !errors.Is(err, errors.ErrUnsupported) {
			return rows, err
		}
	}
	if !p.Table.MayFetchForTypes() {
		rows, err = p.countRows(ctx)
		if _, differ := errors.AsType[*table.MismatchError](err); !differ {
			return rows, err
		}
	}
	// The table was opened for all that the plan yields, of which a count needs nothing.
	narrow, err := p.Table.Reading(ctx, p.needs(noColumns)[0].covers)
	if err != nil {
		return 0, err
	}
	defer narrow.Close()
	return p.On(narrow).countRows(ctx)
}

var noColumns = Need{Columns: []string{}}

func (p Plan) countRows(ctx context.Context) (rows int64, err error) {
	err = p.Typed().run(ctx, noColumns, func(r core.Reader) (err error) {
		rows, err = stream.Count(ctx, r)
		return err
	})
	return rows, err
}

// Hold keeps the last n rows in memory.
func (p Plan) Hold(ctx context.Context, n int64) (held *stream.Held, err error) {
	err = p.Run(ctx, func(r core.Reader) (err error) {
		held, err = stream.Last(ctx, r, n)
		return err
	})
	if err != nil && held != nil {
		held.Close()
	}
	return held, err
}

func (p Plan) hasRows(ctx context.Context, n int64) (bool, error) {
	rows, err := p.Then(Limit(n)).Count(ctx)
	return err == nil && rows == n, err
}

// Head reads the first n rows. It alone takes the types of text from the rows that it has read.
func (p Plan) Head(ctx context.Context, n int64) (core.Reader, error) {
	p = p.Then(Limit(max(n, 1)))
	needsAllTypes := p.Table.Describe().Infers && p.limit() == 0
	if n > 0 && !needsAllTypes {
		return p.Read(ctx)
	}
	if needsAllTypes && !p.Table.Guesses() {
		p = p.withinFirstRows(ctx, n)
	}
	held, err := p.Hold(ctx, max(n, 0))
	if err != nil {
		return nil, err
	}
	return held, nil
}

// withinFirstRows limits a plan to the start of the table, if that yields n rows.
func (p Plan) withinFirstRows(ctx context.Context, n int64) Plan {
	if !allKeep(p.stages[:slices.IndexFunc(p.stages, isLimit)], RowByRow) {
		return p
	}
	// Past about half of a table of ordinary rows, reading all of it costs less than trying again.
	const bytesPerRow = 64
	size, _ := p.Table.Size(ctx) // Reading will meet any error.
	for rows := Limit(1 << 10); rows <= Limit(size/bytesPerRow); rows *= 8 {
		start := p
		start.stages = slices.Concat([]Stage{rows}, p.stages)
		if enough, _ := start.hasRows(ctx, max(n, 1)); enough {
			return start
		}
	}
	return p
}

// groupSizes is nil unless the plan can read the table's row groups apart.
func (p Plan) groupSizes(ctx context.Context, kept Kept) (sizes []int64, err error) {
	if !allKeep(p.stages, kept|RowByRow) {
		return nil, nil
	}
	groups, err := p.Table.RowGroups(ctx, []string{})
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	for _, group := range groups {
		sizes = append(sizes, group.NumRows)
	}
	return sizes, p.Table.Named(err)
}

// Tail reads the last n rows, from as few row groups as hold them.
func (p Plan) Tail(ctx context.Context, n int64) (core.Reader, error) {
	sizes, err := p.groupSizes(ctx, 0)
	if err != nil {
		return nil, err
	}
	var (
		groups  []int
		covered int64
	)
	// Stages may leave too few rows, so each try reads four times as many.
	for wanted, first := n, len(sizes); ; wanted = 4 * covered {
		for isEnough := false; first > 0 && !isEnough; isEnough = covered >= wanted {
			first--
			covered += sizes[first]
			groups = append(groups, first)
		}
		held, err := p.InGroups(slices.Sorted(slices.Values(groups))).Hold(ctx, max(n, 0))
		if err != nil {
			return nil, err
		}
		if first == 0 || held.NumRows() >= n {
			return held, nil
		}
		held.Close()
	}
}

// Holding returns a plan that reads little more than some ascending rows, and their places
// among those that it yields.
func (p Plan) Holding(ctx context.Context, rows []int64) (_ Plan, places []int64) {
	sizes, _ := p.groupSizes(ctx, AllRows) // Reading will meet any error.
	var (
		groups       []int
		end, skipped int64
	)
	for group, size := range sizes {
		end += size
		if len(rows) == 0 || rows[0] >= end {
			skipped += size
			continue
		}
		groups = append(groups, group)
		for ; len(rows) > 0 && rows[0] < end; rows = rows[1:] {
			places = append(places, rows[0]-skipped)
		}
	}
	return p.InGroups(groups), append(places, rows...)
}
