package core

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
)

// Format is a file format, built in or served by a plugin. Its methods may be
// called concurrently.
type Format interface {
	Describe() Descriptor
	// Open reads no more than it needs to recognise the file. The caller keeps
	// src open until it has closed the File, and then closes src itself.
	Open(ctx context.Context, src Source, config OpenConfig) (File, error)
	// Create refuses a schema that it cannot hold without loss, naming the
	// column, before it writes a byte. The Writer never closes w.
	Create(ctx context.Context, w io.Writer, schema *arrow.Schema, config CreateConfig) (Writer, error)
}

// Descriptor is all that the verbs know about a format.
type Descriptor struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	// Extensions are in lower case, with the dot. The first names new files.
	Extensions []string `json:"extensions"`
	// Magic lists signatures of which every file has at least one.
	Magic []Magic `json:"magic,omitempty"`
	// Companions end the names of files that readers take for a part of the file beside them, as
	// a.db-wal is of a.db. An output that has one is refused, since it belongs to an older file.
	Companions []string `json:"companions,omitempty"`
	// Locks says that the format keeps to one version of a local file that others write to, and fails
	// if it cannot. A change to the file is then no error.
	Locks bool `json:"locks,omitempty"`
	// Opening lists what the text of a file with no magic and no known
	// extension may begin with, after white space. "" matches any text.
	Opening []string `json:"opening,omitempty"`

	Reads  bool `json:"reads"`
	Writes bool `json:"writes"`
	// Infers says that files record no types: the format works them out, takes
	// stated ones, and has [Evidence] to show.
	Infers bool `json:"infers,omitempty"`
	// TakesForms says that a format that infers honours the Forms of [StatedTypes]. Any other
	// is asked for the text of such a column.
	TakesForms bool `json:"takes_forms,omitempty"`
	// Syntax is set for plain text formats, and shared by those that spell
	// values alike (csv and tsv; json and jsonl).
	Syntax string `json:"syntax,omitempty"`
	// QuotesText says that a text format tells the text "1" from the number, as JSON does.
	QuotesText bool `json:"quotes_text,omitempty"`
	// Sparse says that each row names its own columns, so that one which a file lacks is null.
	Sparse bool `json:"sparse,omitempty"`
	// Sifts says that the format takes whole conditions in [Scan.Where]. A plugin cannot.
	Sifts bool `json:"-"`
	// Types are those that files hold as they are. Others are lowered to these.
	Types TypeSet `json:"types,omitempty"`

	ReadOptions  OptionSet `json:"read_options,omitempty"`
	WriteOptions OptionSet `json:"write_options,omitempty"`
	Views        []View    `json:"views,omitempty"`
}

// IsText reports whether the format's files are plain text.
func (d Descriptor) IsText() bool { return d.Syntax != "" }

// Magic is a signature at a fixed place in a file.
type Magic struct {
	// Offset counts from the end of the file when it is negative.
	Offset int64  `json:"offset"`
	Bytes  []byte `json:"bytes"`
}

// View names a table that a format can make of a file's internals. The command
// offers each view as a verb.
type View struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// OpenConfig says how to understand a file.
type OpenConfig struct {
	Env     Env
	Options Options
	// Stated applies to formats that infer.
	Stated StatedTypes
	// Reject, if set, is given each bad row of a text file in place of an
	// error: once for each Reader, in file order, during its Read.
	Reject func(RejectedRow)
}

// StatedTypes are the user's word on column types, which beats inference. A
// value that does not fit its stated type is an error.
type StatedTypes struct {
	// Schema types every column, by name.
	Schema *arrow.Schema
	// Columns types single columns, or fields by their dotted names, and overrides Schema.
	Columns map[string]arrow.DataType
	// Forms says how the values of some of Columns are spelled: a strftime layout, epoch,
	// epoch-ms, epoch-us, epoch-ns, excel or percent.
	Forms map[string]string
	// AllStrings makes text of every column that has no stated type.
	AllStrings bool
	// KeepsEmptyRows makes nulls of the rows with no values at a file's end, as Schema does.
	KeepsEmptyRows bool
}

// RejectedRow is a row that was set aside. Text is valid only during the call.
type RejectedRow struct {
	Path   string
	Line   int64
	Reason string
	Text   []byte
	// Position rises from one bad row of a file to the next, and is the same each time that the
	// file is read. It may be left zero if Line does that.
	Position int64
}

// CreateConfig says how to write a file.
type CreateConfig struct {
	Env     Env
	Options Options
	// SortedBy is a promise that the rows come in this order, with nulls last, which a format may
	// record. Only the keys before the first that the schema lacks are of use.
	SortedBy []SortKey
}
