package testcases

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/internal/text"
)

// Check says how the outcome of reading the input differs from the right one.
func (c Case) Check(schema *arrow.Schema, batches []arrow.RecordBatch, readErr error) error {
	for _, words := range c.ErrorMentions {
		if readErr == nil || !strings.Contains(strings.ToLower(readErr.Error()), strings.ToLower(words)) {
			return fmt.Errorf("the error %q does not mention %q", fmt.Sprint(readErr), words)
		}
	}
	if c.ErrorMentions != nil {
		return nil
	}
	if readErr != nil {
		return readErr
	}
	if schema.NumFields() != len(c.Columns) {
		return fmt.Errorf("the columns are %q, want %v", core.ColumnNames(schema), c.Columns)
	}
	for i, want := range c.Columns {
		if field := schema.Field(i); field.Name != want.Name || !slices.Contains(strings.Split(want.Type, "|"), kindOf(field.Type)) {
			return fmt.Errorf("column %d is %s %s, want %v", i+1, field.Name, field.Type, want)
		}
	}
	row := 0
	for _, batch := range batches {
		for i := range int(batch.NumRows()) {
			if err := checkRow(batch, i, c.wanted(row)); err != nil {
				return fmt.Errorf("row %d: %w", row+1, err)
			}
			row++
		}
	}
	if row != c.NumRows {
		return fmt.Errorf("%d rows, want %d", row, c.NumRows)
	}
	return nil
}

// wanted is nil for a row that the case does not give.
func (c Case) wanted(row int) []any {
	if row < len(c.FirstRows) {
		return c.FirstRows[row]
	}
	if i := row - (c.NumRows - len(c.LastRows)); i >= 0 && i < len(c.LastRows) {
		return c.LastRows[i]
	}
	return nil
}

func kindOf(t arrow.DataType) string {
	if timestamp, ok := t.(*arrow.TimestampType); ok && timestamp.TimeZone != "" {
		return "timestamptz"
	}
	key, _, _ := strings.Cut(core.TypeKey(t), "[")
	return strings.TrimRight(strings.TrimPrefix(key, "arrow."), "0123456789")
}

func checkRow(batch arrow.RecordBatch, row int, wanted []any) error {
	for i, want := range wanted {
		values := batch.Column(i)
		write, err := text.JSON(values)
		if err != nil {
			return err
		}
		if got := write(nil, row); !same(values.DataType(), decode(string(got)), want) {
			return fmt.Errorf("column %q is %s, want %v", batch.ColumnName(i), got, want)
		}
	}
	return nil
}

func decode(source string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return err
	}
	return value
}

// same compares a value, as decoded from its JSON form, with a case's.
func same(t arrow.DataType, got, want any) bool {
	spelled, isText := want.(string)
	switch t := t.(type) {
	case *arrow.ListType:
		gotItems, _ := got.([]any)
		wantItems, _ := want.([]any)
		return (got == nil) == (want == nil) && slices.EqualFunc(gotItems, wantItems, func(a, b any) bool { return same(t.Elem(), a, b) })
	case *arrow.StructType:
		gotFields, _ := got.(map[string]any)
		wantFields, _ := want.(map[string]any)
		return len(gotFields) == len(wantFields) &&
			!slices.ContainsFunc(t.Fields(), func(f arrow.Field) bool { return !same(f.Type, gotFields[f.Name], wantFields[f.Name]) })
	case *arrow.TimestampType:
		return !isText && got == nil || instant(fmt.Sprint(got)).Equal(instant(spelled)) && !instant(spelled).IsZero()
	case arrow.ExtensionType:
		return !isText && got == nil || fmt.Sprintf("%#v", got) == fmt.Sprintf("%#v", decode(spelled))
	}
	if number, ok := got.(json.Number); ok {
		a, _ := new(big.Rat).SetString(number.String())
		b, ok := new(big.Rat).SetString(spelled)
		return ok && a.Cmp(b) == 0
	}
	return got == want || t.ID() == arrow.FLOAT64 && got == strings.Replace(spelled, "inf", "Infinity", 1)
}

func instant(spelled string) time.Time {
	parsed, _ := time.Parse("2006-01-02T15:04:05", strings.TrimSuffix(strings.Replace(spelled, " ", "T", 1), "Z"))
	return parsed
}
