package xlsx

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/fstest"
	"testing/iotest"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/xuri/excelize/v2"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/core/pipeline"
	"github.com/rugo/rugo/core/source"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

type values = []any

// book has excelize write rows, and then make any other changes.
func book(t testing.TB, rows []values, changes ...func(*excelize.File) error) []byte {
	t.Helper()
	file := excelize.NewFile()
	for i, values := range rows {
		test.Check(t, file.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &values))
	}
	for _, change := range changes {
		test.Check(t, change(file))
	}
	content, err := file.WriteToBuffer()
	test.Check(t, err)
	return content.Bytes()
}

// withSheet returns a workbook whose sheet is the given XML.
func withSheet(t testing.TB, sheet string, changes ...func(*excelize.File) error) []byte {
	t.Helper()
	content := book(t, []values{{"shared"}}, changes...)
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	test.Check(t, err)
	var changed bytes.Buffer
	writer := zip.NewWriter(&changed)
	for _, part := range archive.File {
		if part.Name != sheetPart {
			test.Check(t, writer.Copy(part))
		}
	}
	part, err := writer.Create(sheetPart)
	test.Check(t, err)
	_, err = io.WriteString(part, sheet)
	test.Check(t, errors.Join(err, writer.Close()))
	return changed.Bytes()
}

func withRows(t testing.TB, rows string) []byte {
	return withSheet(t, "<worksheet><sheetData>"+rows+"</sheetData></worksheet>")
}

func read(t *testing.T, content []byte, options ...string) string {
	t.Helper()
	config := core.OpenConfig{Options: core.Options{}}
	for i := 0; i < len(options); i += 2 {
		config.Options[options[i]] = append(config.Options[options[i]], options[i+1])
	}
	return test.Read(t, Format{}, content, config)
}

func TestTables(t *testing.T) {
	day := time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		rows    []values
		options []string
		want    string
	}{
		"text stays text": {
			rows: []values{{"n", "zip", "flag", "day", "10"}, {1, "10001", "true", "2024-01-31", 5}, {2.5, "1.50", "false", "2024-02-01", 6}},
			want: `n: float64, zip: varchar, flag: varchar, day: varchar, 10: int64
				[1.0,"10001","true","2024-01-31",5]
				[2.5,"1.50","false","2024-02-01",6]
				sample, line 2, column "zip": read as text because the file stores "10001" as text; --type converts it (and 2 more like it)`,
		},
		"title rows, and a margin": {
			rows: []values{{nil, "Sales"}, {}, {nil, "id", " id "}, {nil, 1, true}, {nil, 2, false}},
			want: `id: int64, id_2: bool
				[1,true]
				[2,false]
				sample, line 1: skipped 1 title line above the header on line 3; --skip says where the table starts`,
		},
		"a mixed column": {
			rows: []values{{"a", "b"}, {19.99, 1}, {2, "N/A"}, {3, 3}, {"many", 4}},
			want: `a: varchar, b: int64
				["19.99",1]
				["2",null]
				["3",3]
				["many",4]
				sample, line 5, column "a": read as text because of "many" among values of another type; --null names a word for null, and --type states a type`,
		},
		"a word for null": {
			rows: []values{{"a"}, {day}, {"?"}}, options: []string{"null", "?"},
			want: "a: date\n[\"2024-01-31\"]\n[null]",
		},
		"no header": {
			rows: []values{{"x", 7.5}, {"y", 8}},
			want: `column_1: varchar, column_2: float64
				["x",7.5]
				["y",8.0]
				sample, line 1: the first row looks like data, so the columns are numbered; --header takes it for their names`,
		},
		"skip": {
			rows: []values{{"unit", "V"}, {"a", "b"}, {1, 2}}, options: []string{"skip", "1"},
			want: "a: int64, b: int64\n[1,2]",
		},
		"empty rows": {
			rows: []values{{"a", "b"}, {1, ""}, {}, {2, "x"}, {nil, nil}},
			want: `a: int64, b: varchar
				[1,""]
				[null,null]
				[2,"x"]
				sample, line 3: empty rows inside the table are read as rows of nulls; --where can leave them out`,
		},
		"an empty sheet": {},
	} {
		t.Run(name, func(t *testing.T) { test.Equal(t, read(t, book(t, c.rows), c.options...), c.want) })
	}
}

func TestLateRowsChangeTypesAndColumns(t *testing.T) {
	rows := []values{{nil, "n"}}
	for i := range 300 {
		rows = append(rows, values{nil, i})
	}
	content := book(t, append(rows, values{"left", 0.5, "right"}))
	file, err := Format{}.Open(t.Context(), source.Bytes("a", content), core.OpenConfig{})
	test.Check(t, err)
	evidence, err := file.Evidence(t.Context())
	test.Check(t, errors.Join(err, file.Close()))
	for _, scan := range []core.Scan{{}, {Evidence: evidence}} {
		table, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, scan)
		test.Check(t, err)
		test.Equal(t, test.Show(t, table.Slice(299, 301)), `column_1: varchar, n: float64, column_3: varchar
			[null,299.0,null]
			["left",0.5,"right"]`)
	}

	table, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{Limit: 1})
	test.Check(t, err)
	test.Equal(t, test.Show(t, table), "n: int64\n[0]")
}

func TestStatedTypes(t *testing.T) {
	content := book(t, []values{{"a", "b"}, {"12", 1}, {"13", 2.5}})
	config := core.OpenConfig{Stated: core.StatedTypes{Columns: map[string]arrow.DataType{"a": arrow.PrimitiveTypes.Int8}, AllStrings: true}}
	test.Equal(t, test.Read(t, Format{}, content, config), "a: int8, b: varchar\n[12,\"1\"]\n[13,\"2.5\"]")
	config.Stated.Columns["b"] = arrow.PrimitiveTypes.Int64
	_, err := formattest.ReadAll(t.Context(), Format{}, content, config, core.Scan{})
	test.WantError(t, err, `sample, line 3, column "b"`, "2.5")
}

// formatted returns a workbook of one number, spelled in full.
func formatted(t *testing.T, serial float64, format string, is1904 bool) []byte {
	return book(t, []values{{"a"}}, func(file *excelize.File) error {
		style, err := file.NewStyle(&excelize.Style{CustomNumFmt: &format})
		return errors.Join(err, file.SetCellFloat("Sheet1", "A2", serial, 12, 64), file.SetCellStyle("Sheet1", "A2", "A2", style),
			file.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &is1904}))
	})
}

func TestNumbersOutsideTheCalendarAreNoted(t *testing.T) {
	for _, c := range []struct {
		serial int
		format string
		is1904 bool
	}{{60, "yy", false}, {-1, "yy", false}, {20240131, "yy", false}, {2957004, "yy", true}, {-1, "h:mm", true}} {
		test.Equal(t, read(t, formatted(t, float64(c.serial), c.format, c.is1904)), fmt.Sprintf(`a: int64
			[%d]
			sample, line 2: a cell formatted as a date or time is outside Excel's calendar, and is read as its number of days`, c.serial))
	}
}

func TestDates(t *testing.T) {
	for _, c := range []struct {
		serial       float64
		format, want string
		is1904       bool
	}{
		{45322, "dd/mm/yyyy", `"2024-01-31"`, false},
		{43860, "dd/mm/yyyy", `"2024-01-31"`, true},
		{0, "d mmm", `"1904-01-01"`, true},
		{59, "yy", `"1900-02-28"`, false},
		{61, "yy", `"1900-03-01"`, false},
		{45322.75, "[$-409]mmmm", `"2024-01-31T18:00:00"`, false},
		{45322, "yyyy-mm-dd h:mm", `"2024-01-31T00:00:00"`, false},
		{45322.9999999999, "yyyy-mm-dd", `"2024-02-01"`, false},
		{0.5, "h:mm AM/PM", `"12:00:00"`, true},
		{1.5, "[h]:mm", `1.5`, false},
		{-1460, "yyyy", `"1900-01-01"`, true},
		{-0.25, "yyyy", `"1903-12-31T18:00:00"`, true},
		{-695055, "yyyy", `"0001-01-01"`, true},
		{0.999999999, "h:mm", `"23:59:59.999"`, false},
		{2958465.999999999, "yyyy", `"9999-12-31T23:59:59.999"`, false},
		{3, `0 "days"`, `3`, false},
		{3, `[Red]0.0\h;0`, `3`, false},
		{3, `0.00E+00`, `3`, false},
		{3, `General`, `3`, false},
		// ECMA-376 part 1, 18.8.31: 0, # and ? are digit places, whatever stands beside them.
		{1234.5, `R$ #,##0.00`, `1234.5`, false},
		{1234.5, `#,##0.00 kr`, `1234.5`, false},
		{1234.5, `#,##0.00 EUR`, `1234.5`, false},
		{1234.5, `0.0 kg`, `1234.5`, false},
		{1234.5, `G/標準`, `1234.5`, false},
		{1234.5, `General days`, `1234.5`, false},
		{1234.5, `# ?/? hrs`, `1234.5`, false},
		{1234.5, `_-* #,##0.00\ [$€-407]_-;"a;y"`, `1234.5`, false},
		{45322, `m"月"`, `"2024-01-31"`, false},
		{45322, `[$-411]ggge"年"m"月"d"日"`, `"2024-01-31"`, false},
		{45322, `[$-F800]dddd\,\ mmmm\ dd\,\ yyyy;@`, `"2024-01-31"`, false},
		{45322.5, `yyyy-mm-dd 00:00:00`, `"2024-01-31T12:00:00"`, false},
		{0.5, `h:mm:ss\.000`, `"12:00:00"`, false},
		{0.5, `mm:ss.000`, `"12:00:00"`, false},
	} {
		if got := read(t, formatted(t, c.serial, c.format, c.is1904)); !strings.HasSuffix(got, "\n["+c.want+"]\n") {
			t.Errorf("%v as %s: got %s, want %s", c.serial, c.format, got, c.want)
		}
	}
}

func TestSheets(t *testing.T) {
	content := book(t, []values{{"secret"}}, func(file *excelize.File) error {
		index, err := file.NewSheet("Sales")
		file.SetActiveSheet(index)
		return errors.Join(err, file.SetCellValue("Sales", "A1", "sold"), file.SetSheetVisible("Sheet1", false))
	})
	test.Equal(t, read(t, content), "sold: varchar\n"+`sample: read the sheet "Sales", one of 2; --sheet chooses others`)
	test.Equal(t, read(t, content, "sheet", "sales"), "sold: varchar")
	test.Equal(t, read(t, content, "sheet", "1"), "secret: varchar")
	_, err := Format{}.Open(t.Context(), source.Bytes("a", content), core.OpenConfig{Options: core.Options{"sheet": {"Sale"}}})
	test.WantError(t, err, "--sheet", `did you mean "Sales"`)

	file, err := Format{}.Open(t.Context(), source.Bytes("a", content), core.OpenConfig{})
	test.Check(t, err)
	defer file.Close()
	view, err := file.View(t.Context(), "sheets", nil)
	test.Check(t, err)
	test.Equal(t, test.Show(t, formattest.Table{Schema: view.Schema(), Batches: []arrow.RecordBatch{view}}),
		"number: int64, name: varchar, hidden: bool\n[1,\"Sheet1\",true]\n[2,\"Sales\",false]")
}

func TestEverySpellingOfTheXML(t *testing.T) {
	content := withSheet(t, `<?xml version="1.0"?><x:worksheet xmlns:x="u"><!-- <row> --><x:sheetData>
		<x:row><x:c t='s'><x:v>0</x:v></x:c><x:c t = "inlineStr"><x:is><x:t>b</x:t></x:is></x:c></x:row>
		<x:row note="a>b"><x:c><x:f>1&lt;2</x:f><x:v>19.989999999999998</x:v></x:c>
			<x:c t="inlineStr"><x:is><x:r><x:rPr><x:b/></x:rPr><x:t>a&amp;&#xe9;</x:t></x:r><x:r><x:t><![CDATA[<&>]]>_x000D__xD83D__xDE00_</x:t></x:r><x:rPh><x:t>no</x:t></x:rPh></x:is></x:c></x:row>
		<x:row><x:c><x:v>1E3</x:v></x:c><x:c t="e"><x:f>1/0</x:f><x:v>#DIV/0!</x:v></x:c></x:row>
		<x:row><x:c><x:f>1+1</x:f></x:c><x:c t="str"><x:f>"a"</x:f><x:v>a</x:v></x:c></x:row><x:row r="9"/>
		</x:sheetData></x:worksheet>`)
	test.Equal(t, read(t, content), `shared: float64, b: varchar
		[19.99,"a&é<&>\r😀"]
		[1000.0,"#DIV/0!"]
		[null,"a"]
		sample, line 4: a formula has no saved value, and is read as null; saving the workbook in a spreadsheet program computes it`)
}

func TestWholeNumbersWithAPointAreIntegers(t *testing.T) {
	content := withRows(t, `<row><c t="s"><v>0</v></c></row><row><c><v>7.0</v></c></row><row><c><v>1.0E3</v></c></row>`)
	test.Equal(t, read(t, content), "shared: int64\n[7]\n[1000]")
}

func zipOf(t *testing.T, name, content string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	test.Check(t, errors.Join(writer.AddFS(fstest.MapFS{name: {Data: []byte(content)}}), writer.Close()))
	return archive.Bytes()
}

func TestRefusesBadFiles(t *testing.T) {
	for want, content := range map[string][]byte{
		"not an xlsx workbook": []byte("a,b\n"),
		"a zip archive, but":   zipOf(t, "table.csv", "a,b\n"),
		".xlsb":                zipOf(t, "_rels/.rels", `<R><Relationship Type="x/officeDocument" Target="xl/workbook.bin"/></R>`),
		"ends inside":          withSheet(t, "<worksheet><sheetData><row><c><v>1</v></c></row>"),
		"rows are out of":      withRows(t, `<row r="2"><c><v>1</v></c></row><row r="1"><c><v>1</v></c></row>`),
		"cells are out of":     withRows(t, `<row><c r="ZZZZZZZZZZZZZZZZ1"/></row>`),
		"not among":            withRows(t, `<row><c t="s"><v>1</v></c></row>`),
		"unknown reference":    withRows(t, `<row><c t="str"><v>&own;</v></c></row>`),
		"not valid UTF-8":      withRows(t, "<row><c t='str'><v>\xff</v></c></row>"),
	} {
		_, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{}, core.Scan{})
		test.WantError(t, err, "sample", want)
	}
}

func TestSharedStringsSpillToDisk(t *testing.T) {
	rows := []values{{"a"}}
	for i := range 40 {
		rows = append(rows, values{strings.Repeat(fmt.Sprint("x", i), 5000)})
	}
	content := book(t, rows)
	test.Equal(t, test.Read(t, Format{}, content, core.OpenConfig{Env: core.Env{Pool: pipeline.NewPool(1, 2<<20)}}), read(t, content))
}

func TestReadsWhatOpenpyxlWrites(t *testing.T) {
	for _, year := range []string{"1900", "1904"} {
		test.Equal(t, read(t, test.RunPython(t, nil, "testdata/peer.py", "write", year)), `
			id: int64, zip: varchar, price: float64, paid: bool, day: date, at: timestamp[us], clock: time[us]
			[1,"00501",19.99,true,"1904-01-02","2024-02-29T23:59:59.999","00:00:00"]
			[2,"10001",1e-09,false,"2024-02-29",null,"12:30:15"]`)
	}
}

// FuzzScanner expects the text that encoding/xml finds in a well-formed element.
func FuzzScanner(f *testing.F) {
	f.Add("a&lt;&#13;\r\n<!-- <b> --><![CDATA[&]]>é")
	f.Fuzz(func(t *testing.T, content string) {
		element := "<t>" + content + "</t>"
		s := &scanner{source: iotest.OneByteReader(strings.NewReader(element))}
		s.next(nil)
		got := s.appendText(nil)
		var want string
		plain := strings.NewReplacer("<!--", "", "<![CDATA[", "").Replace(content)
		if strings.Contains(plain, "<!") || strings.Contains(plain, "<?") || s.err != nil || xml.Unmarshal([]byte(element), &want) != nil {
			return
		}
		if string(got) != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzRows(f *testing.F) {
	f.Add(`<row r="1"><c r="B1" s="1" t="inlineStr"><is><t>a</t></is></c></row><row><c s="1"><v>1.5</v></c><c t="b"><v>1</v></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		reader := &rowReader{scanner: scanner{source: strings.NewReader("<sheetData>" + rows)}, strings: &sharedStrings{}, styles: []meaning{0, 1, 2}}
		for next := (&row{}); reader.read(next) == nil; {
			if last := next.cells[len(next.cells)-1]; last.column >= excelize.MaxColumns || int(last.End) != len(next.text) {
				t.Fatalf("a bad cell %+v in %q", last, next.text)
			}
		}
	})
}
