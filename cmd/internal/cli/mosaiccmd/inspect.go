package mosaiccmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rugo/rugo/formats/mosaic"
)

func (v verbs) schema() *cobra.Command {
	return v.reading("schema", "Show each column's type and bucket", "", func(c *call) error {
		columns := c.file.Columns()
		c.print(form{"%d columns, %d buckets\n", `{"columns":%d,"buckets":%d,"fields":`}, len(columns), c.file.NumBuckets())
		return c.printReport(len(columns), func(i int) error {
			column := &columns[i]
			c.print(form{"  %s: %s%[4]s [bucket %[5]d]\n", `{"name":%s,"type":%s,"nullable":%t,"bucket":%[5]d}`},
				column.Name, typeName(&column.Field), column.Nullable, remark(!column.Nullable, " not null"), column.Bucket)
			return nil
		})
	})
}

func remark(applies bool, text verbatim) verbatim {
	if applies {
		return text
	}
	return ""
}

func (v verbs) count() *cobra.Command {
	return v.reading("count", "Count the rows", "", func(c *call) error {
		rows, err := c.file.NumRows(c.ctx)
		c.print(form{"%d\n", `{"rows":%d}` + "\n"}, rows)
		return err
	})
}

func (v verbs) footer() *cobra.Command {
	return v.reading("footer", "Show the footer", "", func(c *call) error {
		c.print(form{
			"magic=%s version=%d buckets=%d row_groups=%d compression=%s\n",
			`{"magic":%s,"version":%d,"buckets":%d,"row_groups":%d,"compression":%s}` + "\n",
		}, mosaic.Magic, mosaic.Version, c.file.NumBuckets(), c.file.NumRowGroups(), c.file.Compression())
		return nil
	})
}

func (v verbs) meta() *cobra.Command {
	return v.reading("meta", "Show the row groups and their statistics", "", func(c *call) error {
		rows, err := c.file.NumRows(c.ctx)
		if err != nil {
			return err
		}
		c.print(form{"file: %d rows, %d columns, %d buckets, %d row groups\n", `{"rows":%d,"columns":%d,"buckets":%[3]d,"row_groups":`},
			rows, len(c.file.Columns()), c.file.NumBuckets(), c.file.NumRowGroups())
		return c.printReport(c.file.NumRowGroups(), c.printStats)
	})
}

func (c *call) printStats(group int) error {
	stats, err := c.file.Stats(group)
	if err != nil {
		return err
	}
	c.print(form{"row group %d: %d rows\n", `{"rows":%[2]d,"stats":`}, group, c.file.Rows(group))
	defer c.print(form{json: "}"})
	return c.printList(len(stats), func(i int) error {
		s := stats[i]
		c.print(form{"    %s: nulls=%d", `{"column":%s,"nulls":%d`}, s.Column, s.Nulls)
		bounds := form{" min=%s max=%s\n", `,"min":%s,"max":%s}`}
		switch {
		case s.Bounds != nil:
			c.print(bounds, storedValue(s.Bounds, 0, !c.json), storedValue(s.Bounds, 1, !c.json))
		case s.Nulls < c.file.Rows(group):
			c.print(bounds, "null", "null")
		default:
			c.print(form{" no min/max\n", "}"})
		}
		return nil
	})
}

var (
	rowGroupsHead = form{json: `{"row_groups":`}
	rowGroupHead  = form{text: "row group %d:\n"}
)

func (v verbs) buckets() *cobra.Command {
	return v.reading("buckets", "Show each bucket's layout, size and columns", "", func(c *call) error {
		c.print(rowGroupsHead)
		return c.printReport(c.file.NumRowGroups(), func(group int) error {
			c.print(rowGroupHead, group)
			buckets := c.file.Buckets(group)
			return c.printList(len(buckets), func(i int) error { return c.printBucket(i, buckets[i]) })
		})
	})
}

func (c *call) printBucket(number int, b mosaic.Bucket) error {
	c.print(form{"    bucket %d: %s %[3]dB", `{"bucket":%d,"kind":%s,"size":%d,"uncompressed":%d,"columns":`}, number, b.Kind, b.Size, b.Uncompressed)
	if b.Uncompressed > 0 {
		c.print(form{text: " (uncompressed %d B, %.2fx)"}, b.Uncompressed, float64(b.Uncompressed)/float64(b.Size))
	}
	defer c.print(form{" [%s]\n", "}"}, strings.Join(b.Columns, ", "))
	return c.printList(len(b.Columns), func(i int) error {
		c.print(form{json: "%s"}, b.Columns[i])
		return nil
	})
}

func (v verbs) pages() *cobra.Command {
	return v.readingColumns("pages", "Show each column's encoding and slot size", func(c *call, names []string) error {
		c.print(rowGroupsHead)
		return c.printReport(c.file.NumRowGroups(), func(group int) error {
			pages, err := c.file.Pages(group, names)
			if err != nil {
				return err
			}
			c.print(rowGroupHead, group)
			return c.printList(len(pages), func(i int) error {
				c.print(form{"    %s: bucket %d encoding=%s slot=%dB\n", `{"column":%s,"bucket":%d,"encoding":%s,"slot_size":%d}`},
					pages[i].Column, pages[i].Bucket, pages[i].Encoding, pages[i].SlotSize)
				return nil
			})
		})
	})
}

func (v verbs) columnSize() *cobra.Command {
	return v.readingColumns("column-size", "Show the bytes that each column takes", func(c *call, names []string) error {
		sizes, err := c.file.ColumnSizes(names)
		if err != nil {
			return err
		}
		total, approximate := int64(0), false
		c.print(form{json: `{"columns":`})
		err = c.printList(len(sizes), func(i int) error {
			s := sizes[i]
			total, approximate = total+s.Bytes, approximate || s.Approximate
			c.print(form{"  %s: %d B%[4]s\n", `{"column":%s,"bytes":%d,"approximate":%[3]t}`}, s.Column, s.Bytes, s.Approximate, remark(s.Approximate, " (approx)"))
			return nil
		})
		c.print(form{"  total: %d B%s\n", `,"total_bytes":%[1]d}` + "\n"}, total, remark(approximate, " (some columns approximate)"))
		return err
	})
}

func (v verbs) dictionary() *cobra.Command {
	var name string
	cmd := v.reading("dictionary", "Show a column's dictionary in each row group", "-c kind", func(c *call) error {
		columns := c.file.Columns()
		switch i := slices.IndexFunc(columns, func(column mosaic.Column) bool { return column.Name == name }); {
		case i < 0:
			return fmt.Errorf("column '%s' not found", name)
		case columns[i].Children != nil:
			return fmt.Errorf("dictionary: column '%s' is nested; only primitive columns supported", name)
		}
		c.print(form{json: `{"column":%s,"row_groups":`}, name)
		return c.printReport(c.file.NumRowGroups(), func(group int) error { return c.printDictionary(group, name) })
	})
	cmd.Flags().StringVarP(&name, "column", "c", "", "the column's `NAME`")
	_ = cmd.MarkFlagRequired("column") // It fails only for an unknown flag.
	return cmd
}

func (c *call) printDictionary(group int, name string) error {
	entries, err := c.file.Dictionary(group, name)
	if err != nil {
		return err
	}
	if entries == nil {
		c.print(form{"row group %d: not dict-encoded\n", "null"}, group)
		return nil
	}
	c.print(form{text: "row group %d: %d entries\n"}, group, entries.Len())
	return c.printList(entries.Len(), func(i int) error {
		c.print(form{"    %d: %s\n", "%[2]s"}, i, storedValue(entries, i, !c.json))
		return nil
	})
}
