package plugins

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Prefix begins the file name of every plugin.
const Prefix = "rugo-format-"

// Plugin is a file in the plugins folder.
type Plugin struct {
	// Name is what follows Prefix.
	Name string
	Path string
	// Err, if set, says why the file must not be run.
	Err error
}

// Discover lists the plugins in a folder, in order of name, and starts none. A
// folder that does not exist has none.
func Discover(dir string) ([]Plugin, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the plugins folder: %w", err)
	}
	var found []Plugin
	folderErr := checkFolder(dir)
	for _, entry := range entries {
		name, ok := strings.CutPrefix(trimExecutableSuffix(entry.Name()), Prefix)
		if !ok || name == "" {
			continue
		}
		plugin := Plugin{Name: name, Path: filepath.Join(dir, entry.Name()), Err: folderErr}
		if plugin.Err == nil {
			plugin.Err = checkFile(plugin.Path)
		}
		found = append(found, plugin)
	}
	return found, nil
}

// checkFolder refuses a folder where a stray file, or another user, could choose
// what runs.
func checkFolder(dir string) error {
	if !filepath.IsAbs(dir) {
		return fmt.Errorf("the plugins folder %s is not an absolute path", dir)
	}
	folder, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if current, err := os.Stat("."); err == nil && os.SameFile(folder, current) {
		return errors.New("plugins are never run from the current directory")
	}
	return checkPrivate(dir)
}

func checkFile(path string) error {
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !file.Mode().IsRegular() || !isExecutable(file) {
		return fmt.Errorf("%s is not an executable file", path)
	}
	return checkPrivate(path)
}
