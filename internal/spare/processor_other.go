//go:build !amd64 || purego

package spare

// processor puts all spares on one shelf, as Go has no portable way to tell processors apart.
func processor() uint32 { return 0 }
