package storetest

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync/atomic"
)

// Fault is what goes wrong with one request.
type Fault int

// The faults. Those that break a body do so halfway through it.
const (
	None Fault = iota
	// Unavailable and Throttled answer 503 and 429, and do not pass the request on.
	Unavailable
	Throttled
	// Reset closes the connection without an answer, and Stall never answers. Neither passes the request on.
	Reset
	Stall
	// LostAnswer passes the request on, and then closes the connection.
	LostAnswer
	CutBody
	StallInBody
	ChangedETag
	// IgnoreRange drops the header, and so spoils a signature that covers it.
	IgnoreRange
	// ShortRange asks for only the first 32 KiB of a range.
	ShortRange
)

// Proxy is an [http.Handler] that spoils some requests on their way to another, and counts them all.
type Proxy struct {
	Backend http.Handler
	// Fault, if set, picks one for each request. They are numbered from 1.
	Fault func(number int64, request *http.Request) Fault

	Requests, BytesDown atomic.Int64
}

// To returns a backend that is another server. The Host header is kept, since a signature covers it.
func To(server *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(server)
			r.Out.Host = r.In.Host
		},
		Transport: &http.Transport{DisableCompression: true},
		ErrorLog:  log.New(io.Discard, "", 0),
	}
}

// Every spoils each nth request.
func Every(n int64, fault Fault) func(int64, *http.Request) Fault {
	return func(number int64, _ *http.Request) Fault {
		if number%n == 0 {
			return fault
		}
		return None
	}
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	number, fault := p.Requests.Add(1), None
	if p.Fault != nil {
		fault = p.Fault(number, request)
	}
	switch fault {
	case Unavailable:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case Throttled:
		w.WriteHeader(http.StatusTooManyRequests)
		return
	case Stall:
		// The server notices that the client has gone only once it has read the body.
		_, _ = io.Copy(io.Discard, request.Body)
		<-request.Context().Done()
		return
	case Reset:
		panic(http.ErrAbortHandler)
	case IgnoreRange:
		request.Header.Del("Range")
	case ShortRange:
		var first, last int64
		if _, err := fmt.Sscanf(request.Header.Get("Range"), "bytes=%d-%d", &first, &last); err == nil {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", first, min(last, first+32<<10-1)))
		}
	default:
	}
	p.Backend.ServeHTTP(&answer{ResponseWriter: w, ctx: request.Context(), fault: fault, bytesDown: &p.BytesDown}, request)
}

type answer struct {
	http.ResponseWriter
	ctx       context.Context
	fault     Fault
	bytesDown *atomic.Int64
	sent      int64
}

func (a *answer) WriteHeader(status int) {
	if a.fault == LostAnswer && status >= http.StatusOK {
		panic(http.ErrAbortHandler)
	}
	if a.fault == ChangedETag {
		a.Header().Set("ETag", `"another"`)
	}
	a.ResponseWriter.WriteHeader(status)
}

func (a *answer) Write(content []byte) (int, error) {
	size, _ := strconv.ParseInt(a.Header().Get("Content-Length"), 10, 64) // Without it, the first write is halved.
	room := max(size, a.sent+int64(len(content)))/2 - a.sent
	breaks := (a.fault == CutBody || a.fault == StallInBody) && room < int64(len(content))
	if breaks {
		content = content[:max(0, room)]
	}
	a.sent += int64(len(content))
	a.bytesDown.Add(int64(len(content)))
	n, err := a.ResponseWriter.Write(content)
	if !breaks {
		return n, err
	}
	_ = http.NewResponseController(a.ResponseWriter).Flush() // The connection is to break anyway.
	if a.fault == StallInBody {
		<-a.ctx.Done()
	}
	panic(http.ErrAbortHandler)
}
