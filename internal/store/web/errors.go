package web

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rugo/rugo/core"
)

var (
	errMalformed    = errors.New("not a valid URL; special characters in it must be percent-encoded")
	errRedirectLoop = errors.New("the server redirects again and again")
	errDowngrade    = errors.New("the server redirects from HTTPS to a URL that is not encrypted")
	errNoSize       = errors.New("the server sends a range without the file's size")
	errHungUp       = errors.New("the server closed the connection")
	errNoListing    = core.Unsupported("HTTP cannot list a folder or match a glob; name each file")
)

// statusError has none of the server's own words, which may quote the query.
type statusError int

func (e statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("the server answers %d %s", int(e), http.StatusText(int(e))))
}

func (e statusError) Unwrap() error {
	switch e {
	case http.StatusNotFound, http.StatusGone:
		return fs.ErrNotExist
	case http.StatusUnauthorized, http.StatusForbidden:
		return fs.ErrPermission
	}
	return nil
}

func refusal(response *http.Response) error {
	status := response.StatusCode
	isBusy := status == http.StatusTooManyRequests || status == http.StatusRequestTimeout
	isFailing := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
	if !isBusy && !isFailing {
		return statusError(status)
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Without it, the usual pause serves.
	return &core.TransientError{Err: statusError(status), After: time.Duration(seconds) * time.Second}
}

// unanswered leaves out the URL. A wrong name, port or certificate is not worth another try.
func unanswered(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	lookUp, isLookUp := errors.AsType[*net.DNSError](err)
	operation, isOperation := errors.AsType[*net.OpError](err)
	switch {
	case isLookUp && lookUp.IsNotFound:
		return fmt.Errorf("there is no host called %s", lookUp.Name)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return &core.TransientError{Err: errHungUp}
	case strings.Contains(err.Error(), "Location header"):
		return errors.New("the server redirects to a URL that is not valid")
	case isLookUp || isOperation && (operation.Timeout() || operation.Op == "read" || operation.Op == "write"):
		return &core.TransientError{Err: err}
	case strings.Contains(err.Error(), "server closed idle connection"):
		return &core.TransientError{Err: errHungUp}
	}
	return err
}
