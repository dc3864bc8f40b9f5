// Package web reads files over HTTP and HTTPS.
package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/store/distant"
	"github.com/rugo/rugo/internal/version"
)

// Store is a [core.Store] that only reads, and has no folders.
type Store struct{ client func() *http.Client }

// New makes its requests through a transport. A nil one is like the default of net/http.
func New(transport http.RoundTripper) Store {
	return Store{client: sync.OnceValue(func() *http.Client {
		if transport == nil {
			transport = &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 2 * distant.AtOnce, IdleConnTimeout: time.Minute}
		}
		return &http.Client{Transport: transport, CheckRedirect: checkRedirect}
	})}
}

// Describe implements [core.Store].
func (Store) Describe() core.StoreDescriptor {
	return core.StoreDescriptor{Name: "http", Schemes: []string{"http", "https"}, ReadOnly: true, TakesQuery: true}
}

// Get implements [core.Store]. It never uses HEAD, for which a signed link is not valid.
func (s Store) Get(ctx context.Context, address string, wanted core.Range) (core.Body, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return core.Body{}, errMalformed // The parser's own message quotes the URL.
	}
	request.Header.Set("User-Agent", "rugo/"+version.Build())
	// Offsets are those of the stored bytes. What comes compressed regardless is told by its magic.
	request.Header.Set("Accept-Encoding", "identity")
	switch {
	case wanted.Size != core.Unknown:
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", wanted.Offset, wanted.End()-1))
	case wanted.Offset > 0:
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", wanted.Offset))
	}
	response, err := s.client().Do(request)
	if err != nil {
		return core.Body{}, unanswered(err)
	}
	body, err := bodyOf(response, wanted)
	if err != nil {
		response.Body.Close()
	}
	if errors.Is(err, errNoSize) {
		body, err = s.Get(ctx, address, core.Range{Size: core.Unknown})
	}
	return body, err
}

func bodyOf(response *http.Response, wanted core.Range) (core.Body, error) {
	body := core.Body{ReadCloser: response.Body, Version: versionOf(response.Header)}
	isRanged := response.Request.Header.Get("Range") != ""
	answered := response.Header.Get("Content-Range")
	if err := checkContent(response); err != nil {
		return body, err
	}
	switch status := response.StatusCode; {
	case status == http.StatusPartialContent:
	case status == http.StatusOK || status == http.StatusNonAuthoritativeInfo:
		// Some servers send a range under these too.
		if answered == "" {
			body.Size, body.IsWhole = response.ContentLength, true
			return body, nil
		}
	case status != http.StatusRequestedRangeNotSatisfiable || !isRanged:
		return body, refusal(response)
	case wanted.Offset > 0 || answered == "bytes */0":
		return body, io.EOF
	default: // Some refuse a range that merely ends past the file, which is then not empty.
		return body, errNoSize
	}
	if strings.HasSuffix(answered, "/*") && isRanged {
		return body, errNoSize
	}
	var first, last int64
	_, err := fmt.Sscanf(answered, "bytes %d-%d/%d", &first, &last, &body.Size)
	if err != nil || first != wanted.Offset || body.Size < 0 || !isRanged && last+1 < body.Size {
		return body, fmt.Errorf("the server was asked for the bytes from %d, and sent %q", wanted.Offset, answered)
	}
	return body, nil
}

// checkContent fails for an answer that would be taken for a file, and is not its bytes.
func checkContent(response *http.Response) error {
	isEmpty := response.StatusCode == http.StatusOK && response.ContentLength == 0 || response.Header.Get("Content-Range") == "bytes */0"
	// An object store answers so for a folder, which would pass for a table of no rows.
	if isEmpty && strings.HasSuffix(response.Request.URL.Path, "/") {
		return errNoListing
	}
	encodings := strings.ToLower(strings.Join(response.Header.Values("Content-Encoding"), " "))
	for encoding := range strings.FieldsSeq(strings.ReplaceAll(encodings, ",", " ")) {
		// These have no magic bytes to be told by.
		if slices.Contains([]string{"deflate", "br", "compress"}, encoding) && response.StatusCode < http.StatusMultipleChoices {
			return fmt.Errorf("the server sends the file in the encoding %s, though asked for it as it is; pipe it from `curl --compressed`", encoding)
		}
	}
	return nil
}

// versionOf includes the encoding, since a cache may compress only some answers, and leave their ETag as it is.
func versionOf(header http.Header) string {
	version := cmp.Or(header.Get("ETag"), header.Get("Last-Modified"))
	encoding := header.Get("Content-Encoding")
	if version == "" || encoding == "" || encoding == "identity" {
		return version
	}
	return version + " " + encoding
}

// checkRedirect keeps the first URL's credentials from all other hosts. By itself, net/http would
// pass on the query in Referer.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const mostRedirects = 10
	first, last := earlier[0].URL, earlier[len(earlier)-1].URL
	switch {
	case len(earlier) > mostRedirects:
		return errRedirectLoop
	case last.Scheme == "https" && next.URL.Scheme != "https":
		return errDowngrade
	}
	next.Header.Del("Referer")
	next.Header.Del("Authorization")
	if isSameOrigin(first, next.URL) && next.URL.User == nil {
		next.URL.User = first.User
	}
	return nil
}

func isSameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host)
}

// List implements [core.Store].
func (Store) List(context.Context, string, core.Listing) (core.Page, error) {
	return core.Page{}, errNoListing
}

// Create implements [core.Store].
func (Store) Create(context.Context, string, bool) (core.Draft, error) {
	return nil, errors.ErrUnsupported
}

// Remove implements [core.Store].
func (Store) Remove(context.Context, string) error { return errors.ErrUnsupported }
