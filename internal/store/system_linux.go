package store

import (
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// createUnnamed fails on a file system without O_TMPFILE, and without /proc,
// through which the file gets its name.
func createUnnamed(dir string, mode fs.FileMode) (*os.File, error) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return nil, err
	}
	return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, mode)
}

// linkUnnamed names the file, unless the name is taken.
func linkUnnamed(file *os.File, name string) error {
	descriptor := "/proc/self/fd/" + strconv.Itoa(int(file.Fd()))
	return unix.Linkat(unix.AT_FDCWD, descriptor, unix.AT_FDCWD, name, unix.AT_SYMLINK_FOLLOW)
}

// reserveSpace is only a hint, which not every file system takes.
func reserveSpace(file *os.File, from, size int64) {
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_KEEP_SIZE, from, size)
}
