package wire

import (
	"os"

	"golang.org/x/sys/unix"
)

// sharedBytes costs nothing until it is used. It is so large that no two streams
// ever get the same rings, in which an abandoned one might still be writing.
const sharedBytes = 1 << 56

// Sealed, the file cannot shrink under a mapping.
const seals = unix.F_SEAL_SHRINK | unix.F_SEAL_GROW | unix.F_SEAL_SEAL

// NewSharedFile returns nil where the system refuses one.
func NewSharedFile() *os.File {
	descriptor, err := unix.MemfdCreate("rugo", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil
	}
	file := os.NewFile(uintptr(descriptor), "shared memory")
	if err = file.Truncate(sharedBytes); err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_ADD_SEALS, seals)
	}
	if err != nil {
		file.Close()
		return nil
	}
	return file
}

// InheritedSharedFile returns nil unless the host's file has come through.
func InheritedSharedFile() *os.File {
	if found, err := unix.FcntlInt(SharedFile, unix.F_GET_SEALS, 0); err != nil || found&seals != seals {
		return nil
	}
	return os.NewFile(SharedFile, "shared memory")
}

func mapRings(file *os.File, offset int64) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), offset, RingsBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

// unmapRings can fail only on a bad address.
func unmapRings(mapping []byte, free bool) {
	if free {
		_ = unix.Madvise(mapping, unix.MADV_REMOVE)
	}
	_ = unix.Munmap(mapping)
}
