package distant

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/zeebo/xxh3"

	"github.com/rugo/rugo/core"
)

// ErrReplaced is a file that is no longer the version that was first seen.
var ErrReplaced = errors.New("the file was replaced or removed while it was being read")

var errCutShort = errors.New("the answer was cut short")

// headwayBytes are enough for a download's earlier failures to be forgiven.
const headwayBytes = 256 << 10

// download reads a range of a file, and takes it up again where a request broke.
type download struct {
	file *file
	ctx  context.Context
	// end is [core.Unknown] for a stream.
	offset, end int64
	// seen is nil, or the hash of all that a stream has given. A stream may have no version.
	seen *xxh3.Hasher

	tries    backoff
	forgiven int64
	// body has no reader between requests.
	body    core.Body
	request request
	// askedAt is the offset at which the current request began.
	askedAt int64
}

func (f *file) newDownload(ctx context.Context, offset, end int64) *download {
	return &download{file: f, ctx: ctx, offset: offset, end: end, forgiven: offset, tries: backoff{patience: f.session.config.Patience}}
}

// Read returns io.EOF only at the end of the range.
func (d *download) Read(dst []byte) (n int, _ error) {
	if d.end != core.Unknown {
		dst = dst[:min(int64(len(dst)), d.end-d.offset)]
	}
	if len(dst) == 0 {
		return 0, io.EOF
	}
	err := d.persist(func() (err error) {
		if d.body.ReadCloser == nil {
			if err := d.resume(); err != nil {
				return err
			}
		}
		n, err = d.readBody(dst)
		return err
	})
	d.offset += int64(n)
	if d.seen != nil {
		_, _ = d.seen.Write(dst[:n]) // It never fails.
	}
	if d.offset-d.forgiven >= headwayBytes {
		d.tries.failures = 0
		d.forgiven = d.offset
	}
	return n, err
}

// persist repeats a step, each time with a new request.
func (d *download) persist(step func() error) error {
	for {
		err := step()
		if err == nil || err == io.EOF { //nolint:errorlint // a wrapped EOF is a broken connection
			return err
		}
		d.hangUp()
		if err := d.tries.wait(d.ctx, err); err != nil {
			return err
		}
	}
}

// ask makes a request for the rest of the range.
func (d *download) ask() error {
	wanted := core.Range{Offset: d.offset, Size: d.end - d.offset}
	if d.end == core.Unknown {
		wanted = core.Range{Size: core.Unknown}
	}
	d.request = d.file.session.newRequest(d.ctx)
	d.askedAt = d.offset
	return d.request.await(func() error {
		body, err := d.file.store.Get(d.request.ctx, d.file.session.asTyped(d.file.url), wanted)
		if err == nil {
			d.body = body
		}
		return err
	})
}

// resume leaves the body at the download's offset, in the version that was first seen.
func (d *download) resume() error {
	err := d.ask()
	switch {
	case err == io.EOF: //nolint:errorlint // as above
		return ErrReplaced
	case errors.Is(err, fs.ErrNotExist) && d.file.wasSeen():
		return ErrReplaced
	case err != nil:
		return err
	case d.seen == nil && !d.file.pin(d.body):
		return ErrReplaced
	case d.body.IsWhole || d.seen != nil:
		return d.skip()
	}
	return nil
}

// skip passes over what an earlier request has brought.
func (d *download) skip() error {
	skipped, buffer := xxh3.New(), make([]byte, 64<<10)
	for left := d.offset; left > 0; {
		n, err := d.readOnce(buffer[:min(int64(len(buffer)), left)])
		left -= int64(n)
		_, _ = skipped.Write(buffer[:n]) // It never fails.
		if err != nil && left > 0 {
			return asTransient(err)
		}
	}
	if d.seen != nil && skipped.Sum128() != d.seen.Sum128() {
		return ErrReplaced
	}
	return nil
}

func (d *download) readOnce(dst []byte) (n int, _ error) {
	err := d.request.await(func() (err error) {
		n, err = d.body.Read(dst)
		return err
	})
	return n, err
}

// readBody returns bytes or an error, and leaves an error that comes with bytes to come again.
func (d *download) readBody(dst []byte) (int, error) {
	n, err := d.readOnce(dst)
	isAtEnd := d.end == core.Unknown && (d.body.Size == core.Unknown || d.body.Size == d.offset+int64(n))
	isPartOfRange := d.end != core.Unknown && !d.body.IsWhole && d.offset+int64(n) > d.askedAt
	switch {
	case err == nil:
		return n, nil
	case err == io.EOF && isAtEnd: //nolint:errorlint // as above
		return n, io.EOF
	case err == io.EOF && isPartOfRange: //nolint:errorlint // as above
		// A server may send less than was asked for, which is no failure.
		d.hangUp()
		return n, nil
	case n > 0:
		d.body.ReadCloser = failing{Closer: d.body.ReadCloser, err: err}
		return n, nil
	}
	return 0, asTransient(err)
}

type failing struct {
	io.Closer
	err error
}

func (f failing) Read([]byte) (int, error) { return 0, f.err }

func asTransient(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	return &core.TransientError{Err: err}
}

// hangUp ends the current request, if there is one.
func (d *download) hangUp() {
	if d.body.ReadCloser != nil {
		d.body.Close()
		d.body = core.Body{}
	}
	if d.request.cancel != nil {
		d.request.cancel()
	}
}
