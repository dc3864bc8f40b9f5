package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	"github.com/rugo/rugo/formats/parquet/internal/meta"
)

// peakAllocator records the most memory that was in use at once.
type peakAllocator struct {
	column.Recycler
	sync.Mutex
	now, peak int
}

func (a *peakAllocator) note(change int) {
	a.Lock()
	defer a.Unlock()
	a.now += change
	a.peak = max(a.peak, a.now)
}

func (a *peakAllocator) Allocate(size int) []byte {
	buffer := a.Recycler.Allocate(size)
	a.note(cap(buffer))
	return buffer
}

func (a *peakAllocator) Free(buffer []byte) {
	a.note(-cap(buffer))
	a.Recycler.Free(buffer)
}

// steadyDeltas encodes count integers: first, and then second again and again.
func steadyDeltas(count int, first, second int64) []byte {
	encoded := binary.AppendVarint(binary.AppendUvarint([]byte{8, 1}, uint64(count)), first)
	// The first block has 32-bit deltas, counted from the lower of its two steps.
	lowest := min(second-first, 0)
	encoded = append(binary.AppendVarint(encoded, lowest), 32)
	encoded = append(encoded, plainOf(int32(second-first-lowest))...)
	encoded = append(encoded, bytes.Repeat(plainOf(int32(-lowest)), 7)...)
	return append(encoded, make([]byte, 2*((count-2)/8))...)
}

func TestMemoryStaysFlatWhateverAFileExpandsTo(t *testing.T) {
	const many, long = 20_000_000, 1 << 18
	huge := bytes.Repeat([]byte("x"), long)
	entries := dictionaryPage(2, slices.Concat(sized([]byte("a")), sized(huge)))
	tiny := dataPage(1000, meta.Plain, make([]byte, 8000))
	for name, c := range map[string]struct {
		rows    int64
		content []byte
	}{
		"one run of nulls": {many, craft([]meta.SchemaElement{leafElement("x", meta.Nullable, meta.Int64, unannotated)}, many,
			dataPage(many, meta.Plain, sized(repeatRun(many, 0))))},
		"over 2 GiB of strings after short ones": {109_000, craftLeaf(meta.ByteArray, asText, 109_000, entries,
			dataPage(109_000, meta.RLEDictionary, []byte{1}, repeatRun(100_000, 0), repeatRun(9000, 1)))},
		"shared prefixes": {1000, craftLeaf(meta.ByteArray, asText, 1000,
			dataPage(1000, meta.DeltaByteArray, steadyDeltas(1000, 0, long), steadyDeltas(1000, long, 0), huge))},
		"a long chunk": {6_000_000, craftLeaf(meta.Int64, unannotated, 6_000_000, slices.Repeat([]craftedPage{tiny}, 6000)...)},
	} {
		t.Run(name, func(t *testing.T) {
			allocator, largest := new(peakAllocator), int64(0)
			f := mustOpen(t, c.content, core.Env{Allocator: allocator, Pool: pipeline.NewPool(2, 0)})
			rows, err := drain(t, f, func(batch arrow.RecordBatch) { largest = max(largest, column.BatchSize(batch)) })
			if err != nil || rows != c.rows || largest > 2<<20 || allocator.peak > 40<<20 {
				t.Errorf("%d rows in batches of up to %d bytes took %d bytes: %v", rows, largest, allocator.peak, err)
			}
		})
	}
}

func TestHugePagesAreOpenedAheadAndReadInOrder(t *testing.T) {
	const each = 1_100_000
	var pages []craftedPage
	for number := range int64(3) {
		pages = append(pages, dataPage(each, meta.Plain, bytes.Repeat(plainOf(number), each)))
	}
	allocator := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer allocator.AssertSize(t, 0)
	f := mustOpen(t, craftLeaf(meta.Int64, unannotated, 3*each, pages...), core.Env{Allocator: allocator, Pool: pipeline.NewPool(2, 0)})
	var row, wrong int64
	_, err := drain(t, f, func(batch arrow.RecordBatch) {
		for _, value := range column.Values[int64](batch.Column(0).Data()) {
			if value != row/each {
				wrong++
			}
			row++
		}
	})
	if err != nil || row != 3*each || wrong > 0 {
		t.Errorf("%d of %d rows are wrong: %v", wrong, row, err)
	}
}

func TestTinyRowGroupsAreNotAllHeldAtOnce(t *testing.T) {
	want := formattest.NewGenerator(1).Table(formattest.SchemaOf(typesNamed(t, "int64", "list<int32>", "bool", "int8")...), 5000)
	content, err := formattest.WriteAll(t.Context(), Format{}, want, core.CreateConfig{Options: core.Options{"row-group-size": {"2"}}})
	if err != nil {
		t.Fatal(err)
	}
	got := mustRead(t, content)
	if err := formattest.Compare(got, want); err != nil || len(got.Batches) < 4 {
		t.Errorf("got %d batches: %v", len(got.Batches), err)
	}
}

func TestAnEndlessRowIsRefused(t *testing.T) {
	const entries = 1 << 30
	list := []meta.SchemaElement{groupElement("x", meta.Repeated, 1, unannotated), leafElement("y", meta.Nullable, meta.FixedLenByteArray, unannotated)}
	list[1].TypeLength = 1 << 20
	content := craft(list, 1, dataPage(entries, meta.Plain, sized(append(repeatRun(1, 0), repeatRun(entries-1, 1)...)), sized(repeatRun(entries, 1))))
	if _, err := readChecked(t, content, nil); !errors.Is(err, core.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestBatchesAreCutAlikeForAnyThreads(t *testing.T) {
	want := formattest.NewGenerator(5).Table(formattest.SchemaOf(typesNamed(t, "varchar", "list<varchar>", "struct<a: list<int64>, b: float64>")...), 30_000, 5, 40_000)
	content := writeWithArrow(t, want, pq.WithDataPageSize(100_000))
	var first []int64
	for _, pool := range []*pipeline.Pool{pipeline.NewPool(1, 1), pipeline.NewPool(2, 0), pipeline.NewPool(16, 0)} {
		got, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{Env: core.Env{Pool: pool}}, core.Scan{})
		if err == nil {
			err = formattest.Compare(got, want)
		}
		var cuts []int64
		for _, batch := range got.Batches {
			cuts = append(cuts, batch.NumRows())
		}
		if first == nil {
			first = cuts
		}
		if err != nil || len(cuts) < 3 || !slices.Equal(cuts, first) {
			t.Errorf("%d threads: got cuts %v, want %v: %v", pool.Threads(), cuts, first, err)
		}
	}
}

func TestAHeadReadsOnlyTheFirstPage(t *testing.T) {
	page := dataPage(10_000, meta.Plain, make([]byte, 80_000))
	src := &formattest.CountingSource{Source: source.Bytes("sample", craftLeaf(meta.Int64, unannotated, 1_000_000, slices.Repeat([]craftedPage{page}, 100)...))}
	f, err := Format{}.Open(t.Context(), src, core.OpenConfig{})
	if err != nil {
		t.Fatal(err)
	}
	reader, err := f.Scan(t.Context(), core.Scan{Limit: 10})
	if err != nil {
		t.Fatal(err)
	}
	batch, err := reader.Read(t.Context())
	if reader.Close(); err != nil || batch.NumRows() != 10 || src.Bytes.Load() > 100_000 {
		t.Errorf("read %d bytes: %v", src.Bytes.Load(), err)
	}
}
