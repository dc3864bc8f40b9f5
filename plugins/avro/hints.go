package avro

import (
	"encoding/json"
	"math"
	"strings"
)

// withoutHints drops from a schema what has no bearing on how its own file is read, and
// which Java does not check there: defaults, orders, aliases and invalid decimals.
func withoutHints(schema string) string {
	decoder := json.NewDecoder(strings.NewReader(schema))
	decoder.UseNumber()
	var root any
	if decoder.Decode(&root) != nil {
		return schema // The parser has a better message.
	}
	dropHints(root)
	plain, _ := json.Marshal(root) // It came from JSON.
	return string(plain)
}

func dropHints(node any) {
	switch node := node.(type) {
	case []any:
		for _, branch := range node {
			dropHints(branch)
		}
	case object:
		for _, key := range []string{"default", "order", "aliases", "doc"} {
			delete(node, key)
		}
		if _, isName := node["logicalType"].(string); !isName || node["logicalType"] == "decimal" && !isValidDecimal(node) {
			delete(node, "logicalType")
		}
		if node["logicalType"] != "decimal" {
			delete(node, "precision")
			delete(node, "scale")
		}
		for _, key := range []string{"type", "fields", "items", "values"} {
			dropHints(node[key])
		}
	}
}

func isValidDecimal(node object) bool {
	number := func(key string, missing int64) int64 {
		if node[key] == nil {
			return missing
		}
		spelled, _ := node[key].(json.Number)
		value, err := spelled.Int64()
		if err != nil || value > math.MaxInt32 {
			return -1
		}
		return value
	}
	precision, scale := number("precision", 0), number("scale", 0)
	if node["type"] == "fixed" && float64(precision) > math.Log10(2)*float64(8*number("size", 0)-1) {
		return false
	}
	return (node["type"] == "bytes" || node["type"] == "fixed") && precision > 0 && scale >= 0 && scale <= precision
}
