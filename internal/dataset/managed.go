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

// refuseRoot fails for the root of such a table.
func refuseRoot(root string, hasChild func(name string) bool) error {
	for _, table := range managedTables {
		if hasChild(table.folder) && holdsAny(filepath.Join(root, table.folder), table.proof) {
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

// RefuseManaged fails for a folder that is such a table or lies in one, even if it is yet to be made.
func RefuseManaged(folder string) error {
	if target, err := filepath.EvalSymlinks(folder); err == nil {
		folder = target
	}
	absolute, err := filepath.Abs(folder)
	// A folder with a common name marks only what is laid out as a table's data.
	for isLaidOut := true; err == nil && absolute != filepath.Dir(absolute); absolute = filepath.Dir(absolute) {
		err = refuseRoot(folder, func(name string) bool {
			info, err := os.Stat(filepath.Join(absolute, name))
			return err == nil && info.IsDir() && (isLaidOut || strings.ContainsAny(name[:1], "._"))
		})
		isLaidOut = isLaidOut && isPartOfTable(filepath.Base(absolute))
		folder = filepath.Join(folder, "..")
	}
	return err
}

func isPartOfTable(name string) bool {
	return strings.Contains(name, "=") || name == "data" || strings.HasPrefix(name, "bucket-")
}
