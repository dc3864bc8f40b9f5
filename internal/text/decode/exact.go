package decode

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rugo/rugo/core"
)

const replacement = "\ufffd"

// exactDecoder fails where a decoder would put U+FFFD in the place of bytes that
// it cannot read.
type exactDecoder struct {
	transform.Transformer
	name string
	// genuine is how the encoding spells U+FFFD itself, if it can.
	genuine []byte
	// Lines end in either or both of these.
	feeds, returns int
}

func newExactDecoder(e encoding.Encoding, name string) *exactDecoder {
	d := &exactDecoder{Transformer: unicode.BOMOverride(e.NewDecoder()), name: name}
	if genuine, err := e.NewEncoder().Bytes([]byte(replacement)); err == nil {
		d.genuine = genuine
	}
	return d
}

func (d *exactDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	found := bytes.Count(dst[:written], []byte(replacement))
	replaced := found > 0 && (d.genuine == nil || found > bytes.Count(src[:read], d.genuine))
	if replaced {
		written = bytes.Index(dst, []byte(replacement))
	}
	d.feeds += bytes.Count(dst[:written], []byte{'\n'})
	d.returns += bytes.Count(dst[:written], []byte{'\r'})
	if replaced {
		err = core.Advise("line %d has bytes that are not %s; the file is damaged, or %s must name another encoding",
			1+max(d.feeds, d.returns), d.name, core.Flag("encoding"))
	}
	return written, read, err
}
