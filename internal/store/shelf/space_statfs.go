//go:build linux || darwin

package shelf

import "syscall"

// FreeSpace is zero for a folder that cannot be used.
func FreeSpace(dir string) int64 {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return 0
	}
	return int64(disk.Bavail * uint64(disk.Bsize))
}
