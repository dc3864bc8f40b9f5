package scan

import (
	"errors"
	"fmt"

	"github.com/rugo/rugo/formats/parquet/internal/decode"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

// cursor runs through the data pages of one leaf, from row group to row group.
type cursor struct {
	column *decode.Column
	file   *decode.File
	groups []*Group // not yet started

	group       *Group
	groupEnd    int64 // rows of the scan up to the end of group
	pages       decode.Pages
	dictionary  *decode.Segment
	entriesLeft int64
	// entriesPerRow is the mean in the current chunk.
	entriesPerRow float64
}

// step is a data page on its way to becoming segments.
type step struct {
	page     *decode.Page
	group    *Group
	groupEnd int64
	// endsChunk marks a chunk's last page.
	endsChunk bool
	// lookAheadAt is how many entries are left when the next page may be opened.
	lookAheadAt int

	// entries are to be decoded next, into segment.
	entries int
	segment *decode.Segment
}

func (s *step) decode() (err error) {
	s.segment, err = s.page.Decode(s.entries)
	return err
}

// work is about how many bytes decode will touch.
func (s *step) work() int { return int(s.page.Header.UncompressedPageSize) + 4*s.entries }

func (s *step) release() {
	s.page.Release()
	if s.segment != nil {
		s.segment.Release()
	}
}

// next returns nil after the last page of the last row group.
func (c *cursor) next() (*step, error) {
	for {
		if c.entriesLeft == 0 {
			if c.release(); len(c.groups) == 0 {
				return nil, nil
			}
			if err := c.startChunk(); err != nil {
				return nil, err
			}
		}
		page, err := c.pages.Next()
		switch {
		case err != nil:
			return nil, err
		case page == nil:
			return nil, c.group.locate(c.column.Node, fmt.Errorf("damaged column chunk: %d values are missing", c.entriesLeft))
		case page.Header.Type == meta.DictionaryPage:
			err = c.readDictionary(page)
		case int64(page.Left) > c.entriesLeft:
			err = c.group.locate(c.column.Node, errors.New("damaged column chunk: it has more values than it declares"))
		case page.Left > 0:
			page.UseDictionary(c.dictionary)
			c.entriesLeft -= int64(page.Left)
			return &step{page: page, group: c.group, groupEnd: c.groupEnd, endsChunk: c.entriesLeft == 0, lookAheadAt: page.Left / 4 * 3}, nil
		}
		if page.Release(); err != nil {
			return nil, err
		}
	}
}

// startChunk moves to the next row group, which has rows.
func (c *cursor) startChunk() error {
	c.group, c.groups = c.groups[0], c.groups[1:]
	chunk, err := c.group.Chunk(c.column.Node)
	if err != nil {
		return err
	}
	c.groupEnd += c.group.NumRows
	c.pages, c.entriesLeft = c.file.Pages(c.column, chunk), chunk.NumValues
	c.entriesPerRow = float64(c.entriesLeft) / float64(c.group.NumRows)
	return nil
}

func (c *cursor) readDictionary(page *decode.Page) (err error) {
	if c.dictionary != nil {
		return c.group.locate(c.column.Node, errors.New("damaged column chunk: it has two dictionaries"))
	}
	c.dictionary, err = page.Dictionary()
	return err
}

func (c *cursor) release() {
	c.pages.Rest()
	if c.dictionary != nil {
		c.dictionary.Release()
		c.dictionary = nil
	}
}
