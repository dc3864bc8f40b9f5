package arrange

import (
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays/stream"
)

// Sample keeps size rows, which is above zero, in their order. Each row draws a ticket that
// depends only on its number and the seed, and the lowest tickets win. The first Read takes
// in all of the input.
func Sample(env core.Env, in Input, size int64, seed uint64) core.Reader {
	s := &sample{
		env: env, in: in, layouts: newTidiers(in.Schema.Fields()), lottery: newLottery(size, seed),
		candidates: backlog{env: env, schema: widened(in.Schema, arrow.PrimitiveTypes.Uint64), room: env.Pool.Memory() / 2},
	}
	return stream.Fed(in.Schema, stream.NewFeed(env.Pool, s.next, stream.Release), closer(func() error {
		s.candidates.close()
		return in.Rows.Close()
	}))
}

type sample struct {
	env     core.Env
	in      Input
	layouts tidiers
	lottery *lottery
	// candidates are the rows that could still win when they came. Their last column is the ticket.
	candidates backlog

	isDrawn bool
	// highest is the last ticket that wins.
	highest uint64
}

func (s *sample) next(ctx context.Context) (batchJob, error) {
	if !s.isDrawn {
		err := stream.NewFeed(s.env.Pool, s.nextCandidates, stream.Release).Each(ctx, func(batch arrow.RecordBatch) error {
			if batch == nil {
				return nil
			}
			defer batch.Release()
			return s.candidates.add(batch)
		})
		if err != nil {
			return batchJob{}, err
		}
		s.isDrawn, s.highest = true, s.lottery.highestWinner()
	}
	batch, err := s.candidates.next(ctx)
	if err != nil {
		return batchJob{}, err
	}
	var winners []int32
	for row, ticket := range column.Values[uint64](fromEnd(batch, 1)) {
		if ticket <= s.highest {
			winners = append(winners, int32(row))
		}
	}
	return takeJob(s.env, s.in.Schema, s.layouts, batch, winners), nil
}

func (s *sample) nextCandidates(ctx context.Context) (batchJob, error) {
	batch, err := s.in.Rows.Read(ctx)
	if err != nil {
		return batchJob{}, err
	}
	rows, tickets := s.lottery.draw(int32(batch.NumRows()))
	return batchJob{Bytes: column.BatchSize(batch), Skip: batch.Release, Run: func() (arrow.RecordBatch, error) {
		defer batch.Release()
		kept, err := s.in.kept(s.env.Allocator, batch)
		if err != nil {
			return nil, err
		}
		defer kept.Release()
		taken, err := s.layouts.take(s.env.Allocator, kept, rows)
		if taken == nil {
			return nil, err
		}
		defer taken.Release()
		words := newWords(s.env.Allocator, tickets)
		defer words.Release()
		return withColumns(s.candidates.schema, taken, words), nil
	}}, nil
}

// Winners lists the rows that [Sample] keeps of so many.
func Winners(rows, size int64, seed uint64) (winners []int64) {
	l := newLottery(size, seed)
	for left := rows; left > 0; left -= 1 << 16 {
		l.draw(int32(min(left, 1<<16)))
	}
	highest := l.highestWinner()
	for row := range rows {
		if splitMix(l.start, uint64(row)) <= highest {
			winners = append(winners, row)
		}
	}
	return winners
}

// lottery finds the lowest tickets without holding them. It counts them by their first bits.
type lottery struct {
	size  int64
	start uint64
	rows  uint64

	counts [1 << bucketBits]int64
	// top is the last bucket that may have a winner, and below counts the tickets in those before it.
	top   uint64
	below int64
}

const (
	bucketBits  = 16
	bucketShift = 64 - bucketBits
)

func newLottery(size int64, seed uint64) *lottery {
	return &lottery{size: size, start: splitMix(0, seed), top: 1<<bucketBits - 1}
}

// splitMix is number n of the SplitMix64 sequence from start, in which none comes twice.
// Changing it would change every seeded sample.
func splitMix(start, n uint64) uint64 {
	x := start + (n+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// draw returns those of so many more rows that may win, with their tickets.
func (l *lottery) draw(count int32) (rows []int32, tickets []uint64) {
	for row := range count {
		ticket := splitMix(l.start, l.rows+uint64(row))
		bucket := ticket >> bucketShift
		if bucket > l.top {
			continue
		}
		rows, tickets = append(rows, row), append(tickets, ticket)
		l.counts[bucket]++
		if bucket < l.top {
			l.below++
		}
		for l.below >= l.size {
			l.top--
			l.below -= l.counts[l.top]
		}
	}
	l.rows += uint64(count)
	return rows, tickets
}

// highestWinner draws every ticket again, to put those of the top bucket in order.
func (l *lottery) highestWinner() uint64 {
	if l.rows <= uint64(l.size) {
		return math.MaxUint64
	}
	var tickets []uint64
	for row := range l.rows {
		if ticket := splitMix(l.start, row); ticket>>bucketShift == l.top {
			tickets = append(tickets, ticket)
		}
	}
	slices.Sort(tickets)
	return tickets[l.size-l.below-1]
}
