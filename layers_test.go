package rugo_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const module = "github.com/rugo/rugo"

// layers go from the bottom up. A package is in the layer that has the longest start of its path.
var layers = [][]string{
	{"core/pipeline", "internal/arrays/metadata", "internal/spare", "internal/version"},
	{"core"},
	{"internal/arrays", "internal/encoding", "internal/text", "internal/store/spool"},
	{"formats", "internal/store", "core/formattest", "internal/testcases"},
	{"internal/table"},
	{"internal/plan"},
	{"internal/sink", "internal/analysis", "internal/structs"},
	{".", "plugins", "config", "orso", "sqlschema"},
	{"cmd", "bench", "tools"},
}

func isWithin(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func isOurPlugin(path string) bool {
	return isWithin(path, "plugins/avro") || isWithin(path, "plugins/cloud") || isWithin(path, "plugins/sqlite") || isWithin(path, "plugins/xlsx")
}

func layerOf(t *testing.T, path string) (layer int) {
	longest := ""
	for i, folders := range layers {
		for _, folder := range folders {
			if isWithin(path, folder) && len(folder) > len(longest) {
				longest, layer = folder, i
			}
		}
	}
	if longest == "" {
		t.Errorf("%s is in no layer", path)
	}
	return layer
}

// importsByPackage has the imports of all code but the tests, with the module's own as relative paths.
func importsByPackage() map[string][]string {
	all := map[string][]string{}
	check(fs.WalkDir(os.DirFS("."), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		for _, spec := range must(parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)).Imports {
			all[path.Dir(name)] = append(all[path.Dir(name)], must(strconv.Unquote(spec.Path.Value)))
		}
		return nil
	}))
	return all
}

func TestNoPackageImportsFromAbove(t *testing.T) {
	formatOf := func(path string) string { return strings.Join(strings.Split(path+"/", "/")[:2], "/") }
	for from, imports := range importsByPackage() {
		for _, imported := range imports {
			if !isWithin(imported, module) {
				continue
			}
			to := path.Join(".", strings.TrimPrefix(imported, module))
			switch {
			case layerOf(t, to) > layerOf(t, from):
				t.Errorf("%s imports %s, which is above it", from, to)
			case isWithin(to, "formats") && (isWithin(from, "internal") || isWithin(from, "formats") && formatOf(from) != formatOf(to)):
				t.Errorf("%s knows the format %s", from, to)
			case isOurPlugin(from) && strings.Contains(to, "internal"):
				t.Errorf("%s imports %s, which a third party's plugin cannot", from, to)
			}
		}
	}
}

func TestOnlyTheStoreTouchesTheDisk(t *testing.T) {
	all := importsByPackage()
	for _, step := range []string{".", "internal/table", "internal/plan", "internal/sink", "internal/analysis/diff"} {
		if len(all[step]) == 0 || slices.Contains(all[step], "os") {
			t.Errorf("%s imports %v", step, all[step])
		}
	}
}
