package dict

import "github.com/rugo/rugo/core/column"

// Warm prepares for inserting so many values. In a wide table each dictionary has
// left the cache by its next batch, and reading it through in order costs far less
// than fetching the same lines one lookup at a time.
func (d *Numbers[T]) Warm(values int) {
	warm(values, column.Cast[byte](d.table.Values), column.Cast[byte](d.entries.Values))
}

// Warm is like [Numbers.Warm].
func (d *Strings) Warm(values int) {
	warm(values, column.Cast[byte](d.table.Values), column.Cast[byte](d.keys.Values))
}

const cacheLine = 64

func warm(lookups int, table, entries []byte) {
	if (len(table)+len(entries))/cacheLine <= 4*lookups {
		touch(table)
		touch(entries)
	}
}

// touch has a result, and is not inlined, so that its loads are not optimised away.
//
//go:noinline
func touch(memory []byte) (sum byte) {
	for at := 0; at < len(memory); at += cacheLine {
		sum += memory[at]
	}
	return sum
}
