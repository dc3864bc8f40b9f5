package web

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/internal/store/storetest"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func get(t *testing.T, store Store, url string) (string, error) {
	body, err := store.Get(t.Context(), url, core.Range{Offset: 1, Size: 2})
	if err != nil {
		return "", err
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	return string(content), err
}

func TestConformance(t *testing.T) {
	for name, fault := range map[string]storetest.Fault{"with ranges": storetest.None, "without": storetest.IgnoreRange} {
		t.Run(name, func(t *testing.T) {
			files := &storetest.Memory{}
			server := httptest.NewTLSServer(&storetest.Proxy{Backend: files, Fault: storetest.Every(1, fault)})
			defer server.Close()
			formattest.RunStoreSuite(t, formattest.StoreSuite{
				Store:     New(server.Client().Transport),
				NewFolder: func() string { return server.URL + "/" + rand.Text() },
				Put: func(url string, content []byte) error {
					files.Put(strings.Replace(url, server.URL, "mem://web", 1), content)
					return nil
				},
			})
		})
	}
}

func TestNoSecretFollowsARedirectToAnotherHost(t *testing.T) {
	echo := func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, request.RequestURI+" "+request.Header.Get("Authorization")+request.Referer())
	}
	other := serve(t, echo)
	first := serve(t, func(w http.ResponseWriter, request *http.Request) {
		switch request.URL.Path {
		case "/away":
			http.Redirect(w, request, other+"/there", http.StatusFound)
		case "/within":
			http.Redirect(w, request, "http://"+request.Host+"/here", http.StatusFound)
		default:
			echo(w, request)
		}
	})
	first = strings.Replace(first, "://", "://me:pw@", 1)
	for path, want := range map[string]string{"/away": "/there ", "/within": "/here Basic bWU6cHc="} {
		if got, err := get(t, New(nil), first+path+"?sig=secret"); got != want {
			t.Errorf("%s leads to %q: %v", path, got, err)
		}
	}
}

func TestHTTPSIsNeverLeft(t *testing.T) {
	plain := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
	server := httptest.NewTLSServer(http.RedirectHandler(plain, http.StatusFound))
	defer server.Close()
	if _, err := get(t, New(server.Client().Transport), server.URL); !errors.Is(err, errDowngrade) {
		t.Errorf("got %v", err)
	}
}

func TestOddAnswers(t *testing.T) {
	for _, one := range []struct {
		status        int
		header, value string
		want          string
		after         time.Duration
	}{
		{status: 206, header: "Content-Range", value: "bytes 0-1/9", want: `the server was asked for the bytes from 1, and sent "bytes 0-1/9"`},
		{status: 302, header: "Location", value: "/?sig=secret", want: errRedirectLoop.Error()},
		{status: 302, header: "Location", value: "/%zz?sig=secret", want: "the server redirects to a URL that is not valid"},
		{status: 429, header: "Retry-After", value: "7", want: "the server answers 429 Too Many Requests", after: 7 * time.Second},
		{status: 200, header: "Content-Encoding", value: "br", want: "the server sends the file in the encoding br, though asked for it as it is; pipe it from `curl --compressed`"},
		{status: 200, header: "Content-Encoding", value: "gzip, Deflate", want: "the server sends the file in the encoding deflate, though asked for it as it is; pipe it from `curl --compressed`"},
		{status: 204, header: "ETag", value: "x", want: "the server answers 204 No Content"},
	} {
		_, err := get(t, New(nil), serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set(one.header, one.value)
			w.WriteHeader(one.status)
		}))
		transient, isTransient := errors.AsType[*core.TransientError](err)
		if err == nil || err.Error() != one.want || isTransient != (one.after > 0) || isTransient && transient.After != one.after {
			t.Errorf("%d with %s: %#v", one.status, one.value, err)
		}
	}
}

func TestARangeThatTellsNothingIsAskedForWhole(t *testing.T) {
	for _, one := range []struct {
		status       int
		contentRange string
	}{{206, "bytes 0-4/*"}, {416, "bytes */5"}, {416, ""}} {
		url := serve(t, func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Range") != "" {
				w.Header().Set("Content-Range", one.contentRange)
				w.WriteHeader(one.status)
				return
			}
			_, _ = io.WriteString(w, "whole")
		})
		body, err := New(nil).Get(t.Context(), url, core.Range{Size: 100})
		if err != nil {
			t.Errorf("%v: %v", one, err)
			continue
		}
		body.Close()
		if !body.IsWhole || body.Size != 5 {
			t.Errorf("%v: got %+v", one, body)
		}
	}
}

func TestARangeThatIsCalledOKIsNotTheWholeFile(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Range", "bytes 0-1/9")
		_, _ = io.WriteString(w, "ab")
	})
	body, err := New(nil).Get(t.Context(), url, core.Range{Size: 2})
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if body.IsWhole || body.Size != 9 {
		t.Errorf("got %+v", body)
	}
	if _, err := New(nil).Get(t.Context(), url, core.Range{Size: core.Unknown}); err == nil {
		t.Error("two bytes of nine passed for all")
	}
}

func TestAnotherEncodingIsAnotherVersion(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("ETag", `"same"`)
		w.Header().Set("Content-Encoding", request.URL.RawQuery)
	})
	versionIn := func(encoding string) string {
		body, err := New(nil).Get(t.Context(), url+"?"+encoding, core.Range{Size: 1})
		if err != nil {
			t.Fatal(err)
		}
		body.Close()
		return body.Version
	}
	if plain := versionIn(""); plain == versionIn("gzip") || plain != versionIn("identity") {
		t.Errorf("%q and %q", plain, versionIn("gzip"))
	}
}
