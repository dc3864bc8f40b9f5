package mosaic

import (
	"context"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/core/pipeline"
)

// An openGroup is the row group that is being written. Where it ends depends
// only on the batches, never on how fast their jobs ran.
type openGroup struct {
	rows    int
	buckets []openBucket
	// columns are the top-level encoders, in the user's order.
	columns []*encoder
	// decoded has the size of each column as Arrow holds it, and total their sum.
	decoded []int64
	total   int64
	// mayHold is the memory that the encoders took when it was last measured,
	// plus all that they have been given since.
	mayHold int64
}

func (w *writer) openGroup() *openGroup {
	g := &openGroup{columns: make([]*encoder, len(w.schema.order)), decoded: make([]int64, len(w.schema.order))}
	var sorted []*encoder
	for _, plan := range w.plans {
		b := openBucket{plan, newEncoders(plan, w.settings, w.work)}
		g.buckets = append(g.buckets, b)
		for i := range plan.topLevel {
			sorted = append(sorted, &b.encoders[i])
		}
	}
	for position, index := range w.schema.order {
		g.columns[position] = sorted[index]
	}
	return g
}

func (g *openGroup) held() (bytes int64) {
	for _, b := range g.buckets {
		bytes += b.held()
	}
	return bytes
}

// A piece is a range of a batch's rows that is encoded in one step.
type piece struct {
	batch    arrow.RecordBatch
	from, to int
	sizes    []int64
	total    int64
}

// nextPiece takes as many rows as the group has room for, unless they are large.
func (w *writer) nextPiece(batch arrow.RecordBatch, from int) piece {
	rows := w.settings.groupRows
	if w.group != nil {
		rows -= w.group.rows
	}
	p := piece{batch: batch, from: from, sizes: w.sizes}
	limit := min(4*int64(core.BatchBytes(len(p.sizes))), w.settings.groupBytes/2)
	for rows = min(rows, int(batch.NumRows())-from); ; rows /= 2 {
		p.to, p.total = from+rows, 0
		for i, values := range batch.Columns() {
			p.sizes[i] = column.Size(values.Data(), p.from, p.to)
			p.total += p.sizes[i]
		}
		if p.total <= limit || rows == 1 {
			return p
		}
	}
}

func (g *openGroup) hasRoom(p piece, set *settings) bool {
	for i, size := range p.sizes {
		if g.decoded[i]+size > set.columnBytes {
			return false
		}
	}
	return g.total+p.total <= maxRowBytes
}

// encode hands a piece to the encoders, and ends the row group if that fills it.
func (w *writer) encode(ctx context.Context, p piece) error {
	if p.total > maxRowBytes {
		return errLongRow
	}
	if w.group != nil && !w.group.hasRoom(p, w.settings) {
		if err := w.endGroup(ctx); err != nil {
			return err
		}
	}
	if w.group == nil {
		w.group = w.openGroup()
	}
	g := w.group
	for i, size := range p.sizes {
		g.decoded[i] += size
	}
	g.rows, g.total, g.mayHold = g.rows+p.to-p.from, g.total+p.total, g.mayHold+p.total
	for lane := range w.lanes {
		if err := w.queueLane(ctx, p, lane); err != nil {
			return err
		}
	}
	if g.rows < w.settings.groupRows {
		if g.mayHold <= w.settings.groupBytes {
			return nil
		}
		if err := w.awaitEncoders(ctx); err != nil {
			return err
		}
		if g.mayHold = g.held(); g.mayHold <= w.settings.groupBytes/8*7 {
			return nil
		}
	}
	return w.endGroup(ctx)
}

func (w *writer) queueLane(ctx context.Context, p piece, lane int) error {
	bytes := p.total / int64(len(w.lanes))
	for !w.encoding.HasRoom(bytes) {
		if _, err := w.encoding.Pop(ctx); err != nil {
			return err
		}
	}
	columns := w.group.columns
	first, end := lane*len(columns)/len(w.lanes), (lane+1)*len(columns)/len(w.lanes)
	p.batch.Retain()
	w.encoding.Push(pipeline.Job[struct{}]{Bytes: bytes, Lane: &w.lanes[lane].Lane, Skip: p.batch.Release, Run: func() (struct{}, error) {
		defer p.batch.Release()
		for i := first; i < end; i++ {
			if err := columns[i].append(p.batch.Column(i).Data(), p.from, p.to, w.lanes[lane].work); err != nil {
				return struct{}{}, &core.DataError{Column: columns[i].Name, Err: err}
			}
		}
		return struct{}{}, nil
	}})
	return nil
}

func (w *writer) awaitEncoders(ctx context.Context) error {
	for w.encoding.Len() > 0 {
		if _, err := w.encoding.Pop(ctx); err != nil {
			return err
		}
	}
	return nil
}

// partBytes is enough encoded data to be worth a job.
const partBytes = 256 << 10

// endGroup queues the compression of the open row group, if there is one.
func (w *writer) endGroup(ctx context.Context) error {
	if err := w.awaitEncoders(ctx); err != nil || w.group == nil {
		return err
	}
	rows, buckets := w.group.rows, w.group.buckets
	w.group = nil
	for last := false; !last; {
		if err := w.writeParts(ctx, math.MaxInt64); err != nil {
			releaseBuckets(buckets)
			return err
		}
		count, held := 0, int64(0)
		for ; count < len(buckets) && held < partBytes; count++ {
			held += buckets[count].held()
		}
		last = count == len(buckets)
		w.queuePart(&part{rowGroup: rowGroup{rows: rows}, held: held, last: last}, buckets[:count])
		buckets = buckets[count:]
	}
	// Small row groups are compressed while the next ones are encoded.
	return w.writeParts(ctx, min(int64(w.env.Pool.Threads())*4<<20, w.env.Pool.Memory()/4))
}

func (w *writer) queuePart(p *part, buckets []openBucket) {
	w.unwritten += p.held
	w.parts.Push(pipeline.Job[*part]{Skip: func() { releaseBuckets(buckets) }, Run: func() (*part, error) {
		defer releaseBuckets(buckets)
		work := newScratch(w.env.Allocator)
		defer work.release()
		p.content = column.NewVec[byte](work.allocator)
		for _, b := range buckets {
			if err := p.add(b, w.settings, work); err != nil {
				p.release()
				return nil, err
			}
		}
		return p, nil
	}})
}
