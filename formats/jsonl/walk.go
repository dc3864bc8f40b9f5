package jsonl

import (
	"errors"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text/jsonvalue"
)

// errWindowShort ends an attempt that met the end of its window inside a row.
var errWindowShort = errors.New("the window has grown")

// walk feeds a decoder rows, and keeps them within the window.
type walk struct {
	window   *window
	decoder  *jsonvalue.Decoder
	overhang int64
	opening  byte
	// margin is the room that the next row is expected to need.
	margin int64
}

func (c *chunk) newWalk(decoder *jsonvalue.Decoder) walk {
	decoder.SetText(c.window.text.Values, c.window.start)
	opening, _ := c.file.brackets()
	return walk{window: &c.window, decoder: decoder, overhang: c.file.overhang, opening: opening, margin: noRow}
}

// row reads the row at an offset, and returns the offset after it.
func (k *walk) row(offset int64) (int64, error) {
	w := k.window
	if w.end()-offset < k.margin && !w.atEnd {
		// Measuring a row costs less than finding out that it is cut off.
		if err := k.cover(offset, 0); err != nil {
			return 0, err
		}
	}
	p := int(offset - w.start)
	end, bad := k.decoder.Row(p)
	if bad != nil {
		return 0, k.confirm(offset, bad)
	}
	k.margin = 2 * int64(end-p)
	return w.start + int64(end), nil
}

// confirm returns a fault only if the end of the window had no part in it. The
// start of a number can be a misfit where the whole of it is not.
func (k *walk) confirm(row int64, bad *jsonvalue.Fault) error {
	const quoted = 64 // a message may quote what follows the fault
	w := k.window
	at, end := w.start+int64(bad.At), w.end()
	misfit := !bad.Malformed && !errors.Is(bad, core.ErrLimit)
	if !w.atEnd && (misfit || at+quoted > end) {
		if err := k.cover(row, at+quoted); err != nil {
			return err
		}
		if w.end() > end {
			return errWindowShort
		}
	}
	return &fault{at: at, row: row, column: bad.Column, malformed: bad.Malformed, err: bad.Err}
}

// cover extends the window over the row at an offset, and at least to another.
func (k *walk) cover(row, least int64) error {
	w := k.window
	if w.from(row)[0] != k.opening {
		least = max(least, row+1)
	} else if end, _, err := w.measure(row); err == nil {
		least = max(least, end+1)
	} else {
		return err
	}
	if least <= w.end() {
		return nil
	}
	err := w.extend(least + k.overhang)
	k.decoder.SetText(w.text.Values, w.start)
	return err
}
