package sink

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/encoding/wrapping"
	"github.com/rugo/rugo/internal/store"
	"github.com/rugo/rugo/internal/table"
)

// findNeighbours looks at the folder before any work is done. Parts are read together
// with the files around them, so one that stays behind would add its rows to theirs.
func (s *splitter) findNeighbours(ctx context.Context) (err error) {
	// Numbered parts may share a folder with other tables, unless they are to replace what it holds.
	ownsFolder := s.how.By != nil || s.how.Dir != "" && (s.config.Overwrite || s.holdsSources(ctx))
	if ownsFolder {
		s.neighbours, err = s.dataFiles(ctx)
	} else {
		s.neighbours = s.earlierParts(ctx)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	s.firstFree = map[string]int{}
	for _, neighbour := range s.neighbours {
		number, isPart := s.numberOf(filepath.Base(neighbour.Path))
		folder := store.Dir(neighbour.Path)
		switch {
		case s.how.Append && isPart:
			s.firstFree[folder] = max(s.firstFree[folder], number+1)
		case s.how.Append:
		case !isPart:
			return leftBehind(neighbour)
		case s.how.By != nil && !s.config.Overwrite:
			return &core.DataError{Path: s.dir, Err: core.Advise("%w, or %s to add to it", store.ErrExists, core.Flag("append"))}
		}
	}
	return nil
}

// holdsSources reports whether the parts go into a folder that the table was found in.
func (s *splitter) holdsSources(ctx context.Context) bool {
	seen := map[string]bool{}
	for _, entry := range s.plan.Table.Entries {
		folder := entry.Path
		for depth := strings.Count(entry.Below, "/"); entry.Below != "" && depth >= 0; depth-- {
			folder = store.Dir(folder)
			if !seen[folder] && s.config.Stores.AreSame(ctx, folder, s.dir) {
				return true
			}
			seen[folder] = true
		}
	}
	return false
}

// dataFiles lists what lies in or below the folder, but for such as README.md.
func (s *splitter) dataFiles(ctx context.Context) ([]table.Entry, error) {
	if info, err := s.config.Stores.Stat(ctx, s.dir); err != nil || !info.IsDir() {
		return nil, nil //nolint:nilerr // making the folder reports it
	}
	extensionOf := func(entry table.Entry) string {
		plain, _ := wrapping.Cut(entry.Path)
		return filepath.Ext(plain)
	}
	isData := map[string]bool{"": true}
	for _, source := range s.plan.Table.Entries {
		isData[extensionOf(source)] = true
	}
	entries, err := s.lister.List(ctx, s.dir)
	return slices.DeleteFunc(entries, func(entry table.Entry) bool {
		if isData[extensionOf(entry)] {
			return false
		}
		format, _ := s.config.Formats.WithExtension(ctx, extensionOf(entry))
		return format == nil
	}), err
}

func (s *splitter) earlierParts(ctx context.Context) (parts []table.Entry) {
	children, _ := s.config.Stores.List(ctx, s.dir) // Writing reports a folder that cannot be used.
	for _, child := range children {
		if _, isPart := s.numberOf(child.Name()); isPart {
			parts = append(parts, table.Entry{Path: store.Join(s.dir, child.Name()), Below: child.Name()})
		}
	}
	return parts
}

// numberOf reads a name that partPath could have made.
func (s *splitter) numberOf(name string) (int, bool) {
	digits, hasPrefix := strings.CutPrefix(name, s.prefix+"part")
	digits, hasSuffix := strings.CutSuffix(digits, s.encoding.extension())
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), hasPrefix && hasSuffix && err == nil
}

// checkNeighbours is the last word before the parts take their names.
func (s *splitter) checkNeighbours() error {
	if err := s.checkDistinct(s.parts); err != nil {
		return err
	}
	if s.how.Append {
		return s.checkKeys()
	}
	isNew := map[string]bool{}
	for _, part := range s.parts {
		isNew[part.Path] = true
	}
	for _, neighbour := range s.neighbours {
		if !isNew[neighbour.Path] {
			return leftBehind(neighbour)
		}
	}
	return nil
}

// checkKeys refuses to add to folders that other columns name, which no reader could join.
func (s *splitter) checkKeys() error {
	if s.how.By == nil || len(s.parts) == 0 {
		return nil
	}
	own, err := filepath.Rel(s.dir, s.parts[0].Path)
	if err != nil {
		return err
	}
	wanted := keysOf(filepath.ToSlash(own))
	for _, neighbour := range s.neighbours {
		if keys := keysOf(neighbour.Below); !slices.Equal(keys, wanted) {
			return &core.DataError{Path: neighbour.Path, Err: core.Advise(
				"its folders have the keys %q, and the new parts' have %q; give another %s", keys, wanted, core.Flag("out-dir"))}
		}
	}
	return nil
}

func keysOf(below string) (keys []string) {
	for folder := range strings.SplitSeq(path.Dir(below), "/") {
		if key, _, ok := strings.Cut(folder, "="); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s *splitter) checkDistinct(parts []Part) error {
	var all []string
	for _, neighbour := range s.neighbours {
		all = append(all, filepath.FromSlash(neighbour.Below))
	}
	for _, part := range parts {
		below, err := filepath.Rel(s.dir, part.Path)
		if err != nil {
			return err
		}
		all = append(all, below)
	}
	return store.CheckDistinct(s.dir, all)
}

func leftBehind(neighbour table.Entry) error {
	return &core.DataError{Path: neighbour.Path, Err: core.Advise(
		"would stay among the new parts, and be read with them; remove it, give an empty %s, or use %s to keep both",
		core.Flag("out-dir"), core.Flag("append"))}
}
