package lower

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// JoinEntry returns an entry of metadata that holds for the rows of two files
// together, if there is one. Entries may differ in what they say of their own rows.
func JoinEntry(key, a, b string) (string, bool) {
	if a == b {
		return a, true
	}
	first, second := parseEntry(a), parseEntry(b)
	switch {
	case first == nil || second == nil:
		return "", false
	case key == "geo":
		joinGeo(first, second)
	case key == "pandas":
		dropRangeIndex(first)
		dropRangeIndex(second)
	}
	joined, err := json.Marshal(first)
	return string(joined), err == nil && reflect.DeepEqual(first, second)
}

// parseEntry keeps the digits of numbers, as of a projection's parameters.
func parseEntry(entry string) (object map[string]any) {
	decoder := json.NewDecoder(strings.NewReader(entry))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil {
		return nil
	}
	return object
}

// joinGeo drops the bounding boxes, which are optional, and marks as unknown the
// kinds of geometry where they differ.
func joinGeo(first, second map[string]any) {
	firstColumns, _ := first["columns"].(map[string]any)
	secondColumns, _ := second["columns"].(map[string]any)
	for name := range firstColumns {
		a, _ := firstColumns[name].(map[string]any)
		b, _ := secondColumns[name].(map[string]any)
		delete(a, "bbox")
		delete(b, "bbox")
		if a != nil && b != nil && !reflect.DeepEqual(a["geometry_types"], b["geometry_types"]) {
			a["geometry_types"], b["geometry_types"] = []any{}, []any{}
		}
	}
}

// dropRangeIndex leaves the indexes that are columns, which are listed by name.
func dropRangeIndex(entry map[string]any) {
	if indexes, ok := entry["index_columns"].([]any); ok {
		entry["index_columns"] = slices.DeleteFunc(indexes, func(index any) bool {
			_, named := index.(string)
			return !named
		})
	}
}
