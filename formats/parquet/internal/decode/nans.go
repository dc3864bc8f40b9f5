package decode

import (
	"github.com/rugo/rugo/formats/parquet/internal/meta"
	"github.com/rugo/rugo/internal/arrays"
)

// NaNCounter counts the NaNs of a chunk of floats, as its pages go by.
type NaNCounter struct {
	Count int64
	// isNaN marks the entries of the dictionary, and is nil if none is NaN.
	isNaN      []bool
	dictionary *Segment
}

// Add decodes a page, which cannot be decoded again.
func (n *NaNCounter) Add(page *Page) error {
	switch page.Header.Type {
	case meta.DictionaryPage:
		return n.addDictionary(page)
	case meta.DataPage, meta.DataPageV2:
		if page.Encoding.IsIndexed() && n.isNaN == nil {
			return nil
		}
		return n.addValues(page)
	}
	return nil
}

func (n *NaNCounter) addDictionary(page *Page) (err error) {
	n.Release()
	if n.dictionary, err = page.Dictionary(); err != nil {
		return err
	}
	entries, width := n.dictionary.values.bytes, page.column.width
	if arrays.CountNaNs(entries, width) == 0 {
		return nil
	}
	n.isNaN = make([]bool, n.dictionary.count)
	for i := range n.isNaN {
		n.isNaN[i] = arrays.CountNaNs(entries[i*width:][:width], width) > 0
	}
	return nil
}

func (n *NaNCounter) addValues(page *Page) error {
	const entriesAtOnce = 1 << 16
	for page.UseDictionary(n.dictionary); page.Left > 0; {
		segment, err := page.Decode(entriesAtOnce)
		if err != nil {
			return err
		}
		n.Count += arrays.CountNaNs(segment.values.bytes, page.column.width)
		for _, index := range segment.indexes.Values {
			n.Count += int64(arrays.OneIf(int(index) < len(n.isNaN) && n.isNaN[index]))
		}
		segment.Release()
	}
	return nil
}

// Release frees the dictionary.
func (n *NaNCounter) Release() {
	if n.dictionary != nil {
		n.dictionary.Release()
	}
	n.dictionary, n.isNaN = nil, nil
}
