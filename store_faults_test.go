package rugo_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo"
	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/store/storetest"
)

// website serves what is saved under mem://web, through a proxy.
type website struct {
	storetest.Memory
	proxy   storetest.Proxy
	url     string
	options rugo.Options
}

func newWebsite(t *testing.T, fault func(int64, *http.Request) storetest.Fault) *website {
	site := &website{}
	site.proxy.Backend, site.proxy.Fault = &site.Memory, fault
	server := httptest.NewServer(&site.proxy)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	site.url = server.URL
	site.options = rugo.Options{Stores: []core.Store{&site.Memory, rugo.HTTP(nil)}, StallTimeout: 6 * time.Second}
	return site
}

func countRows(t *testing.T, path string, options rugo.Options) (int64, error) {
	options.Overwrite = true
	done, err := rugo.Convert(t.Context(), path, t.TempDir()+"/out.arrow", options)
	return done.NumRows, err
}

func TestPassingFaultsChangeNoValue(t *testing.T) {
	want := numbered(40_000, []string{"a", "b", "c"}, noise)
	files := newWebsite(t, nil)
	names := []string{"in.csv", "in.csv.gz", "in.parquet"}
	for _, name := range names {
		save(t, "mem://web/"+name, want, files.options)
	}
	files.Put("mem://web/in.zip", storetest.Zip(zip.Deflate, "a/in.csv", string(files.Content("mem://web/in.csv"))))
	for faultName, fault := range map[string]storetest.Fault{
		"503": storetest.Unavailable, "429": storetest.Throttled, "reset": storetest.Reset, "lost answer": storetest.LostAnswer,
		"stall": storetest.Stall, "cut body": storetest.CutBody, "stall in a body": storetest.StallInBody, "no range": storetest.IgnoreRange,
	} {
		for _, name := range append(names, "in.zip") {
			t.Run(faultName+" in "+name, func(t *testing.T) {
				t.Parallel()
				for _, spoiled := range [][]int64{{1}, {2, 3}} {
					site := newWebsite(t, func(number int64, _ *http.Request) storetest.Fault {
						if slices.Contains(spoiled, number) {
							return fault
						}
						return storetest.None
					})
					site.Put("mem://web/"+name, files.Content("mem://web/"+name))
					site.options.StallTimeout = time.Second
					if err := formattest.Compare(load(t, site.url+"/"+name, site.options), want); err != nil {
						t.Errorf("requests %v: %v", spoiled, err)
					}
					if site.proxy.Requests.Load() < slices.Max(spoiled) {
						t.Errorf("requests %v were never made", spoiled)
					}
				}
			})
		}
	}
}

func TestAServerMaySendLessOfARange(t *testing.T) {
	site := newWebsite(t, storetest.Every(1, storetest.ShortRange))
	site.Put("mem://web/in.csv", []byte("n\n"+strings.Repeat("1234567\n", 100_000)))
	if err := formattest.Compare(load(t, site.url+"/in.csv", site.options), load(t, "mem://web/in.csv", site.options)); err != nil {
		t.Error(err)
	}
}

func TestAFolderOverHTTPIsNotAnEmptyTable(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusRequestedRangeNotSatisfiable} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if status != http.StatusOK {
				w.Header().Set("Content-Range", "bytes */0")
			}
			w.WriteHeader(status)
		}))
		defer server.Close()
		options := rugo.Options{Stores: []core.Store{rugo.HTTP(nil)}}
		if _, err := countRows(t, server.URL+"/orders/", options); err == nil || !strings.Contains(err.Error(), "HTTP cannot list a folder") {
			t.Errorf("after %d: %v", status, err)
		}
		if _, err := countRows(t, server.URL+"/empty.csv", options); err != nil {
			t.Errorf("after %d: %v", status, err)
		}
	}
}

func TestAZipFileThatAServerCompressesIsNotCalledDamaged(t *testing.T) {
	site := newWebsite(t, nil)
	for _, level := range []int{gzip.NoCompression, gzip.HuffmanOnly} {
		var sent bytes.Buffer
		wrapper, _ := gzip.NewWriterLevel(&sent, level)
		if _, err := wrapper.Write(storetest.Zip(zip.Store, "a.csv", "n\n"+strings.Repeat("1234567\n", 20_000))); errors.Join(err, wrapper.Close()) != nil {
			t.Fatal("nothing was compressed")
		}
		site.Put("mem://web/drop.zip", sent.Bytes())
		for _, path := range []string{"/drop.zip", "/drop.zip/a.csv"} {
			if _, err := countRows(t, site.url+path, site.options); err == nil || !strings.Contains(err.Error(), "compressed once more") {
				t.Errorf("%s at level %d: %v", path, level, err)
			}
		}
	}
}

func TestLastingFaultsAreClearErrors(t *testing.T) {
	content := []byte("n\n" + strings.Repeat("1234567\n", 100_000))
	for want, fault := range map[string]storetest.Fault{
		"the server answers 503 Service Unavailable; gave up after 6 tries": storetest.Unavailable,
		"the server closed the connection; gave up after 6 tries":           storetest.Reset,
		"the answer was cut short; gave up after 6 tries":                   storetest.CutBody,
		"the file was replaced or removed while it was being read":          storetest.ChangedETag,
	} {
		site := newWebsite(t, func(number int64, _ *http.Request) storetest.Fault {
			if number == 1 {
				return storetest.None
			}
			return fault
		})
		site.Put("mem://web/a.csv", content)
		if _, err := countRows(t, site.url+"/a.csv?sig=secret", site.options); fmt.Sprint(err) != site.url+"/a.csv: "+want {
			t.Errorf("got %v, not %s", err, want)
		}
		if got := site.proxy.Requests.Load(); got > 8 {
			t.Errorf("%s, after %d requests", want, got)
		}
	}
}

func TestAStalledStoreIsGivenUp(t *testing.T) {
	store := &storetest.Memory{Before: func(ctx context.Context, _, _ string) error {
		<-ctx.Done()
		return ctx.Err()
	}}
	for _, path := range []string{"mem://b/a.csv", "mem://b/"} {
		_, err := countRows(t, path, rugo.Options{Stores: []core.Store{store}, StallTimeout: 5 * time.Millisecond})
		if fmt.Sprint(err) != path+": nothing came for 5ms; gave up after 6 tries" {
			t.Errorf("got %v", err)
		}
	}
}

func TestABrokenDownloadGoesOnFromWhereItBroke(t *testing.T) {
	site := newWebsite(t, storetest.Every(2, storetest.CutBody))
	content := []byte("n\n" + strings.Repeat("1234567\n", 500_000))
	site.Put("mem://web/a.csv", content)
	if rows, err := countRows(t, site.url+"/a.csv", site.options); rows != 500_000 || site.proxy.BytesDown.Load() != int64(len(content)) {
		t.Errorf("%d rows from %d bytes of %d: %v", rows, site.proxy.BytesDown.Load(), len(content), err)
	}
}

func TestAStreamIsResumedOnlyIfItBeginsAlike(t *testing.T) {
	rows := strings.Repeat("1234567\n", 100_000)
	for second, want := range map[string]string{"n\n" + rows: "<nil>", "m\n" + rows: "was replaced"} {
		site := newWebsite(t, func(number int64, _ *http.Request) storetest.Fault {
			if number == 1 {
				return storetest.CutBody
			}
			return storetest.None
		})
		site.proxy.Backend = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, []string{"n\n" + rows, second}[site.proxy.Requests.Load()-1])
		})
		got, err := countRows(t, site.url+"/export", site.options)
		if !strings.Contains(fmt.Sprint(err), want) || err == nil && got != 100_000 {
			t.Errorf("%d rows: %v", got, err)
		}
	}
}

func TestAFileThatChangesAfterItWasListedIsAnError(t *testing.T) {
	for name, change := range map[string]func(*storetest.Memory){
		"replaced": func(store *storetest.Memory) { store.Put("mem://b/in/a.csv", []byte("n\n2\n")) },
		"emptied":  func(store *storetest.Memory) { store.Put("mem://b/in/a.csv", []byte{}) },
		"removed":  func(store *storetest.Memory) { check(store.Remove(t.Context(), "mem://b/in/a.csv")) },
	} {
		store := &storetest.Memory{}
		store.Put("mem://b/in/a.csv", []byte("n\n1\n"))
		store.Before = func(_ context.Context, action, url string) error {
			if action == "get" && url == "mem://b/in/a.csv" {
				change(store)
			}
			return nil
		}
		if _, err := countRows(t, "mem://b/in", rugo.Options{Stores: []core.Store{store}}); !strings.Contains(fmt.Sprint(err), "was replaced or removed") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestASplitThatFailsInAStoreLeavesWhatWasThere(t *testing.T) {
	source := writeFile(t, "in.csv", "n\n"+strings.Repeat("1\n", 30))
	for name, failure := range map[string]func(cancel func()) error{
		"an error": func(func()) error { return fs.ErrPermission },
		"a signal": func(cancel func()) error {
			cancel()
			return context.Canceled
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		store := &storetest.Memory{Before: func(_ context.Context, action, url string) error {
			if action == "commit" && strings.HasSuffix(url, "part0020.csv") {
				return failure(cancel)
			}
			return nil
		}}
		store.Put("mem://b/out/in.part0000.csv", []byte("n\n7\n"))
		_, err := rugo.Split(ctx, source, rugo.Splitting{Rows: 1, Dir: "mem://b/out"}, rugo.Options{Stores: []core.Store{store}, Overwrite: true})
		if err == nil || len(store.URLs()) != 1 || string(store.Content("mem://b/out/in.part0000.csv")) != "n\n7\n" {
			t.Errorf("%s leaves %v: %v", name, store.URLs(), err)
		}
		cancel()
	}
}

func TestABadRowSendsNoPartOfASplit(t *testing.T) {
	store := &storetest.Memory{}
	source := writeFile(t, "in.csv", "n\n"+strings.Repeat("1234567\n", 500_000)+"1,2\n")
	_, err := rugo.Split(t.Context(), source, rugo.Splitting{Rows: 1000, Dir: "mem://b/out"}, rugo.Options{Stores: []core.Store{store}})
	if err == nil || store.Creates.Load() > 0 {
		t.Errorf("%d uploads: %v", store.Creates.Load(), err)
	}
}

// lossyFormat writes no rows.
type lossyFormat struct{ core.Format }

func (f lossyFormat) Create(ctx context.Context, out io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	writer, err := f.Format.Create(ctx, out, schema, config)
	return lossyWriter{writer}, err
}

type lossyWriter struct{ core.Writer }

func (lossyWriter) Write(context.Context, arrow.RecordBatch) error { return nil }

func TestAFailedVerificationLeavesTheOldObject(t *testing.T) {
	store := &storetest.Memory{}
	store.Put("mem://b/out.csv", []byte("n\n7\n"))
	options := rugo.Options{Stores: []core.Store{store}, Overwrite: true, Verify: true}
	options.Formats = core.NewRegistry(lossyFormat{must(rugo.Builtins().Named(t.Context(), "csv"))})
	_, err := rugo.Convert(t.Context(), writeFile(t, "in.csv", "n\n1\n"), "mem://b/out.csv", options)
	if !errors.Is(err, rugo.ErrVerify) || string(store.Content("mem://b/out.csv")) != "n\n7\n" {
		t.Errorf("got %v, and %q", err, store.Content("mem://b/out.csv"))
	}
}

func TestCredentialsThatMayOnlyWriteReplaceNothing(t *testing.T) {
	store := &storetest.Memory{Before: func(_ context.Context, action, _ string) error {
		if action != "commit" {
			return fs.ErrPermission
		}
		return nil
	}}
	source, options := writeFile(t, "in.csv", "n\n1\n"), rugo.Options{Stores: []core.Store{store}}
	must(rugo.Convert(t.Context(), source, "mem://b/out.csv", options))
	if _, err := rugo.Convert(t.Context(), source, "mem://b/out.csv", options); !errors.Is(err, rugo.ErrExists) {
		t.Errorf("got %v", err)
	}
}

func TestNoKeyLeadsOutOfTheFolderOfOutputs(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, key := range []string{"../a.csv", "x/../../a.csv", "/a.csv"} {
		store := &storetest.Memory{}
		store.Put("mem://b/in/"+key, []byte("n\n1\n"))
		err := rugo.ConvertEach(t.Context(), []string{"mem://b/in"}, "out/deep", rugo.Each{}, rugo.Options{Stores: []core.Store{store}, To: "jsonl"})
		if !strings.Contains(fmt.Sprint(err), "would lead elsewhere") || len(filesIn(".")) > 0 {
			t.Errorf("%s gives %v: %v", key, filesIn("."), err)
		}
	}
}

func TestAStoreIsFoundOnceAndOnlyWhenItIsNeeded(t *testing.T) {
	var asked []string
	store := &storetest.Memory{}
	options := rugo.Options{FindStore: func(_ context.Context, scheme string) (core.Store, error) {
		if asked = append(asked, scheme); scheme == "mem" {
			return store, nil
		}
		return nil, nil
	}}
	source := writeFile(t, "in.csv", "n\n1\n2\n")
	must(countRows(t, source, options))
	must(rugo.Split(t.Context(), source, rugo.Splitting{Rows: 1, Dir: "mem://b/out"}, options))
	if _, err := countRows(t, "https://me:pw@example.invalid/a.csv?sig=x", options); !errors.Is(err, rugo.ErrRemote) || strings.Contains(err.Error(), "pw") {
		t.Errorf("got %v", err)
	}
	if !slices.Equal(asked, []string{"mem", "https"}) {
		t.Errorf("asked for %v", asked)
	}
}
