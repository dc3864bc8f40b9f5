package rugo_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"time"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/formats/parquet"
)

// memoryStore keeps files under mem://, as an object store would.
type memoryStore struct {
	mutex sync.Mutex
	files fstest.MapFS
	// requests counts ranged reads, and beforeRead, if set, is called ahead of each.
	requests, bytesRead atomic.Int64
	beforeRead          func(ctx context.Context) error
}

func newMemoryStore() *memoryStore { return &memoryStore{files: fstest.MapFS{}} }

func key(location string) string { return path.Clean(strings.TrimPrefix(location, "mem://")) }

func (*memoryStore) Describe() core.StoreDescriptor {
	return core.StoreDescriptor{Name: "memory", Schemes: []string{"mem"}}
}

func (s *memoryStore) snapshot() fstest.MapFS {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return maps.Clone(s.files)
}

func (s *memoryStore) Stat(_ context.Context, path string) (fs.FileInfo, error) {
	return s.snapshot().Stat(key(path))
}

func (s *memoryStore) List(_ context.Context, folder string) ([]fs.DirEntry, error) {
	return s.snapshot().ReadDir(key(folder))
}

func (s *memoryStore) Open(_ context.Context, path string) (core.Object, error) {
	content, err := s.snapshot().ReadFile(key(path))
	return memoryObject{bytes.NewReader(content), s}, err
}

func (s *memoryStore) Create(_ context.Context, path string, overwrite bool) (core.Draft, error) {
	return &memoryDraft{store: s, key: key(path), overwrite: overwrite}, nil
}

func (s *memoryStore) Remove(_ context.Context, path string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.files, key(path))
	return nil
}

type memoryObject struct {
	*bytes.Reader
	store *memoryStore
}

func (memoryObject) Check() error { return nil }
func (memoryObject) Close() error { return nil }

func (o memoryObject) ReadRange(ctx context.Context, dst []byte, offset int64) (int, error) {
	o.store.requests.Add(1)
	o.store.bytesRead.Add(int64(len(dst)))
	err := ctx.Err()
	if o.store.beforeRead != nil {
		err = o.store.beforeRead(ctx)
	}
	if err != nil {
		return 0, err
	}
	return o.ReadAt(dst, offset)
}

type memoryDraft struct {
	bytes.Buffer
	store     *memoryStore
	key       string
	overwrite bool
}

func (*memoryDraft) Finish(context.Context) error { return nil }
func (*memoryDraft) Abort()                       {}

func (d *memoryDraft) ReadBack(context.Context) (core.Object, error) {
	return memoryObject{bytes.NewReader(d.Bytes()), d.store}, nil
}

func (d *memoryDraft) Commit(context.Context) error {
	d.store.mutex.Lock()
	defer d.store.mutex.Unlock()
	if d.store.files[d.key] != nil && !d.overwrite {
		return fs.ErrExist
	}
	d.store.files[d.key] = &fstest.MapFile{Data: d.Bytes()}
	return nil
}

func TestAStoreInMemoryConforms(t *testing.T) {
	formattest.RunStore(t, newMemoryStore(), func() string { return "mem://" + rand.Text() })
}

func TestEveryVerbWorksInAnotherStore(t *testing.T) {
	t.Chdir(t.TempDir())
	options := checked(t, rugo.Options{Stores: []core.Store{newMemoryStore()}, Verify: true})
	want := numbered(900, []string{"id", "key"}, func(row, column int) int64 { return []int64{int64(row), int64(row / 300)}[column] })
	save(t, "mem://b/in.csv.gz", want, options)
	must(rugo.Split(t.Context(), "mem://b/in.csv.gz", rugo.Splitting{By: []string{"key"}}, options))
	must(rugo.Split(t.Context(), "mem://b/in", rugo.Splitting{Rows: 400, Dir: "mem://b/rows"}, options))
	must(rugo.Merge(t.Context(), []string{"mem://b/rows/*.csv"}, "mem://b/merged.parquet", options))
	each := options
	each.To = "mosaic"
	check(rugo.ConvertEach(t.Context(), []string{"mem://b/in"}, "mem://c/each", rugo.Each{}, each))
	for _, path := range []string{"mem://b/in", "mem://b/merged.parquet", "mem://c/each"} {
		if err := formattest.Compare(load(t, path, rugo.Options{Stores: options.Stores}), want); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if _, err := rugo.Convert(t.Context(), "mem://b/in", "mem://b/merged.parquet", options); !errors.Is(err, rugo.ErrExists) {
		t.Errorf("over an old file: %v", err)
	}
	if _, err := rugo.Open(t.Context(), "mem://b/in", rugo.Options{}); !errors.Is(err, rugo.ErrRemote) {
		t.Errorf("without the store: %v", err)
	}
	if left := filesIn("."); len(left) > 0 {
		t.Errorf("the disk has %v", left)
	}
}

func TestFormatsAnnounceTheirRanges(t *testing.T) {
	want := numbered(300_000, []string{"a", "b", "c", "d"}, noise)
	for _, format := range fiveFormats {
		store := newMemoryStore()
		options := checked(t, rugo.Options{Stores: []core.Store{store}})
		path := save(t, "mem://b/in."+format, want, options)
		table := must(rugo.Open(t.Context(), path, options))
		must(table.Schema(t.Context()))
		store.requests.Store(0)
		must(table.Arrow(t.Context())).Release()
		check(table.Close())
		// Text is sampled in a few places too.
		if got := store.requests.Load(); got > 2+must(store.Stat(t.Context(), path)).Size()/(4<<20) {
			t.Errorf("%s takes %d requests", format, got)
		}
	}
}

func TestWaitingOnAStoreHoldsNoThread(t *testing.T) {
	store := newMemoryStore()
	options := rugo.Options{Stores: []core.Store{store}, Threads: 1}
	path := save(t, "mem://b/in.parquet", numbered(100_000, []string{"a"}, noise), options)
	var pool *pipeline.Pool
	options.Formats = core.NewRegistry(poolSpy{parquet.Format{}, &pool})
	table := must(rugo.Open(t.Context(), path, options))
	defer table.Close()
	// No page arrives until the only thread has run another job, after a decoder has asked for one.
	arrive := make(chan struct{})
	store.beforeRead = func(context.Context) error {
		<-arrive
		return nil
	}
	rows := must(table.Read(t.Context()))
	defer rows.Close()
	waiting, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	read := make(chan error)
	go func() {
		batch, err := rows.Read(t.Context())
		if err == nil {
			batch.Release()
		}
		read <- err
	}()
	<-waiting.Done()
	pipeline.NewQueue[int](pool, 1, nil).Push(pipeline.Job[int]{Run: func() (int, error) {
		close(arrive)
		return 0, nil
	}})
	check(<-read)
}

type poolSpy struct {
	core.Format
	pool **pipeline.Pool
}

func (s poolSpy) Open(ctx context.Context, src core.Source, config core.OpenConfig) (core.File, error) {
	*s.pool = config.Env.Pool
	return s.Format.Open(ctx, src, config)
}

func TestAStalledStoreHoldsUpNoCancelledCall(t *testing.T) {
	store := newMemoryStore()
	options := checked(t, rugo.Options{Stores: []core.Store{store}})
	table := must(rugo.Open(t.Context(), save(t, "mem://b/in.parquet", numbered(100_000, []string{"a"}, noise), options), options))
	defer table.Close()
	ctx, cancel := context.WithCancel(t.Context())
	store.beforeRead = func(ctx context.Context) error {
		cancel()
		<-ctx.Done()
		return ctx.Err()
	}
	if _, err := table.Arrow(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("reading: %v", err)
	}
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	if _, err := rugo.Open(ctx, table.Name(), options); !errors.Is(err, context.Canceled) {
		t.Errorf("opening: %v", err)
	}
}
