// Package version says which rugo this is.
package version

import (
	"cmp"
	"runtime/debug"
	"strings"
	"sync"
)

// Number is that of the next release.
const Number = "0.2.0"

// stamp is set by the linker.
var stamp string

// Build names the source that rugo was built from, as a program or inside another.
func Build() string { return build() }

var build = sync.OnceValue(findBuild)

func findBuild() string {
	const module = "github.com/rugo/rugo"
	built := stamp
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, linked := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if linked.Path == module {
				built = cmp.Or(built, linked.Version)
			}
		}
	}
	return strings.Trim(cmp.Or(built, "devel"), "()")
}
