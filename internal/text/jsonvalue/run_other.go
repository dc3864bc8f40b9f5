//go:build !amd64 || purego

package jsonvalue

// run leaves every member to the walker.
func (*walker) run(from *lead, p, _ int, _ uint64) (int, *lead) { return p, from }
