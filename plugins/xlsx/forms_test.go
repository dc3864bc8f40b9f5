package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"

	"github.com/rugo/rugo/core"
	"github.com/rugo/rugo/core/formattest"
	test "github.com/rugo/rugo/plugins/internal/plugintest"
)

// rewritten passes each part of a workbook through a function, which drops it by returning "".
func rewritten(t *testing.T, content []byte, change func(name, part string) string) []byte {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	test.Check(t, err)
	var changed bytes.Buffer
	writer := zip.NewWriter(&changed)
	for _, stored := range archive.File {
		reader, err := stored.Open()
		test.Check(t, err)
		old, err := io.ReadAll(reader)
		test.Check(t, err)
		if part := change(stored.Name, string(old)); part != "" {
			into, err := writer.Create(stored.Name)
			test.Check(t, err)
			_, err = io.WriteString(into, part)
			test.Check(t, err)
		}
	}
	test.Check(t, writer.Close())
	return changed.Bytes()
}

func readError(t *testing.T, content []byte, options core.Options) error {
	t.Helper()
	_, err := formattest.ReadAll(t.Context(), Format{}, content, core.OpenConfig{Options: options}, core.Scan{})
	return err
}

func addSheet(name string, rows ...values) func(*excelize.File) error {
	return func(file *excelize.File) error {
		_, err := file.NewSheet(name)
		for i, values := range rows {
			err = errors.Join(err, file.SetSheetRow(name, fmt.Sprint("A", i+1), &values))
		}
		return err
	}
}

func TestSeveralSheetsAreOneTable(t *testing.T) {
	content := book(t, []values{{"id", "n"}, {1, 5}},
		addSheet("Empty"), addSheet("Feb", values{nil, "February"}, values{nil, "id", "n"}, values{nil, 2, 6.5}), addSheet("Secret", values{"other"}),
		func(file *excelize.File) error { return file.SetSheetVisible("Secret", false) })
	const note = `sample, line 1: on the sheet "Feb", skipped 1 title line above the header on line 2; --skip says where the table starts`
	test.Equal(t, read(t, content, "sheet", "*"), "id: int64, n: float64\n[1,5.0]\n[2,6.5]\n"+note)
	test.Equal(t, read(t, content, "sheet", "Feb", "sheet", "1"), "id: int64, n: float64\n[2,6.5]\n[1,5.0]\n"+note)
	test.WantError(t, readError(t, content, core.Options{"sheet": {"1", "Secret"}}), `sheet "Secret"`, `"Sheet1"`)
	test.WantError(t, readError(t, content, core.Options{"sheet": {"*", "feb"}}), "twice")
}

func TestFootersAndSettings(t *testing.T) {
	const table = "item: varchar, qty: int64\n[\"rope\",4]\n[\"tarp\",5]"
	rows := []values{{"item", "qty"}, {"rope", 4}, {"tarp", 5}}
	footed := book(t, append(rows, values{"Total", 9}, values{}, values{"Source: stores"}))
	if got := read(t, footed); !strings.Contains(got, "line 4: read as data") || !strings.Contains(got, "--skip-footer 2") {
		t.Errorf("got %s", got)
	}
	test.Equal(t, read(t, footed, "skip-footer", "2"), table)

	headed := book(t, append([]values{{"gain", 5}, {"mode", "fast"}}, values{"item", "qty", "at"}, values{"rope", 4, 1}))
	test.WantError(t, readError(t, headed, nil), "line 3", "--skip 2")
	test.Equal(t, read(t, headed, "skip", "2"), "item: varchar, qty: int64, at: int64\n[\"rope\",4,1]")

	marked := rewritten(t, book(t, append(rows, values{"All", 9}), func(file *excelize.File) error {
		return file.AddTable("Sheet1", &excelize.Table{Range: "A1:B4"})
	}), func(_, part string) string { return strings.Replace(part, "<table ", `<table totalsRowCount="1" `, 1) })
	test.Equal(t, read(t, marked), table+"\nsample, line 4: left out a row that the workbook marks as a table's totals; --skip-footer 0 keeps it")
	test.Equal(t, read(t, marked, "skip-footer", "0"), table+"\n[\"All\",9]")

	// XlsxWriter saves 0 for the sum, which is no fault in a row that is left out.
	uncomputed := rewritten(t, book(t, append(rows, values{"All", 0}, values{}, values{"Source: stores"}), func(file *excelize.File) error {
		return errors.Join(file.AddTable("Sheet1", &excelize.Table{Range: "A1:B4"}), file.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)}))
	}), func(_, part string) string {
		return strings.NewReplacer("<table ", `<table totalsRowCount="1" `, "<v>0</v></c></row><row r=\"5", "<f>SUM(B2:B3)</f><v>0</v></c></row><row r=\"5").Replace(part)
	})
	if got := read(t, uncomputed); !strings.Contains(got, "--skip-footer 2 ") {
		t.Errorf("got %s", got)
	}
	test.Equal(t, read(t, uncomputed, "skip-footer", "2"), table)
	test.WantError(t, readError(t, uncomputed, core.Options{"skip-footer": {"9"}}), "the whole sheet")
}

func TestAStrayCellIsNamed(t *testing.T) {
	for _, cell := range []string{"XFD1048576", "XFD3"} {
		rows := []values{{"a"}}
		for i := range 3000 {
			rows = append(rows, values{i})
		}
		content := book(t, rows, func(file *excelize.File) error { return file.SetCellValue("Sheet1", cell, "x") })
		err := readError(t, content, nil)
		if test.WantError(t, err, "the cell "+cell+" "); !errors.Is(err, core.ErrLimit) {
			t.Errorf("got %v", err)
		}
	}
}

func TestStrictCellsReadAsTheirTransitionalTwins(t *testing.T) {
	for _, c := range []struct {
		format, iso string
		serial      float64
	}{
		{"h:mm:ss", "11:01:02.00000024400651375", 0.45905092592875007},
		{"h:mm:ss", "1899-12-30T11:01:02", 0.45905092592875007},
		{"[h]:mm:ss", "PT1392H0M0.000S", 58},
		{"[h]:mm:ss", "-PT36H", -1.5},
		{"yyyy-mm-dd", "2024-01-31T00:00:00", 45322},
		{"yyyy-mm-dd h:mm", "2024-01-31", 45322},
		{"yyyy-mm-dd h:mm", "2024-01-31T11:59:59.99999979Z", 45322.5},
	} {
		twin := formatted(t, c.serial, c.format, false)
		strict := rewritten(t, twin, func(name, part string) string {
			if name != sheetPart {
				return part
			}
			start := strings.LastIndex(part, "><v>")
			return part[:start] + ` t="d"><v>` + c.iso + part[strings.LastIndex(part, "</v>"):]
		})
		test.Equal(t, read(t, strict), read(t, twin))
	}
}

// openpyxl reads each of these as the plain workbook.
func TestOddPackagesAreRead(t *testing.T) {
	const want = "naïve: int64, b: varchar\n[1,\"東京\"]"
	plain := book(t, []values{{"naïve", "b"}, {1, "東京"}})
	test.Equal(t, read(t, rewritten(t, plain, func(_, part string) string {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(part, "UTF-8", "UTF-16", 1))
		test.Check(t, err)
		return wide
	})), want)
	test.Equal(t, read(t, rewritten(t, plain, func(name, part string) string {
		if name == "xl/_rels/workbook.xml.rels" {
			return strings.Replace(part, "sharedStrings.xml", "gone.xml", 1)
		}
		return part
	})), want)

	cell := func(row int, name, value string) string {
		return fmt.Sprintf(`<row r="%d"><c r="%s" t="inlineStr"><is><t>%s</t></is></c></row>`, row, name, value)
	}
	repeated := withRows(t, cell(1, "B1", "b")+cell(1, "A1", "a")+cell(1, "A2", "x")+cell(2, "B2", "y"))
	test.Equal(t, read(t, rewritten(t, repeated, func(name, part string) string {
		if name == "xl/sharedStrings.xml" {
			return ""
		}
		return part
	})), "a: varchar, b: varchar\n[\"x\",\"y\"]")
}

func TestPlaceholdersOfFormulasAreNotTakenForValues(t *testing.T) {
	stale := func(values ...string) []byte {
		rows := `<row><c t="s"><v>0</v></c></row>`
		for _, value := range values {
			rows += "<row><c><f>A9</f><v>" + value + "</v></c><c><v>1</v></c></row>"
		}
		return withSheet(t, "<worksheet><sheetData>"+rows+"</sheetData></worksheet>", func(file *excelize.File) error {
			return file.SetCalcProps(&excelize.CalcPropsOptions{FullCalcOnLoad: new(true)})
		})
	}
	test.WantError(t, readError(t, stale("0", "0"), nil), "line 2", "--formula-zeros")
	const columns = "shared: %s, column_2: int64\n"
	test.Equal(t, read(t, stale("0", "7"), "skip", "0"), fmt.Sprintf(columns, "int64")+"[0,1]\n[7,1]")
	test.Equal(t, read(t, stale("0"), "skip", "0", "formula-zeros", "keep"), fmt.Sprintf(columns, "int64")+"[0,1]")
	test.Equal(t, read(t, stale("0"), "skip", "0", "formula-zeros", "null"), fmt.Sprintf(columns, "varchar")+"[null,1]")
}

func TestBadRowsOfSeveralSheetsAreToldApart(t *testing.T) {
	content := book(t, []values{{"qty"}, {5}, {1.5}}, func(file *excelize.File) error {
		_, err := file.NewSheet("Feb")
		return errors.Join(err, file.SetSheetCol("Feb", "A1", &values{"qty", 2.5, 6}))
	})
	var bad []string
	config := core.OpenConfig{
		Options: core.Options{"sheet": {"*"}},
		Stated:  core.StatedTypes{Columns: map[string]arrow.DataType{"qty": arrow.PrimitiveTypes.Int64}},
		Reject: func(row core.RejectedRow) {
			sheet, _, _ := strings.Cut(row.Reason, ":")
			bad = append(bad, fmt.Sprintf("%d: %s, line %d", row.Position, sheet, row.Line))
		},
	}
	table, err := formattest.ReadAll(t.Context(), Format{}, content, config, core.Scan{})
	test.Check(t, err)
	table.Release()
	test.Equal(t, strings.Join(bad, "; "), `1: sheet "Sheet1", line 3; 2: sheet "Feb", line 2`)
}

func TestRowsThatDoNotFitAreSetAside(t *testing.T) {
	content := book(t, []values{{"id", "qty"}, {1, 5}, {2, "two"}, {3, 1.5}, {4, 6}, {5, 7}})
	var bad []string
	config := core.OpenConfig{
		Stated: core.StatedTypes{Columns: map[string]arrow.DataType{"qty": arrow.PrimitiveTypes.Int64}},
		Reject: func(row core.RejectedRow) { bad = append(bad, fmt.Sprintf("%d: %s", row.Line, row.Text)) },
	}
	table, err := formattest.ReadAll(t.Context(), Format{}, content, config, core.Scan{Columns: []string{"id"}, Limit: 3})
	if err != nil {
		t.Fatal(err)
	}
	defer table.Release()
	if got := fmt.Sprint(table.Batches[0].Column(0), bad); got != "[1 4 5] [3: 2,two 4: 3,1.5]" {
		t.Errorf("got %s", got)
	}
}
