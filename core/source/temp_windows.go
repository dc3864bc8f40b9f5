package source

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// TempFile returns a private file that vanishes when it is closed, or when the
// process ends in any way. An empty dir is the system's temporary folder.
func TempFile(dir string) (*os.File, error) {
	name := filepath.Join(cmp.Or(dir, os.TempDir()), "rugo-spool-"+rand.Text())
	return os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
