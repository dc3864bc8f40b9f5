//go:build !linux && !darwin

package shelf

import "math"

// FreeSpace is taken to be endless where it cannot be asked for.
func FreeSpace(string) int64 { return math.MaxInt64 }
