package lower

import (
	"bytes"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
)

// EncodeSchema returns the schema as a framed Arrow IPC message, which is how
// files record the schema that they were lowered from.
func EncodeSchema(schema *arrow.Schema) (encoded []byte, err error) {
	defer pipeline.Recover(&err)
	payload := ipc.GetSchemaPayload(schema, memory.NewGoAllocator())
	defer payload.Release()
	var message bytes.Buffer
	_, err = payload.WritePayload(&message)
	return message.Bytes(), err
}

// DecodeSchema reverses [EncodeSchema]. It is safe on damaged input.
func DecodeSchema(encoded []byte) (*arrow.Schema, error) {
	// Before Arrow 0.15 the length had no marker in front of it.
	encoded = bytes.TrimPrefix(encoded, []byte{0xff, 0xff, 0xff, 0xff})
	if len(encoded) < 4 || int64(binary.LittleEndian.Uint32(encoded)) > int64(len(encoded)-4) {
		return nil, ipcmeta.ErrDamaged
	}
	schema, err := ipcmeta.ParseSchema(encoded[4:][:binary.LittleEndian.Uint32(encoded)])
	return schema.Schema, err
}
