package wire

import (
	"sync"

	"google.golang.org/grpc/mem"
)

// frameBytes is the most that gRPC puts in an HTTP/2 frame.
const frameBytes = 16 << 10

// FramePool returns a pool for the frames that gRPC receives. Its own would clear
// each one just before filling it.
func FramePool() mem.BufferPool { return &framePool{} }

type framePool struct{ spare sync.Pool }

func (p *framePool) Get(length int) *[]byte {
	if length > frameBytes {
		return new(make([]byte, length))
	}
	frame, ok := p.spare.Get().(*[]byte)
	if !ok {
		frame = new(make([]byte, frameBytes))
	}
	*frame = (*frame)[:length]
	return frame
}

func (p *framePool) Put(frame *[]byte) {
	if cap(*frame) == frameBytes {
		p.spare.Put(frame)
	}
}
