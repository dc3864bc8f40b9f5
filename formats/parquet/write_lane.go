package parquet

import (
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
	parts, endsGroup := step.parts, step.groupRows > 0
	for _, part := range parts {
		part.batch.Retain()
	}
	result := &encoded{step: step, first: l.first}
	queue.Push(pipeline.Job[*encoded]{
		Lane: &l.order,
		Run: func() (*encoded, error) {
			defer column.ReleaseAll(parts)
			return nil, l.encode(result, parts, endsGroup)
		},
		Skip: func() { column.ReleaseAll(parts) },
	})
	branch := l.order
	queue.Push(pipeline.Job[*encoded]{
		Bytes: bytes,
		Lane:  &branch,
		Run:   func() (*encoded, error) { return l.seal(result) },
		Skip:  result.release,
	})
}

func (l *lane) encode(result *encoded, parts []part, endsGroup bool) error {
	for _, part := range parts {
		if err := l.encodePart(result, part); err != nil {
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

func (l *lane) encodePart(result *encoded, rows part) error {
	firstColumn := 0
	if l.plan != nil {
		if err := l.keepOrders(rows.batch); err != nil {
			return err
		}
		firstColumn = l.leaves[0].Column
		lowered, err := l.lower(rows, firstColumn)
		if err != nil {
			return err
		}
		defer lowered.Release()
		rows = part{lowered, 0, rows.to - rows.from}
	}
	for i := range l.leaves {
		leaf := &l.leaves[i]
		page, err := l.columns[i].Add(l.scratch, rows.batch.Column(leaf.Column-firstColumn).Data(), rows.from, rows.to)
		if err != nil {
			return &core.DataError{Column: strings.Join(leaf.Path, "."), Err: err}
		}
		result.add(l.first+i, page)
	}
	return nil
}

func (l *lane) keepOrders(batch arrow.RecordBatch) error {
	for i, leaf := range l.leaves {
		if values := batch.Column(leaf.Column); lower.HasCategories(values.DataType()) {
			if err := l.columns[i].KeepOrder(lower.Categories(values.Data().Dictionary())); err != nil {
				return &core.DataError{Column: leaf.Path[0], Err: err}
			}
		}
	}
	return nil
}

func (l *lane) lower(rows part, firstColumn int) (arrow.RecordBatch, error) {
	fields := l.plan.Original().Fields()
	slices := make([]arrow.Array, len(fields))
	for i := range slices {
		slices[i] = array.NewSlice(rows.batch.Column(firstColumn+i), int64(rows.from), int64(rows.to))
		fields[i].Type = slices[i].DataType()
	}
	batch := column.NewBatch(arrow.NewSchema(fields, nil), slices, rows.to-rows.from)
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
	l.scratch.Release()
	for i := range l.columns {
		l.columns[i].Release()
	}
}
