package partition

import (
	"fmt"
	"path"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcbatch"
	"github.com/rugo/rugo/internal/arrays/stream"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/hive"
)

// maxFolderName is what common file systems allow.
const maxFolderName = 255

// group is the rows that one run has for one folder.
type group struct {
	folder string
	rows   []int32
	// The rows end up in one of these: to be passed on, or set aside.
	batch   arrow.RecordBatch
	encoded []ipcbatch.Message
}

func releaseGroups(groups []group) {
	for _, g := range groups {
		if column.ReleaseAll(g.encoded); g.batch != nil {
			g.batch.Release()
		}
	}
}

func (s *Sorter) group(run []arrow.RecordBatch) ([]group, error) {
	groups, rows, err := s.assign(run)
	if err != nil || rows == 0 {
		return nil, err
	}
	whole, err := stream.Build(s.schema, rows, func(i int) (arrow.Array, error) {
		if only := run[0].Column(s.kept[i]); len(run) == 1 {
			only.Retain()
			return only, nil
		}
		pieces := make([]arrow.Array, len(run))
		for b, batch := range run {
			pieces[b] = batch.Column(s.kept[i])
		}
		return arrays.Concat(s.env.Allocator, pieces)
	})
	if err != nil {
		return nil, err
	}
	defer whole.Release()
	for i := range groups {
		if err := s.take(&groups[i], whole); err != nil {
			releaseGroups(groups)
			return nil, err
		}
	}
	return groups, nil
}

func (s *Sorter) take(g *group, whole arrow.RecordBatch) error {
	batch, err := stream.Take(s.env.Allocator, whole, g.rows)
	if err != nil || s.direct[g.folder] {
		g.batch = batch
		return err
	}
	defer batch.Release()
	compact, err := stream.Compact(s.env.Allocator, batch)
	if err != nil {
		return err
	}
	defer compact.Release()
	g.encoded, err = s.encodeBatch(compact)
	return err
}

// assign finds each row's group. Rows are numbered through the whole run.
func (s *Sorter) assign(run []arrow.RecordBatch) (groups []group, rows int, err error) {
	byIdentity, byFolder := map[string]int{}, map[string]int{}
	var identity []byte
	for _, batch := range run {
		keys := batch.Columns()[int(batch.NumCols())-len(s.keys):]
		identifiers := make([]func([]byte, int) []byte, len(keys))
		for i, key := range keys {
			identifiers[i] = arrays.Identity(key.Data())
		}
		for row := range int(batch.NumRows()) {
			identity = identity[:0]
			for _, identify := range identifiers {
				identity = identify(identity, row)
			}
			index, known := byIdentity[string(identity)]
			if !known {
				folder, err := s.folder(keys, row)
				if err != nil {
					return nil, 0, err
				}
				// Different values, such as two NaNs, may be spelled alike.
				if index, known = byFolder[folder]; !known {
					index, groups = len(groups), append(groups, group{folder: folder})
				}
				byIdentity[string(identity)], byFolder[folder] = index, index
			}
			groups[index].rows = append(groups[index].rows, int32(rows))
			rows++
		}
	}
	return groups, rows, checkCount(len(groups))
}

func (s *Sorter) folder(keys []arrow.Array, row int) (folder string, err error) {
	for i, key := range keys {
		pair := hive.Pair{Key: s.keys[i].Name, IsNull: arrays.NullTest(key)(row)}
		if !pair.IsNull {
			spell, err := text.Plain(key)
			if err != nil {
				return "", err
			}
			pair.Value = string(spell(nil, row))
		}
		name := pair.Folder()
		if len(name) > maxFolderName {
			return "", &core.DataError{Column: pair.Key, Err: fmt.Errorf("the value %.40q... is too long to name a folder", pair.Value)}
		}
		folder = path.Join(folder, name)
	}
	return folder, nil
}
