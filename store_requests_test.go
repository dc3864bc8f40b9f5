package rugo_test

import (
	"archive/zip"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/store/storetest"
)

func columnNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("c", i))
	}
	return names
}

func TestParquetsMetadataTakesThreeRequests(t *testing.T) {
	for name, shape := range map[string]struct{ rows, columns, requests int }{
		"a tiny file": {10, 2, 1}, "a short footer": {100_000, 2, 2}, "a long footer": {50, 5000, 3},
	} {
		store := &storetest.Memory{}
		options := rugo.Options{Stores: []core.Store{store}}
		path := save(t, "mem://b/lake/in.parquet", numbered(shape.rows, columnNames(shape.columns), noise), options)
		store.Gets.Store(0)
		store.Lists.Store(0)
		table := must(rugo.Open(t.Context(), path, options))
		must(table.Count(t.Context()))
		must(table.Schema(t.Context()))
		must(table.Describe(t.Context()))
		check(table.Close())
		if got := store.Gets.Load() + store.Lists.Load(); got != int64(shape.requests) {
			t.Errorf("%s takes %d requests", name, got)
		}
	}
}

func TestTwoColumnsFetchLittleMoreThanTheirBytes(t *testing.T) {
	site := newWebsite(t, nil)
	size := len(site.Content(save(t, "mem://web/in.parquet", numbered(150_000, columnNames(16), noise), site.options)))
	site.options.Columns = []string{"c3", "c11"}
	must(countRows(t, site.url+"/in.parquet", site.options))
	if got := site.proxy.BytesDown.Load(); got > int64(size/8+256<<10) {
		t.Errorf("%d bytes of %d", got, size)
	}
}

func TestNoByteIsDownloadedTwice(t *testing.T) {
	// The last row overturns the types that were guessed.
	content := "n\n" + strings.Repeat("1234567\n", 1_000_000) + "text\n"
	for path, files := range map[string]map[string]string{
		"a.csv":    {"a.csv": content},
		"in":       {"in/a.csv": content, "in/b.csv": content},
		"drop.zip": {"drop.zip": string(storetest.Zip(zip.Store, "a.csv", content, "b.csv", content))},
	} {
		store, size := &storetest.Memory{}, 0
		for name, content := range files {
			store.Put("mem://b/"+name, []byte(content))
			size += len(content)
		}
		must(countRows(t, "mem://b/"+path, rugo.Options{Stores: []core.Store{store}, Memory: 16 << 20}))
		if got := store.BytesRead.Load(); got != int64(size) {
			t.Errorf("%s: %d bytes of %d", path, got, size)
		}
	}
}

func TestAServerWithoutRangesIsAskedOnce(t *testing.T) {
	content := "n\n" + strings.Repeat("1234567\n", 300_000) + "text\n"
	for name, stored := range map[string][]byte{"a.csv": []byte(content), "a.zip": storetest.Zip(zip.Store, "a.csv", content, "b.csv", content)} {
		site := newWebsite(t, storetest.Every(1, storetest.IgnoreRange))
		site.Put("mem://web/"+name, stored)
		must(countRows(t, site.url+"/"+name, site.options))
		site.options.To = "arrow"
		check(rugo.ConvertEach(t.Context(), []string{site.url + "/" + name}, t.TempDir(), rugo.Each{}, site.options))
		if got := site.proxy.Requests.Load(); got != 2 {
			t.Errorf("two readings of %s take %d requests", name, got)
		}
	}
}

func TestWhatIsReadStraightOnIsFetchedInLargeRanges(t *testing.T) {
	store := &storetest.Memory{}
	options := rugo.Options{Stores: []core.Store{store}}
	path := save(t, "mem://b/in.csv.gz", numbered(400_000, columnNames(4), noise), options)
	store.Gets.Store(0)
	must(countRows(t, path, options))
	if got, size := store.Gets.Load(), len(store.Content(path)); got > 10 || size < 8<<20 {
		t.Errorf("%d bytes take %d requests", size, got)
	}
}

func TestTheFirstRowsFetchLittle(t *testing.T) {
	store := &storetest.Memory{}
	store.Put("mem://b/a.csv", []byte("n\n"+strings.Repeat("1234567\n", 8_000_000)))
	must(countRows(t, "mem://b/a.csv", rugo.Options{Stores: []core.Store{store}, Limit: 10}))
	if got := store.BytesRead.Load(); got > 2<<20 {
		t.Errorf("%d bytes", got)
	}
}

// crowd holds back the reads of all files but the first few, until so many wait together.
func crowd(t *testing.T, size int) func(context.Context, string, string) error {
	var mutex sync.Mutex
	waiting := 0
	gathered, open := context.WithTimeoutCause(t.Context(), 20*time.Second, fmt.Errorf("never %d requests at once", size))
	return func(_ context.Context, action, url string) error {
		if action != "get" || !strings.Contains(url, "/in/") || url < "mem://b/in/0002" {
			return nil
		}
		mutex.Lock()
		if waiting++; waiting == size {
			open()
		}
		mutex.Unlock()
		if <-gathered.Done(); gathered.Err() == context.DeadlineExceeded {
			return context.Cause(gathered)
		}
		return nil
	}
}

func TestSmallObjectsAreReadManyAtATimeAndOnce(t *testing.T) {
	const files = 1001
	for name, read := range map[string]func(rugo.Options) error{
		"as a table": func(options rugo.Options) error {
			_, err := countRows(t, "mem://b/in/", options)
			return err
		},
		"one by one": func(options rugo.Options) error {
			options.To = "jsonl"
			return rugo.ConvertEach(t.Context(), []string{"mem://b/in/"}, t.TempDir(), rugo.Each{}, options)
		},
	} {
		store := &storetest.Memory{Before: crowd(t, 16)}
		for i := range files {
			store.Put(fmt.Sprintf("mem://b/in/%04d.csv", i), fmt.Appendf(nil, "n\n%d\n", i))
		}
		if err := read(rugo.Options{Stores: []core.Store{store}, Threads: 1}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if store.Gets.Load() != files || store.Lists.Load() > 12 {
			t.Errorf("%s: %d reads and %d listings", name, store.Gets.Load(), store.Lists.Load())
		}
	}
}

func TestTextIsFetchedInFewLargeRanges(t *testing.T) {
	store := &storetest.Memory{}
	store.Put("mem://b/a.csv", []byte("n\n"+strings.Repeat("1234567\n", 4_000_000)))
	must(countRows(t, "mem://b/a.csv", rugo.Options{Stores: []core.Store{store}}))
	const forEnds, forFirstBlock, forOtherBlocks = 2, 4, 3
	if got := store.Gets.Load(); got > forEnds+forFirstBlock+forOtherBlocks {
		t.Errorf("%d requests", got)
	}
}

func TestAnArchiveOfManyFilesTakesFewRequests(t *testing.T) {
	var entries []string
	for i := range 200 {
		// They are stored in another order than they are read in.
		entries = append(entries, fmt.Sprint(i*77%200, ".csv"), "n\n"+strings.Repeat("1234567\n", 5000))
	}
	store := &storetest.Memory{}
	store.Put("mem://b/drop.zip", storetest.Zip(zip.Store, entries...))
	if rows, err := countRows(t, "mem://b/drop.zip", rugo.Options{Stores: []core.Store{store}}); rows != 200*5000 || store.Gets.Load() > 60 {
		t.Errorf("%d rows in %d requests: %v", rows, store.Gets.Load(), err)
	}
}

func TestWithoutATemporaryFolderAFileIsStillRead(t *testing.T) {
	store := &storetest.Memory{}
	store.Put("mem://b/a.csv", []byte("n\n"+strings.Repeat("1234567\n", 1_000_000)+"text\n"))
	options := rugo.Options{Stores: []core.Store{store}, Memory: 16 << 20, TempDir: t.TempDir() + "/gone"}
	if rows, err := countRows(t, "mem://b/a.csv", options); rows != 1_000_001 {
		t.Errorf("%d rows: %v", rows, err)
	}
}

func TestObjectsThatAreReadWholeAreFetchedManyAtATime(t *testing.T) {
	store := &storetest.Memory{}
	options := rugo.Options{Stores: []core.Store{store}, Threads: 1}
	content := store.Content(save(t, "mem://b/in/0000.parquet", numbered(80_000, []string{"a", "b"}, noise), options))
	for i := 1; i < 40; i++ {
		store.Put(fmt.Sprintf("mem://b/in/%04d.parquet", i), content)
	}
	table := must(rugo.Open(t.Context(), "mem://b/in", options))
	defer table.Close()
	must(table.Schema(t.Context()))
	if got := store.BytesRead.Load(); got > 40*128<<10 {
		t.Errorf("the schema takes %d bytes", got)
	}
	wait := crowd(t, 16)
	store.Before = func(ctx context.Context, action, url string) error {
		if url < "mem://b/in/0010" {
			return nil
		}
		return wait(ctx, action, url)
	}
	must(table.Arrow(t.Context())).Release()
	if got := store.BytesRead.Load(); got != int64(40*len(content)) {
		t.Errorf("%d bytes of %d", got, 40*len(content))
	}
}

func TestTextInAZipFileNeedsNoTemporaryFolder(t *testing.T) {
	// The last row takes a second pass.
	path := writeFile(t, "drop.zip", string(storetest.Zip(zip.Deflate, "a.csv", "n\n"+strings.Repeat("1234567\n", 6_000_000)+"text\n")))
	if rows, err := countRows(t, path, rugo.Options{Threads: 2, TempDir: t.TempDir() + "/gone"}); rows != 6_000_001 {
		t.Errorf("%d rows: %v", rows, err)
	}
}
