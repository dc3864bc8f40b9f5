package xlsx

import (
	"bufio"
	"io"

	"github.com/rugo/rugo/core/pipeline"
)

// readAhead inflates the next piece of a part while the last is being parsed.
func readAhead(part io.ReadCloser) io.ReadCloser {
	reader, writer := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer part.Close()
		writer.CloseWithError(pipeline.Safely(func() error {
			buffered := bufio.NewWriterSize(writer, scanBytes)
			if _, err := buffered.ReadFrom(part); err != nil {
				return err
			}
			return buffered.Flush()
		}))
	}()
	return aheadReader{reader, done}
}

type aheadReader struct {
	*io.PipeReader
	done <-chan struct{}
}

func (r aheadReader) Close() error {
	err := r.PipeReader.Close()
	<-r.done
	return err
}
