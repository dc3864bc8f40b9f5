//go:build !windows

package plugins

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func trimExecutableSuffix(name string) string { return name }

func isExecutable(file fs.FileInfo) bool { return file.Mode()&0o111 != 0 }

// checkPrivate refuses a path that another user could change or swap, whether
// by way of the folders that lead to it or of those that a link leads to.
func checkPrivate(path string) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if err := checkWithParents(path); err != nil || target == path {
		return err
	}
	return checkWithParents(target)
}

func checkWithParents(path string) error {
	for at := path; ; at = filepath.Dir(at) {
		info, err := os.Stat(at)
		if err != nil {
			return err
		}
		if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != os.Geteuid() {
			return fmt.Errorf("%s belongs to another user", at)
		}
		// In a sticky folder such as /tmp, others cannot replace what is ours.
		sheltered := at != path && info.Mode()&fs.ModeSticky != 0
		if info.Mode()&0o022 != 0 && !sheltered {
			return fmt.Errorf("other users can write to %s; chmod go-w puts that right", at)
		}
		if at == filepath.Dir(at) {
			return nil
		}
	}
}
