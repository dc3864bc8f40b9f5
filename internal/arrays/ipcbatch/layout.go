// Package ipcbatch turns record batches into the messages of Arrow's IPC format,
// and back.
//
// arrow-go's ipc package encodes the schemas. Its batch reader and writer are
// not used, since they stop at 64 levels of nesting, take batches only one after
// another, load every column, and allocate whatever a damaged length says.
package ipcbatch

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
	"github.com/rugo/rugo/internal/arrays/ipcmeta"
)

var errMismatch = errors.New("a batch does not have the arrays that the schema calls for")

// position counts what comes before an array, in a message and in the schema.
type position struct{ node, buffer, variadic, dictionary int }

// dictionariesIn appends the dictionary types within t, parents first.
func dictionariesIn(dst []*arrow.DictionaryType, t arrow.DataType) []*arrow.DictionaryType {
	if dictionary, ok := column.StorageType(t).(*arrow.DictionaryType); ok {
		return dictionariesIn(append(dst, dictionary), dictionary.ValueType)
	}
	for _, child := range arrays.ChildFields(t) {
		dst = dictionariesIn(dst, child.Type)
	}
	return dst
}

// hasBitmap reports whether a message has room for the validity of t's arrays.
func hasBitmap(t arrow.DataType, version ipc.MetadataVersion) bool {
	switch column.StorageType(t).ID() {
	case arrow.NULL:
		return false
	case arrow.SPARSE_UNION, arrow.DENSE_UNION, arrow.RUN_END_ENCODED:
		return version < ipc.MetadataV5
	}
	return true
}

// valueBuffers counts the buffers after the bitmap, but for variadic ones.
func valueBuffers(t arrow.DataType) int {
	switch column.StorageType(t).ID() {
	case arrow.NULL, arrow.RUN_END_ENCODED, arrow.STRUCT, arrow.FIXED_SIZE_LIST:
		return 0
	case arrow.STRING, arrow.BINARY, arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.DENSE_UNION:
		return 2
	}
	return 1
}

func isView(t arrow.DataType) bool {
	_, ok := column.StorageType(t).(arrow.BinaryViewDataType)
	return ok
}

// passOwn moves past one array, but not its children.
func (p *position) passOwn(t arrow.DataType, message *ipcmeta.Message) {
	p.node++
	if p.buffer += valueBuffers(t); hasBitmap(t, message.Version) {
		p.buffer++
	}
	if isView(t) {
		if p.variadic < len(message.Variadic) {
			p.buffer += int(message.Variadic[p.variadic])
		}
		p.variadic++
	}
	if column.StorageType(t).ID() == arrow.DICTIONARY {
		p.dictionary += len(dictionariesIn(nil, t))
	}
}

func (p *position) pass(t arrow.DataType, message *ipcmeta.Message) {
	p.passOwn(t, message)
	for _, child := range arrays.ChildFields(t) {
		p.pass(child.Type, message)
	}
}

func (p position) isEndOf(message *ipcmeta.Message) bool {
	return p.node == len(message.Nodes) && p.buffer == len(message.Buffers) && p.variadic == len(message.Variadic)
}
