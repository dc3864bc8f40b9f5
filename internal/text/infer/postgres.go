package infer

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core/column"
	"github.com/rugo/rugo/internal/arrays"
)

// isBytea reports whether a cell spells bytes as PostgreSQL does: \x00ff.
func isBytea(cell []byte) bool {
	digits, found := bytes.CutPrefix(cell, []byte(`\x`))
	for _, digit := range digits {
		found = found && (digit-'0' <= 9 || digit-'a' < 6)
	}
	return found && len(digits)%2 == 0
}

// fromPostgres respells, for package text, the values that PostgreSQL spells its own way.
func fromPostgres(t arrow.DataType, cell []byte) ([]byte, error) {
	t = arrays.ResolvedType(t)
	_, isFixed := t.(*arrow.FixedSizeBinaryType)
	varying, isVarying := column.StorageType(t).(arrow.BinaryDataType)
	switch {
	case t.ID() == arrow.BOOL && string(cell) == "t":
		return []byte("true"), nil
	case t.ID() == arrow.BOOL && string(cell) == "f":
		return []byte("false"), nil
	case !isFixed && (!isVarying || varying.IsUtf8()):
		return cell, nil
	case !isBytea(cell):
		return nil, fmt.Errorf(`%q is not bytes as PostgreSQL spells them, such as \x00ff`, excerpt(cell))
	}
	raw, err := hex.AppendDecode(nil, cell[len(`\x`):])
	return base64.StdEncoding.AppendEncode(nil, raw), err
}
