package rugo

import "github.com/rugo/rugo/core"

// Builtins returns a registry of the formats that are compiled in.
func Builtins() *core.Registry {
	return core.NewRegistry()
}
