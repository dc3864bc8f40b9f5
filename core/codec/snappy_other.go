//go:build !amd64 || purego

package codec

// unsnappyFast leaves every block to the library.
func unsnappyFast(_, _ []byte) bool { return false }
