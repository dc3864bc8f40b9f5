//go:build !windows

package source

import (
	"errors"
	"os"
)

// TempFile returns a private file that vanishes when it is closed, or when the
// process ends in any way. An empty dir is the system's temporary folder.
func TempFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "rugo-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
