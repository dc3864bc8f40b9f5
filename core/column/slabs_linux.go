package column

import "golang.org/x/sys/unix"

// adviseHuge is only a hint, which the kernel may be set to refuse.
func adviseHuge(pages []byte) { _ = unix.Madvise(pages, unix.MADV_HUGEPAGE) }
