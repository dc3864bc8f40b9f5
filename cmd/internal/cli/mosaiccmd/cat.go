package mosaiccmd

import (
	"errors"
	"math"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/formats/mosaic"
)

// rowLimit is the flag -n, in decimal even with a leading zero. Unknown is no limit.
type rowLimit int64

func (n *rowLimit) Type() string { return "N" }

func (n *rowLimit) String() string {
	if *n == core.Unknown {
		return ""
	}
	return strconv.FormatInt(int64(*n), 10)
}

func (n *rowLimit) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return errors.New("it is not a number of rows")
	}
	*n = rowLimit(min(value, math.MaxInt64))
	return nil
}

// A query is the flags of cat and head.
type query struct {
	limit   rowLimit
	columns columnList
	where   []string
}

func (v verbs) cat() *cobra.Command {
	return v.query("cat", "Print the rows", "-c id,kind --where 'id>100'", core.Unknown)
}

func (v verbs) head() *cobra.Command {
	return v.query("head", "Print the first rows", "-n 3 --json", 10)
}

func (v verbs) query(name, short, example string, limit rowLimit) *cobra.Command {
	q := &query{limit: limit}
	cmd := q.columns.addTo(v.reading(name, short, example, q.run))
	cmd.Flags().VarP(&q.limit, "num", "n", "the most rows to print")
	cmd.Flags().StringArrayVar(&q.where, "where", nil, "keep rows that satisfy a `CONDITION`: id>=5, kind='', kind is null")
	return cmd
}

// A readFunc starts reading some rows, and may be called again.
type readFunc func() (core.Reader, error)

func (q *query) run(c *call) error {
	// A lowered table is shown as it was given, unless stored columns are named.
	table, err := q.open(c, false)
	if err != nil {
		var storedErr error
		if table, storedErr = q.open(c, true); storedErr != nil {
			return err
		}
	}
	defer table.Close()

	parts := []readFunc{func() (core.Reader, error) { return table.Read(c.ctx) }}
	switch {
	case q.limit != core.Unknown:
		parts[0] = func() (core.Reader, error) { return table.Head(c.ctx, int64(q.limit)) }
	case !c.json && c.file.NumRowGroups() > 1:
		parts = make([]readFunc, c.file.NumRowGroups())
		for group := range parts {
			parts[group] = func() (core.Reader, error) { return table.ReadRowGroup(c.ctx, group) }
		}
	}
	if c.json {
		return c.printLines(parts[0])
	}
	return c.printTables(parts)
}

func (q *query) open(c *call, stored bool) (*rugo.Table, error) {
	options := c.options
	options.From, options.Format = "mosaic", core.Options{"stored": {strconv.FormatBool(stored)}}
	file, err := mosaic.Open(c.src, core.OpenConfig{Options: options.Format})
	if err != nil {
		return nil, err
	}
	schema, err := file.Schema(c.ctx)
	if err != nil {
		return nil, err
	}
	if options.Columns, err = q.columns.among(core.ColumnNames(schema)); err != nil {
		return nil, err
	}
	options.Where = make([]core.Predicate, len(q.where))
	for i, condition := range q.where {
		if options.Where[i], err = parseWhere(condition, schema); err != nil {
			return nil, err
		}
	}
	return rugo.OpenSource(c.ctx, c.src, options)
}
