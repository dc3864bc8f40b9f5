package rugo

import (
	"context"
	"errors"

	"github.com/rugo/rugo/internal/analysis/check"
	"github.com/rugo/rugo/internal/analysis/files"
	"github.com/rugo/rugo/internal/table"
)

type (
	// Rules are what [Check] holds files to.
	Rules = check.Rules
	// CheckReport is what [Check] found.
	CheckReport = check.Report
	// Problem is one rule that one file breaks.
	Problem = check.Problem
	// BrokenRow is a row that breaks a rule.
	BrokenRow = check.Row
	// RowPlace is a row's file, and its line or number.
	RowPlace = check.Place
	// FileSummary is what one file holds, or why it cannot be read.
	FileSummary = files.File
)

// Check decodes every value of every file, and reports each bad file and broken rule. Those
// are no errors. It spills to disk rather than grow.
func Check(ctx context.Context, paths []string, rules Rules, options Options) (CheckReport, error) {
	return overFiles(ctx, paths, options, func(entries []table.Entry, config table.Config) (CheckReport, error) {
		return check.Run(ctx, entries, config, rules)
	})
}

// Files describes each file that the paths stand for, and how its schema differs from the
// commonest. A file that cannot be read is listed with its error.
func Files(ctx context.Context, paths []string, options Options) ([]FileSummary, error) {
	return overFiles(ctx, paths, options, func(entries []table.Entry, config table.Config) ([]FileSummary, error) {
		return files.List(ctx, entries, config)
	})
}

// overFiles is for the verbs that open each file on its own.
func overFiles[T any](ctx context.Context, paths []string, options Options, do func([]table.Entry, table.Config) (T, error)) (none T, _ error) {
	if stages, _ := options.stages(); len(paths) == 0 || len(stages) > 0 {
		return none, errors.New("this needs one path or more, and takes no option that shapes a table")
	}
	j := newRecyclingJob(options)
	entries, err := j.lister().List(ctx, paths...)
	if err != nil {
		return none, err
	}
	j.progress = table.NewProgress(j.Progress, entries, true)
	config, err := j.tableConfig(ctx, entries)
	if err != nil {
		return none, err
	}
	defer config.Stores.Hold(files.Paths(entries))()
	result, err := do(entries, config)
	if err != nil {
		return none, err
	}
	return result, j.checkOptionsTaken("reading these files")
}
