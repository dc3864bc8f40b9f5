package column

import (
	"os"

	"golang.org/x/sys/unix"
)

// Both calls are hints, which a kernel may refuse.

func adviseHuge(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }

// populate has a buffer's pages supplied in one call, instead of a fault for each.
// A large buffer is left alone, as its size is often a bound that values stay far below.
func populate(buffer []byte) {
	const worthACall = 3
	size := os.Getpagesize()
	if pages := wholePages(buffer, size); len(pages) >= worthACall*size && len(pages) <= hugePage {
		_ = unix.Madvise(pages, unix.MADV_POPULATE_WRITE)
	}
}
