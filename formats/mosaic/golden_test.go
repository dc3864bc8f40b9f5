package mosaic

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
)

// A golden file is one that Paimon wrote.
type golden struct {
	Name    string
	Options map[string]any
}

func goldens(t testing.TB) (all []golden) {
	for line := range bytes.Lines(readFile(t, "testdata/golden/manifest.jsonl")) {
		var g golden
		must(t, json.Unmarshal(line, &g))
		all = append(all, g)
	}
	return all
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func (g golden) file(t testing.TB) []byte { return readFile(t, "testdata/golden/"+g.Name+".mosaic") }

func (g golden) table(t testing.TB) formattest.Table {
	unzipped, err := gzip.NewReader(bytes.NewReader(readFile(t, "testdata/golden/"+g.Name+".arrow.gz")))
	must(t, err)
	content, err := io.ReadAll(unzipped)
	must(t, err)
	return arrowTable(t, content)
}

func arrowTable(t testing.TB, content []byte) formattest.Table {
	file, err := ipc.NewFileReader(bytes.NewReader(content))
	must(t, err)
	table := formattest.Table{Schema: file.Schema()}
	for i := range file.NumRecords() {
		batch, err := file.RecordBatchAt(i)
		must(t, err)
		table.Batches = append(table.Batches, batch)
	}
	return table
}

// options are Paimon's defaults, and then what it was told.
func (g golden) options() core.Options {
	options := core.Options{"dictionary-entries": {"255"}, "dictionary-size": {"32KiB"}, "stats": {"none"}}
	renamed := map[string]string{
		"buckets": "buckets", "compression": "compression", "stats": "stats",
		"page_threshold": "page-threshold", "dict_max_entries": "dictionary-entries",
	}
	for name, value := range g.Options {
		values, isList := value.([]any)
		if !isList {
			values = []any{value}
		}
		options[renamed[name]] = nil
		for _, value := range values {
			options[renamed[name]] = append(options[renamed[name]], fmt.Sprint(value))
		}
	}
	return options
}

func TestReadsPaimonsFiles(t *testing.T) {
	for _, g := range goldens(t) {
		t.Run(g.Name, func(t *testing.T) { mustHold(t, g.file(t), g.table(t)) })
	}
}

func TestReadsPaimonsOwnFixtures(t *testing.T) {
	for _, name := range []string{"v1_no_array", "v1_with_array", "v1_with_map"} {
		path := filepath.Join(formattest.Shared(t, "mosaic/golden"), name)
		mustHold(t, readFile(t, path+".mosaic"), arrowTable(t, readFile(t, path+".arrow")))
	}
}

func TestWritesWhatPaimonWrites(t *testing.T) {
	for _, g := range goldens(t) {
		t.Run(g.Name, func(t *testing.T) {
			got, want := writeGroups(t, g.table(t), g.options()), g.file(t)
			if g.Options["compression"] == "none" {
				if !bytes.Equal(got, want) {
					t.Fatalf("got\n%x\nwant\n%x", got, want)
				}
				return
			}
			gotPieces, wantPieces := pieces(t, got), pieces(t, want)
			if len(gotPieces) != len(wantPieces) {
				t.Fatalf("%d pieces, want %d", len(gotPieces), len(wantPieces))
			}
			for i := range gotPieces {
				if !reflect.DeepEqual(gotPieces[i], wantPieces[i]) {
					t.Fatalf("piece %d is\n%x\nwant\n%x", i, gotPieces[i], wantPieces[i])
				}
			}
		})
	}
}

// pieces lists all of a compressed file that does not depend on the compressor.
func pieces(t *testing.T, content []byte) []any {
	f := open(t, content)
	block := content[f.footer.schemaOffset:f.footer.indexOffset]
	schema, err := f.inflate(block[4:], int(binary.BigEndian.Uint32(block)))
	must(t, err)
	defer schema.Release()
	all := []any{slices.Clone(schema.Values), content[len(content)-16:]}
	for i := range f.groups {
		group := &f.groups[i]
		all = append(all, group.rows, group.stats)
		for _, e := range group.buckets {
			b := f.newBucket(group, f.schema.planBucket(e.number), f.newAllowance())
			must(t, b.load(func(int) bool { return true }))
			all = append(all, e.number, e.payload)
			for _, p := range b.pages {
				all = append(all, p.cells, p.encoding)
			}
			for _, piece := range b.memory {
				all = append(all, slices.Clone(piece.Values))
			}
			b.release()
		}
	}
	return all
}
