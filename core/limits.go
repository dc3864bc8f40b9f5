package core

// Limits that every format shares. Past one, reading or writing stops with an
// error that wraps [ErrLimit].
const (
	// MaxColumns counts the leaves of a schema.
	MaxColumns = 200_000
	// MaxValueBytes is the size of one string or binary value, and of one row of text.
	MaxValueBytes = 500_000_000
	// MaxDepth is how many lists, structs and maps may enclose a value.
	MaxDepth = 120
)

// BatchBytes is the size that readers aim at for a batch of so many columns. A
// narrow batch stays in cache on its way from reader to writer; a wide one must
// have enough rows to repay the cost of making an array for each column.
func BatchBytes(columns int) int {
	return min(max(1<<20, columns<<12), 32<<20)
}
