package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rugo/rugo/core"
)

// These have the options of the example in docs/configuration.md.
var (
	csv = core.Descriptor{
		Name:         "csv",
		ReadOptions:  core.OptionSet{{Name: "delimiter", Kind: core.StringOption}, {Name: "null", Kind: core.ListOption}},
		WriteOptions: core.OptionSet{{Name: "delimiter", Kind: core.StringOption, Default: ","}},
	}
	parquet = core.Descriptor{
		Name: "parquet",
		WriteOptions: core.OptionSet{
			{Name: "compression", Kind: core.StringOption, Default: "zstd", Choices: []string{"zstd", "snappy", "gzip"}},
			{Name: "row-group-size", Kind: core.IntOption},
		},
	}
)

func isFormat(name string) bool { return name == csv.Name || name == parquet.Name }

func wantDefaults(t *testing.T, c *Config, format core.Descriptor, wantRead, wantWrite core.Options) {
	t.Helper()
	read, write, err := c.Defaults(format)
	check(t, err)
	equal(t, read, wantRead)
	equal(t, write, wantWrite)
}

func TestTheExampleOfTheDocs(t *testing.T) {
	home := newHome(t)
	page, err := os.ReadFile("../docs/configuration.md")
	check(t, err)
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	writeFile(t, home, example)

	c := mustLoad(t)
	check(t, c.CheckKeys(isFormat))
	equal(t, c.Threads, 8)
	equal(t, c.PluginDir, filepath.Join(home, "plugins"))
	wantDefaults(t, c, parquet, core.Options{}, core.Options{"compression": {"snappy"}, "row-group-size": {"500000"}})
	wantDefaults(t, c, csv, core.Options{"null": {"-", "?"}}, core.Options{"delimiter": {";"}})
}

func TestEveryOptionIsListedWithItsOrigin(t *testing.T) {
	path := writeFile(t, newHome(t), "csv:\n  delimiter: '|'\n  null: [NA, '?']\n")
	t.Setenv("RUGO_CSV_DELIMITER", ";")
	c := mustLoad(t)
	settings, err := c.Format(csv)
	check(t, err)
	equal(t, settings, []Setting{
		{"csv.delimiter", []string{";"}, "RUGO_CSV_DELIMITER"},
		{"csv.null", []string{"NA", "?"}, path},
		{"csv.out-delimiter", []string{","}, "default"},
	})
	// A format's own default is not passed on as if the user had given it.
	wantDefaults(t, c, csv, core.Options{"delimiter": {";"}, "null": {"NA", "?"}}, core.Options{})
}

func TestVariablesNeedNoFile(t *testing.T) {
	newHome(t)
	wantDefaults(t, mustLoad(t), parquet, nil, nil)

	t.Setenv("RUGO_PARQUET_ROW_GROUP_SIZE", "10")
	t.Setenv("RUGO_CSV_OUT_DELIMITER", "|")
	t.Setenv("RUGO_CSV_NULL", "not known, sorry")
	c := mustLoad(t)
	wantDefaults(t, c, parquet, core.Options{}, core.Options{"row-group-size": {"10"}})
	wantDefaults(t, c, csv, core.Options{"null": {"not known, sorry"}}, core.Options{"delimiter": {"|"}})
}

func TestAnUnknownKeyIsNamed(t *testing.T) {
	home := newHome(t)
	for content, want := range map[string]string{
		"thread: 3":                     `thread: no such setting; did you mean "threads"?`,
		"compression: gzip":             "compression: no such setting; a format's options go in a section with its name",
		"parket: {compression: snappy}": `parket.compression: no format "parket"`,
	} {
		path := writeFile(t, home, content)
		wantError(t, mustLoad(t).CheckKeys(isFormat), path+": "+want)
	}
}

func TestABadOptionInTheFileIsNamed(t *testing.T) {
	home := newHome(t)
	for option, want := range map[string]string{
		"kompression: gzip":         `parquet.kompression: no such option; did you mean "parquet.compression"?`,
		"compression: zip":          `parquet.compression: "zip" is not one of zstd, snappy, gzip`,
		"compression: [gzip, zstd]": "parquet.compression: takes one value, not a list",
		"row-group-size: 1e6":       `parquet.row-group-size: "1e6" is not a whole number`,
	} {
		path := writeFile(t, home, "parquet:\n  "+option)
		_, _, err := mustLoad(t).Defaults(parquet)
		wantError(t, err, path+": "+want)
	}
}

func TestABadVariableOfAFormatIsNamed(t *testing.T) {
	for name, want := range map[string]string{
		"RUGO_PARQUET_KOMPRESSION":    `no such option; did you mean "RUGO_PARQUET_COMPRESSION"?`,
		"RUGO_PARQUET_ROW_GROUP_SIZE": `parquet.row-group-size: "gzip" is not a whole number`,
	} {
		newHome(t)
		t.Setenv(name, "gzip")
		_, _, err := mustLoad(t).Defaults(parquet)
		wantError(t, err, name+": "+want)
	}
}

func TestAPluginsKeysAreCheckedOnlyWhenItIsUsed(t *testing.T) {
	path := writeFile(t, newHome(t), "threads: 2\norc: {stripes: 4}\n")
	c := mustLoad(t)
	var asked []string
	check(t, c.CheckKeys(func(name string) bool {
		asked = append(asked, name)
		return true
	}))
	equal(t, asked, []string{"orc"})
	wantDefaults(t, c, csv, core.Options{}, core.Options{})

	_, _, err := c.Defaults(core.Descriptor{Name: "orc"})
	wantError(t, err, path+": orc.stripes: no such option")
}
