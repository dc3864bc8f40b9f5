package sdk

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/plugins/internal/wire"
)

// DoGet sends the rows of a scan.
func (s *server) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	var request wire.Request
	if err := json.Unmarshal(ticket.Ticket, &request); err != nil {
		return err
	}
	current := s.enter(request)
	defer current.calls.Done()
	ctx := stream.Context()
	reader, err := current.scan(ctx, request)
	if err != nil {
		return err
	}
	defer reader.Close()
	shared := wire.Share(ctx, stream)
	if err := shared.Attach(s.shared, request.Rings, false); err != nil {
		return err
	}
	defer shared.Detach(false)
	if reader.sender, err = wire.NewSender(shared, nil, reader.Schema(), s.allocator); err != nil {
		return err
	}
	defer reader.sender.Close()

	var rows int64
	for batch, err := range core.Batches(ctx, reader) {
		if err == nil {
			err = reader.sender.Send(batch)
		}
		if err != nil {
			return err
		}
		rows += batch.NumRows()
		// Under a filter, the host may need more rows than its limit.
		if request.Limit > 0 && rows >= request.Limit && len(request.Where) == 0 {
			break
		}
	}
	return nil
}

func (s *session) scan(ctx context.Context, request wire.Request) (*turnTaker, error) {
	evidence, err := request.Evidence.Decode()
	if err != nil {
		return nil, err
	}
	scan := core.Scan{
		Columns: request.Columns, RowGroups: request.RowGroups, Where: request.Where,
		Limit: request.Limit, Guess: request.Guess, Evidence: evidence,
		SpellFor: (*core.Destination)(request.SpellFor),
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	if s.file == nil {
		return nil, os.ErrClosed
	}
	reader, err := s.file.Scan(ctx, scan)
	return &turnTaker{Reader: reader, session: s}, err
}

// turnTaker is a reader that takes turns with the other users of its file.
type turnTaker struct {
	core.Reader
	session *session
	sender  *wire.Sender
}

func (t *turnTaker) Read(ctx context.Context) (arrow.RecordBatch, error) {
	var rejected [][]byte
	batch, err := t.readInTurn(ctx, func(row core.RejectedRow) {
		encoded, _ := json.Marshal(wire.RejectedRow(row)) // strings and numbers always marshal
		rejected = append(rejected, encoded)
	})
	// Sending may wait for the host, so it must not hold up the file's other users.
	for _, row := range rejected {
		_ = t.sender.SendMetadata(row) // a broken stream fails the next batch too
	}
	return batch, err
}

func (t *turnTaker) readInTurn(ctx context.Context, reject func(core.RejectedRow)) (arrow.RecordBatch, error) {
	t.session.turn.Lock()
	defer t.session.turn.Unlock()
	t.session.reject = reject
	return t.Reader.Read(ctx)
}

func (t *turnTaker) Close() error {
	t.session.turn.Lock()
	defer t.session.turn.Unlock()
	return t.Reader.Close()
}

// DoPut writes the rows that it receives, and sends the file's bytes back.
func (s *server) DoPut(stream flight.FlightService_DoPutServer) error {
	ctx := stream.Context()
	shared := wire.Share(ctx, stream)
	receiver, err := wire.NewReceiver(shared, s.allocator)
	if err != nil {
		return err
	}
	var request wire.Request
	if err := json.Unmarshal(receiver.Command, &request); err != nil {
		return err
	}
	if err := shared.Attach(s.shared, request.Rings, false); err != nil {
		return err
	}
	defer shared.Detach(false)
	current := s.enter(request)
	defer current.calls.Done()

	sink := bufio.NewWriterSize(results{shared, s.allocator}, 64<<10)
	writer, err := s.format.Create(ctx, sink, receiver.Schema, core.CreateConfig{Env: current.env, Options: request.Options})
	if err != nil {
		return err
	}
	defer writer.Close()
	acknowledge := func() error {
		if err := sink.Flush(); err != nil {
			return err
		}
		return stream.Send(&flight.PutResult{})
	}
	write := func(batch arrow.RecordBatch) error { return writer.Write(ctx, batch) }
	flush := func([]byte) error {
		if err := writer.Flush(ctx); err != nil {
			return err
		}
		return acknowledge()
	}
	if err := acknowledge(); err != nil {
		return err
	}
	// Only the host's clean end finishes a file.
	if err := receiver.Each(write, flush); err != nil {
		return err
	}
	if err := writer.Finish(ctx); err != nil {
		return err
	}
	return sink.Flush()
}

// results sends bytes to the host.
type results struct {
	stream   *wire.Shared
	recycler *column.Recycler
}

func (r results) Write(bytes []byte) (written int, err error) {
	for piece := range slices.Chunk(bytes, 1<<20) {
		if err := wire.SendBytes(r.stream, piece, r.recycler); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}
