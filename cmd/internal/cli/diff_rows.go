package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
)

type rowComparison struct {
	comparison
	Retyped     []string     `json:"columns_retyped"`
	Added       int64        `json:"rows_added"`
	Removed     int64        `json:"rows_removed"`
	Changed     int64        `json:"rows_changed"`
	Differences []changedRow `json:"differences"`
}

type changedRow struct {
	Change   string                     `json:"change"`
	LeftRow  figure                     `json:"left_row"`
	RightRow figure                     `json:"right_row"`
	Key      map[string]json.RawMessage `json:"key,omitempty"`
	Columns  []changedCell              `json:"columns"`
}

type changedCell struct {
	Name  string          `json:"name"`
	Left  json.RawMessage `json:"left,omitempty"`
	Right json.RawMessage `json:"right,omitempty"`
}

func (a *app) diffRows(ctx context.Context, left, right *rugo.Table, key []string, limit int) error {
	diff, err := rugo.DiffRows(ctx, left, right, key, limit)
	if err != nil {
		return err
	}
	c := comparison{left.Name(), right.Name(), list(diff.ColumnsAdded), list(diff.ColumnsRemoved), diff.Identical()}
	if !a.json {
		return verdict(c.Identical, a.printRowDiff(c, diff))
	}
	report := rowComparison{c, list(diff.ColumnsRetyped), diff.Added, diff.Removed, diff.Changed, []changedRow{}}
	for _, change := range diff.First {
		report.Differences = append(report.Differences, newChangedRow(change))
	}
	return verdict(c.Identical, a.printJSON(report))
}

func kindOf(change rugo.RowChange) string {
	switch {
	case change.LeftRow == 0:
		return "added"
	case change.RightRow == 0:
		return "removed"
	}
	return "changed"
}

func newChangedRow(change rugo.RowChange) changedRow {
	row := changedRow{
		Change: kindOf(change), Key: map[string]json.RawMessage{}, Columns: []changedCell{},
		LeftRow: figure(cmp.Or(change.LeftRow, core.Unknown)), RightRow: figure(cmp.Or(change.RightRow, core.Unknown)),
	}
	for _, cell := range change.Key {
		row.Key[cell.Column] = json.RawMessage(cmp.Or(cell.Left, cell.Right))
	}
	for _, cell := range change.Cells {
		row.Columns = append(row.Columns, changedCell{cell.Column, json.RawMessage(cell.Left), json.RawMessage(cell.Right)})
	}
	return row
}

func (a *app) printRowDiff(c comparison, diff rugo.RowDiff) error {
	if c.Identical {
		return a.printf("rows are identical\n")
	}
	err := a.printColumnChanges(c)
	if len(diff.ColumnsRetyped) > 0 && err == nil {
		err = a.printf("~ retyped: %s\n", strings.Join(diff.ColumnsRetyped, ", "))
	}
	if err == nil {
		err = a.printf("rows: %d added, %d removed, %d changed\n", diff.Added, diff.Removed, diff.Changed)
	}
	for _, change := range diff.First {
		if err == nil {
			err = a.printf("%s\n", changeLine(change))
		}
	}
	if more := diff.Added + diff.Removed + diff.Changed - int64(len(diff.First)); more > 0 && err == nil {
		err = a.printf("... and %d more\n", more)
	}
	return err
}

// changeLine reads like `~ id=7: fare 9.5 -> 10.0`.
func changeLine(change rugo.RowChange) string {
	kind := kindOf(change)
	var key, cells []string
	for _, cell := range change.Key {
		key = append(key, cell.Column+"="+cmp.Or(cell.Left, cell.Right))
	}
	for _, cell := range change.Cells {
		if kind == "changed" {
			cells = append(cells, cell.Column+" "+cell.Left+" -> "+cell.Right)
		} else {
			cells = append(cells, cell.Column+"="+cmp.Or(cell.Left, cell.Right))
		}
	}
	mark := map[string]string{"added": "+", "removed": "-", "changed": "~"}[kind]
	place := cmp.Or(strings.Join(key, ", "), fmt.Sprintf("row %d", cmp.Or(change.LeftRow, change.RightRow)))
	return strings.TrimSuffix(mark+" "+place+": "+strings.Join(cells, ", "), ": ")
}
