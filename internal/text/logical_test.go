package text

import "testing"

func TestLogicalNamesHideLayouts(t *testing.T) {
	for exact, want := range map[string]string{
		"dictionary<int8, large_varchar>":                    "varchar",
		"large_list<struct<a: binary_view, b: int32>>":       "list<struct<a: binary, b: int32>>",
		"sorted_map<varchar_view, list_view<json not null>>": "map<varchar, list<json not null>>",
	} {
		parsed, err := ParseType(exact)
		if err != nil {
			t.Fatal(err)
		}
		if got := LogicalName(parsed); got != want {
			t.Errorf("%s: got %s", exact, got)
		}
	}
}
