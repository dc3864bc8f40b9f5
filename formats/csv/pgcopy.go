package csv

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
	"github.com/rugo/rugo/internal/text/textout"
)

var copyDialect = dialect{delimiter: '\t', quote: none, escape: '\\', coded: true}

// endOfCopy is the line that ends the rows in a script.
const endOfCopy = `\.`

func copyReadOptions() core.OptionSet {
	return slices.DeleteFunc(readOptions(), func(option core.Option) bool {
		return slices.Contains([]string{"delimiter", "quote", "escape", "unnamed"}, option.Name)
	})
}

var copyWriteOptions = core.OptionSet{
	{Name: "header", Kind: core.BoolOption, Help: "begin with the column names, for COPY's HEADER option"},
	{Name: "no-header", Kind: core.BoolOption, Help: "leave out the line of column names, as by default"},
}

func newCopyWriter(w io.Writer, schema *arrow.Schema, config core.CreateConfig) (core.Writer, error) {
	options, err := copyWriteOptions.Resolve(config.Options)
	if err != nil {
		return nil, err
	}
	rows, err := text.NewCopyRows(schema)
	if err != nil {
		return nil, err
	}
	var frame textout.Frame
	if options.Bool("header") && !options.Bool("no-header") {
		if frame.Head, err = text.CopyHeader(schema); err != nil {
			return nil, err
		}
	}
	return textout.NewWriter(w, config.Env, schema, rows, frame), nil
}

// appendDecoded adds the value of a field whose backslashes begin codes. A null adds nothing.
func appendDecoded(dst, field []byte) []byte {
	if string(field) == `\N` {
		return dst
	}
	for {
		at := bytes.IndexByte(field, '\\')
		if at < 0 || at == len(field)-1 {
			return append(dst, field...)
		}
		c, length := decodeOne(field[at+1:])
		dst, field = append(append(dst, field[:at]...), c), field[at+1+length:]
	}
}

// decodeOne reads what follows a backslash, as PostgreSQL does.
func decodeOne(code []byte) (c byte, length int) {
	if i := strings.IndexByte("bfnrtv", code[0]); i >= 0 {
		return "\b\f\n\r\t\v"[i], 1
	}
	base, prefix, digits := 8, 0, "01234567"
	if code[0] == 'x' {
		base, prefix, digits = 16, 1, "0123456789abcdefABCDEF"
	}
	length = prefix
	for length < min(3, len(code)) && strings.IndexByte(digits, code[length]) >= 0 {
		length++
	}
	if length == prefix {
		return code[0], 1
	}
	value, _ := strconv.ParseUint(string(code[prefix:length]), base, 16) // They are digits.
	return byte(value), length
}

// refuseCodedBytes takes out the rows whose codes spell bytes that are not UTF-8.
func (s *scanner) refuseCodedBytes() {
	all := s.text[s.from:s.at]
	if !slices.ContainsFunc([]string{`\x`, `\2`, `\3`, `\6`, `\7`}, func(code string) bool { return bytes.Contains(all, []byte(code)) }) {
		return
	}
	var decoded []byte
	s.refuseRows(func(_ int, r row) (fault, bool) {
		decoded = appendDecoded(decoded[:0], s.rowText(r))
		return fault{reason: errors.New("its escapes spell bytes that are not UTF-8")}, !text.ValidUTF8(decoded)
	})
}

// isCodedText reports whether a field is no null, even if it is empty or a word such as NA.
// The mysql command spells null as a word, which counts among numbers and dates.
func isCodedText(field []byte, nulls []string) bool {
	return string(field) != `\N` && string(field) != "NULL" && !slices.Contains(nulls, string(field))
}
