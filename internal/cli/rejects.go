package cli

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/output"
)

// rejects is the CSV file of rows that were set aside. Their text is kept byte
// for byte, though it may be the very thing that is wrong with them.
type rejects struct {
	draft  *output.Draft
	writer *csv.Writer
	count  int64
}

func newRejects(path string, overwrite bool, otherPaths []string) (*rejects, error) {
	if slices.ContainsFunc(otherPaths, func(other string) bool { return samePlace(path, other) }) {
		return nil, &core.OptionError{Name: "rejects", Err: fmt.Errorf("%s is also a source or the output", path)}
	}
	target, err := output.Resolve(path, overwrite)
	if err != nil {
		return nil, err
	}
	if target.IsStream() || path == "-" {
		return nil, &core.OptionError{Name: "rejects", Err: errors.New("needs a file, not a stream")}
	}
	draft, err := target.NewDraft()
	if err != nil {
		return nil, err
	}
	r := &rejects{draft: draft, writer: csv.NewWriter(draft)}
	_ = r.writer.Write([]string{"file", "line", "reason", "text"}) // commit reports a failed write
	return r, nil
}

func samePlace(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

func (r *rejects) add(row core.RejectedRow) {
	r.count++
	_ = r.writer.Write([]string{row.Path, strconv.FormatInt(row.Line, 10), row.Reason, string(row.Text)})
}

func (r *rejects) commit(note func(core.Note)) error {
	if r.writer.Flush(); r.writer.Error() != nil {
		return r.writer.Error()
	}
	if r.count > 0 {
		note(core.Note{Message: fmt.Sprintf("%s set aside in %s", counted(r.count, "bad row"), r.draft.Path())})
	}
	return r.draft.Commit()
}

func (r *rejects) discard() { r.draft.Discard() }
