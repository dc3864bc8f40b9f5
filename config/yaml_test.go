package config

import (
	"testing"

	"github.com/rugo/rugo/core"
)

func TestValuesAreTakenAsTheyAreSpelled(t *testing.T) {
	home := newHome(t)
	for spelling, want := range map[string][]string{
		"-999.0":     {"-999.0"},
		"010":        {"010"},
		"no":         {"no"},
		"null":       {"null"},
		"~":          {"~"},
		"2024-01-02": {"2024-01-02"},
		`""`:         {""},
		`"\t"`:       {"\t"},
		"N/A # none": {"N/A"},

		"[True, 1e3, 0x10, ~, '']": {"True", "1e3", "0x10", "~", ""},
	} {
		writeFile(t, home, "csv:\n  null: "+spelling)
		wantDefaults(t, mustLoad(t), csv, core.Options{"null": want}, core.Options{})
	}
}

func TestAFileMaySetNothing(t *testing.T) {
	home := newHome(t)
	for _, content := range []string{"", "# memory: 1MiB\n", "---\n", "memory:\n", "csv:\n", "csv:\n  null:\n"} {
		writeFile(t, home, content)
		c := mustLoad(t)
		check(t, c.CheckKeys(isFormat))
		equal(t, c.Memory, 256<<20)
		wantDefaults(t, c, csv, nil, nil)
	}
}

func TestAnchorsAliasesAndMerges(t *testing.T) {
	const anchors = "a: &a {delimiter: &bar '|', null: a}\nb: &b {null: b, out-delimiter: ':'}\n"
	home := newHome(t)
	for _, c := range []struct {
		section     string
		read, write core.Options
	}{
		{"*a", core.Options{"delimiter": {"|"}, "null": {"a"}}, core.Options{}},
		{"{delimiter: *bar, null: [*bar, x]}", core.Options{"delimiter": {"|"}, "null": {"|", "x"}}, core.Options{}},
		// A section's own keys prevail wherever they stand, and then those that are merged first.
		{"{<<: *a, null: own}", core.Options{"delimiter": {"|"}, "null": {"own"}}, core.Options{}},
		{"{null: own, <<: *a}", core.Options{"delimiter": {"|"}, "null": {"own"}}, core.Options{}},
		{"{<<: [*b, *a]}", core.Options{"delimiter": {"|"}, "null": {"b"}}, core.Options{"delimiter": {":"}}},
	} {
		writeFile(t, home, anchors+"csv: "+c.section)
		wantDefaults(t, mustLoad(t), csv, c.read, c.write)
	}
}

func TestABadFileIsNamedWithItsLine(t *testing.T) {
	home := newHome(t)
	for content, want := range map[string]string{
		"threads = 3":                "line 1: expected `key: value`",
		"- threads: 3":               "line 1: expected `key: value`",
		"threads: 3\nthreads: 4":     "line 2: threads is given twice",
		"csv:\n  null: a\n  null: b": "line 3: null is given twice",
		"csv:\n  null: [a, [b]]":     "line 2: a list holds only plain values",
		"csv:\n  <<: text":           "line 2: expected `key: value`",
		"csv: &loop\n  again: *loop": "line 1: expected `key: value`",
		"csv: &loop\n  <<: *loop":    "line 1: expected `key: value`",
		"csv:\n\tnull: a":            "yaml: line 2: found character that cannot start any token",
	} {
		path := writeFile(t, home, content)
		_, err := load(t)
		wantError(t, err, path+": "+want)
	}
}
