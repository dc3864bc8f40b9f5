package diff

import (
	"io"
	"slices"
	"sync"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/spill"
)

// record is all that is kept of a row.
type record struct {
	key   [2]uint64
	value uint64
	row   int64
}

const (
	recordBytes = 32
	// Records are spread over buckets by a hash, so that one bucket of each table
	// fits in memory: 30 MB for a billion rows.
	bucketBits = 10
	buckets    = 1 << bucketBits
)

// spread is the records of one table. Past a limit, they move to disk.
type spread struct {
	hash  func(*record) uint64
	limit int

	mutex    sync.Mutex
	held     [buckets][]record
	count    int
	file     spill.File
	segments [buckets][]spill.Segment
}

func newSpread(env core.Env, hash func(*record) uint64) *spread {
	// Much less would make segments so small that their list outgrew the budget.
	bytes := max(env.Pool.Memory()/32, min(env.Pool.Memory()/8, 8<<20))
	return &spread{hash: hash, limit: int(bytes / recordBytes), file: spill.File{Dir: env.TempDir}}
}

// add may be called concurrently.
func (s *spread) add(records []record) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i := range records {
		bucket := s.hash(&records[i]) >> (64 - bucketBits)
		s.held[bucket] = append(s.held[bucket], records[i])
	}
	s.count += len(records)
	if s.count < s.limit {
		return nil
	}
	for bucket, held := range &s.held {
		if len(held) == 0 {
			continue
		}
		s.segments[bucket] = append(s.segments[bucket], s.file.Append(column.Cast[byte](held)))
		s.held[bucket] = held[:0]
		if cap(held) > 4*s.limit/buckets {
			s.held[bucket] = nil // The next crowd may be in another bucket.
		}
	}
	s.count = 0
	return s.file.Flush()
}

// backward gives use a bucket's records in pieces, the last piece first.
func (s *spread) backward(bucket int, use func([]record) error) error {
	err := use(s.held[bucket])
	var piece []record
	for _, segment := range slices.Backward(s.segments[bucket]) {
		count := int(segment.Size / recordBytes)
		piece = slices.Grow(piece[:0], count)[:count]
		if err == nil {
			_, err = io.ReadFull(s.file.Open(segment), column.Cast[byte](piece))
		}
		if err == nil {
			err = use(piece)
		}
	}
	return err
}
