package dataset

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rugo/rugo/core"
)

// managedTables are the formats whose logs say which files, and which rows of them,
// are still the table's. Each has a folder by which its root is known.
var managedTables = []struct {
	name, folder string
	// proof, if set, matches a file that the folder must hold, as its name is a common one.
	proof []string
}{
	{name: "a Delta", folder: "_delta_log"},
	{name: "a Hudi", folder: ".hoodie"},
	{name: "an Iceberg", folder: "metadata", proof: []string{"*.metadata.json", "*.metadata.json.gz", "version-hint.text"}},
	{name: "a Paimon", folder: "schema", proof: []string{"schema-[0-9]", "schema-[0-9]*[0-9]"}},
}

// refuseManaged fails for the root of such a table.
func refuseManaged(root string, children []fs.DirEntry) error {
	for _, table := range managedTables {
		hasFolder := slices.ContainsFunc(children, func(child fs.DirEntry) bool { return child.Name() == table.folder })
		if hasFolder && holdsAny(filepath.Join(root, table.folder), table.proof) {
			return &core.DataError{Path: root, Err: core.Unsupported(
				"is %s table, which rugo does not read or write; its files hold deleted and outdated rows too, and a glob such as '%s' reads them all",
				table.name, filepath.ToSlash(filepath.Join(root, "**", "*.parquet")))}
		}
	}
	return nil
}

func holdsAny(folder string, patterns []string) bool {
	if patterns == nil {
		return true
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := fs.Glob(os.DirFS(folder), pattern) // The patterns are well formed.
		return len(matches) > 0
	})
}

// refusePartOfManaged fails for a folder that is a partition of such a table, or holds its data.
func refusePartOfManaged(folder string) error {
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	for isPartOfTable(filepath.Base(absolute)) {
		absolute, folder = filepath.Dir(absolute), filepath.Join(folder, "..")
		children, _ := os.ReadDir(absolute) // What cannot be listed shows no log.
		if err := refuseManaged(folder, children); err != nil {
			return err
		}
	}
	return nil
}

func isPartOfTable(name string) bool {
	return strings.Contains(name, "=") || name == "data" || strings.HasPrefix(name, "bucket-")
}
