package rugo_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rugo/rugo"
)

func TestASourceMayGrowButNotChange(t *testing.T) {
	const rows = 400_000
	content := "id,state\n" + strings.Repeat("1,old\n", rows)
	for name, c := range map[string]struct {
		at      int
		written string
		fails   bool
	}{
		"appended to":           {at: len(content), written: "2,new\n"},
		"written over, alike":   {written: content},
		"rewritten":             {written: strings.ReplaceAll(content, "old", "new"), fails: true},
		"rewritten, and longer": {at: len("id,state\n") + 600, written: "1,new\n" + content[len("id,state\n")+600:], fails: true},
	} {
		source, dest := writeFile(t, "log.csv", content), filepath.Join(t.TempDir(), "out.parquet")
		check(os.Chtimes(source, time.Time{}, time.Now().Add(-time.Hour)))
		change := sync.OnceFunc(func() {
			file := must(os.OpenFile(source, os.O_WRONLY, 0))
			must(file.WriteAt([]byte(c.written), int64(c.at)))
			check(file.Close())
		})
		done, err := rugo.Convert(t.Context(), source, dest, rugo.Options{Progress: func(done, total int64) {
			if done > total/3 {
				change()
			}
		}})
		switch {
		case c.fails && (err == nil || !strings.Contains(err.Error(), "rewritten") || len(filesIn(filepath.Dir(dest))) > 0):
			t.Errorf("%s: got %v, and the files %v", name, err, filesIn(filepath.Dir(dest)))
		case !c.fails && (err != nil || done.NumRows != rows):
			t.Errorf("%s: got %d rows, %v", name, done.NumRows, err)
		}
	}
}
