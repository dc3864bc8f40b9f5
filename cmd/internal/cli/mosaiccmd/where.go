package mosaiccmd

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/arrays/filter"
)

// parseWhere reads a condition as rugo does, but for what Paimon's command means
// otherwise: double quotes are part of a value, a date may be a day number or
// lack its padding, and a number may be beyond its column's range.
func parseWhere(condition string, schema *arrow.Schema) (core.Predicate, error) {
	p, err := filter.ParseComparison(quoteLiterally(condition))
	if err != nil {
		return p, err
	}
	p.Bare = false // Paimon compares text with anything.
	fields, found := schema.FieldsByName(p.Column)
	if !found {
		return p, fmt.Errorf("--where: column '%s' not found", p.Column)
	}
	switch t := fields[0].Type; {
	case p.Op == core.IsNull || p.Op == core.IsNotNull:
	case arrow.IsSignedInteger(t.ID()):
		return withinRange(p, t.(arrow.FixedWidthDataType).BitWidth()), nil
	case t.ID() == arrow.DATE32:
		return withISODate(withinRange(p, 32)), nil
	case arrow.IsFloating(t.ID()):
		return withRoundedFloat(p, t.(arrow.FixedWidthDataType).BitWidth()), nil
	case t.ID() == arrow.BINARY:
		return withHex(p)
	}
	return p, nil
}

// quoteLiterally puts single quotes round a value that starts with a double one.
func quoteLiterally(condition string) string {
	at := strings.IndexAny(condition, "=<>")
	if at < 0 {
		return condition
	}
	rest := strings.TrimLeft(condition[at:], "=<>")
	if value := strings.TrimSpace(rest); strings.HasPrefix(value, `"`) {
		return strings.TrimSuffix(condition, rest) + "'" + strings.ReplaceAll(value, "'", "''") + "'"
	}
	return condition
}

// withinRange compares with the nearest end of the range, to the same effect.
func withinRange(p core.Predicate, bits int) core.Predicate {
	value, ok := new(big.Int).SetString(p.Value, 10)
	if !ok {
		return p
	}
	least := new(big.Int).Lsh(big.NewInt(-1), uint(bits-1))
	above := value.Cmp(new(big.Int).Not(least)) > 0
	if !above && value.Cmp(least) >= 0 {
		p.Value = value.String()
		return p
	}
	wantsLess := p.Op == core.Less || p.Op == core.LessOrEqual
	if p.Op == core.NotEqual || p.Op != core.Equal && wantsLess == above {
		return core.Predicate{Column: p.Column, Op: core.IsNotNull}
	}
	return core.Predicate{Column: p.Column, Op: core.Less, Value: least.String()}
}

func withISODate(p core.Predicate) core.Predicate {
	if days, err := strconv.ParseInt(p.Value, 10, 32); err == nil {
		p.Value = string(appendDate(nil, arrow.Date32(days).ToTime()))
	} else if day, err := time.Parse("2006-1-2", p.Value); err == nil {
		p.Value = day.Format(time.DateOnly)
	}
	return p
}

// withRoundedFloat takes the nearest value that the column can hold.
func withRoundedFloat(p core.Predicate, bits int) core.Predicate {
	if value, err := strconv.ParseFloat(p.Value, bits); bits > 16 && (err == nil || errors.Is(err, strconv.ErrRange)) {
		p.Value = strconv.FormatFloat(value, 'g', -1, bits)
	}
	return p
}

// withHex takes bytes as this command shows them.
func withHex(p core.Predicate) (core.Predicate, error) {
	value, err := hex.DecodeString(strings.TrimPrefix(p.Value, "0x"))
	if err != nil {
		return p, fmt.Errorf("--where: binary column '%s' needs hexadecimal digits (got '%s')", p.Column, p.Value)
	}
	p.Value = base64.StdEncoding.EncodeToString(value)
	return p, nil
}
