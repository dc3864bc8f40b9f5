package parquet

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/formats/parquet/internal/encode"
	"github.com/rugo/rugo/internal/arrays/lower"
)

// A lane encodes a run of leaves, one step after another.
type lane struct {
	order    pipeline.Lane
	settings *encode.Settings
	scratch  *encode.Scratch

	// first is the index in the file of the lane's first leaf.
	first   int
	leaves  []encode.Leaf
	columns []encode.Column
	// plan is set if the top-level columns of these leaves need lowering.
	plan *lower.Plan
}

// newLanes divides the leaves. How it does so has no effect on the file.
func newLanes(plan *lower.Plan, leaves []encode.Leaf, threads int, settings *encode.Settings) []*lane {
	// A lane's share of a batch must be worth a job.
	count := min(len(leaves), 4*threads-3, core.BatchBytes(len(leaves))/(256<<10))
	lanes := make([]*lane, max(1, count))
	for i := range lanes {
		from, to := i*len(leaves)/len(lanes), (i+1)*len(leaves)/len(lanes)
		l := &lane{settings: settings, scratch: encode.NewScratch(settings.Allocator), first: from, leaves: leaves[from:to]}
		l.columns = make([]encode.Column, len(l.leaves))
		for j := range l.leaves {
			l.columns[j] = encode.NewColumn(&l.leaves[j], settings)
		}
		if plan.Changed() {
			l.plan = projectPlan(plan, leaves[from].Column, leaves[to-1].Column)
		}
		lanes[i] = l
	}
	return lanes
}

// projectPlan returns the plan for columns first to last, or nil if it is idle.
// Parquet has structs, so lowering keeps each column in its place.
func projectPlan(plan *lower.Plan, first, last int) *lower.Plan {
	indexes := make([]int, 0, last+1-first)
	for i := first; i <= last; i++ {
		indexes = append(indexes, i)
	}
	if projected, _ := plan.Project(indexes); projected.Changed() {
		return projected
	}
	return nil
}

// encoded is what one lane made of one step.
type encoded struct {
	step  *step
	pages []leafPage
	// summaries describe the chunks from leaf first on, if the step ended them.
	first     int
	summaries []encode.Summary
	held      int64
}

type leafPage struct {
	leaf int
	*encode.Page
}

func (e *encoded) add(leaf int, page *encode.Page) {
	if page != nil {
		e.pages = append(e.pages, leafPage{leaf, page})
	}
}

func (e *encoded) release() {
	if e != nil {
		column.ReleaseAll(e.pages)
	}
}

// push queues two jobs. The second, which seals the pages and yields the result,
// waits for the first but does not hold up the lane, so that the pages of one
// large column are compressed on every thread.
func (l *lane) push(queue *pipeline.Queue[*encoded], step *step, bytes int64) {
	shares, endsGroup := l.sharesOf(step.parts), step.groupRows > 0
	result := &encoded{step: step, first: l.first}
	queue.Push(pipeline.Job[*encoded]{
		Lane: &l.order,
		Run: func() (*encoded, error) {
			defer column.ReleaseAll(shares)
			return nil, l.encode(result, shares, endsGroup)
		},
		Skip: func() { column.ReleaseAll(shares) },
	})
	branch := l.order
	queue.Push(pipeline.Job[*encoded]{
		Bytes: bytes,
		Lane:  &branch,
		Run:   func() (*encoded, error) { return l.seal(result) },
		Skip:  result.release,
	})
}

// A share is a lane's columns of a part. It holds no others, so that each column is
// freed by the processor that has read it.
type share struct {
	columns  []arrow.Array
	from, to int
}

func (s share) Release() { column.ReleaseAll(s.columns) }

func (l *lane) sharesOf(parts []part) []share {
	shares := make([]share, len(parts))
	for i, part := range parts {
		shares[i] = share{from: part.from, to: part.to}
		if len(l.leaves) > 0 {
			shares[i].columns = slices.Clone(part.batch.Columns()[l.leaves[0].Column : l.leaves[len(l.leaves)-1].Column+1])
		}
		for _, values := range shares[i].columns {
			values.Retain()
		}
	}
	return shares
}

func (l *lane) encode(result *encoded, shares []share, endsGroup bool) error {
	defer l.scratch.Release()
	for _, rows := range shares {
		if err := l.encodeShare(result, rows); err != nil {
			return err
		}
	}
	for i := range l.columns {
		if endsGroup {
			data, dictionary, summary := l.columns[i].Finish(l.scratch)
			result.add(l.first+i, data)
			result.add(l.first+i, dictionary)
			result.summaries = append(result.summaries, summary)
		}
		result.held += int64(l.columns[i].Held())
	}
	return nil
}

func (l *lane) encodeShare(result *encoded, rows share) error {
	if l.plan != nil {
		if err := l.keepOrders(rows); err != nil {
			return err
		}
		lowered, err := l.lower(rows)
		if err != nil {
			return err
		}
		defer lowered.Release()
		rows = share{lowered.Columns(), 0, rows.to - rows.from}
	}
	for i := range l.leaves {
		leaf := &l.leaves[i]
		page, err := l.columns[i].Add(l.scratch, l.columnOf(leaf, rows).Data(), rows.from, rows.to)
		if err != nil {
			return &core.DataError{Column: strings.Join(leaf.Path, "."), Err: err}
		}
		result.add(l.first+i, page)
	}
	return nil
}

func (l *lane) columnOf(leaf *encode.Leaf, rows share) arrow.Array {
	return rows.columns[leaf.Column-l.leaves[0].Column]
}

func (l *lane) keepOrders(rows share) error {
	for i, leaf := range l.leaves {
		if values := l.columnOf(&leaf, rows); lower.HasCategories(values.DataType()) {
			if err := l.columns[i].KeepOrder(lower.Categories(values.Data().Dictionary())); err != nil {
				return &core.DataError{Column: leaf.Path[0], Err: err}
			}
		}
	}
	return nil
}

func (l *lane) lower(rows share) (arrow.RecordBatch, error) {
	fields := l.plan.Original().Fields()
	sliced := make([]arrow.Array, len(fields))
	for i := range sliced {
		sliced[i] = array.NewSlice(rows.columns[i], int64(rows.from), int64(rows.to))
		fields[i].Type = sliced[i].DataType()
	}
	batch := column.NewBatch(arrow.NewSchema(fields, nil), sliced, rows.to-rows.from)
	defer batch.Release()
	return l.plan.Lower(l.settings.Allocator, batch)
}

func (l *lane) seal(result *encoded) (*encoded, error) {
	for _, page := range result.pages {
		if err := page.Seal(l.settings); err != nil {
			result.release()
			return nil, err
		}
	}
	return result, nil
}

// release frees the lane's memory. Between row groups, it may then be used again.
func (l *lane) release() {
	for i := range l.columns {
		l.columns[i].Release()
	}
}
