//go:build !linux

package wire

import (
	"errors"
	"os"
)

// NewSharedFile returns nil: memory is shared only on Linux.
func NewSharedFile() *os.File { return nil }

// InheritedSharedFile returns nil.
func InheritedSharedFile() *os.File { return nil }

func mapRings(*os.File, int64) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmapRings([]byte, bool) {}
