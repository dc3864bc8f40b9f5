package xlsx

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/rugo/rugo/core"
)

// These are Excel's limits.
const (
	maxRows      = 1 << 20
	maxColumns   = 1 << 14
	maxCellChars = 32767
	maxNameChars = 31
)

const sheetPart = "xl/worksheets/sheet1.xml"

// frame is all of a new workbook but the rows of its table.
type frame struct {
	parts   []part
	columns []sheetColumn
	// opening is the sheet's XML up to the end of the header row.
	opening []byte
}

type part struct{ name, content string }

const sheetClosing = "</sheetData></worksheet>"

// sheetColumn has the XML that goes around the row number of each cell.
type sheetColumn struct {
	name                string
	kind                kind
	opening, attributes string
}

func newFrame(schema *arrow.Schema, sheetName string) (*frame, error) {
	if schema.NumFields() > maxColumns {
		return nil, fmt.Errorf("%d columns are %w: a sheet holds %d", schema.NumFields(), core.ErrLimit, maxColumns)
	}
	if err := checkSheetName(sheetName); err != nil {
		return nil, &core.OptionError{Name: "sheet", Err: err}
	}
	f := &frame{parts: otherParts(sheetName)}
	attributes := map[kind]string{numberCells: `"><v>`, floatCells: `"><v>`, boolCells: `" t="b"><v>`}
	for i, k := range styledKinds {
		attributes[k] = fmt.Sprintf(`" s="%d"><v>`, i+1)
	}
	for i, field := range schema.Fields() {
		k := kindOf(field.Type)
		f.columns = append(f.columns, sheetColumn{name: field.Name, kind: k, opening: `<c r="` + columnLetters(i), attributes: attributes[k]})
	}
	return f, f.addHeader()
}

func checkSheetName(name string) error {
	length := len(utf16.Encode([]rune(name)))
	hasBadMark := strings.ContainsAny(name, `:\/?*[]`+"\ufffe\uffff") || strings.ContainsFunc(name, unicode.IsControl) || !utf8.ValidString(name)
	if length == 0 || length > maxNameChars || hasBadMark || strings.Trim(name, "'") != name {
		return fmt.Errorf(`a sheet's name has 1 to %d characters, none of :\/?*[] and no ' at either end`, maxNameChars)
	}
	return nil
}

// columnLetters names a column by its index: A to Z, and then AA.
func columnLetters(index int) string {
	last := string(rune('A' + index%26))
	if index < 26 {
		return last
	}
	return columnLetters(index/26-1) + last
}

// styledKinds have a style each, after the plain one.
var styledKinds = []kind{dateCells, timestampCells, timeCells}

// otherParts are all that ECMA-376 asks of a workbook beside its sheet.
func otherParts(sheetName string) []part {
	const (
		schemas   = "http://schemas.openxmlformats.org/"
		relations = schemas + "officeDocument/2006/relationships"
		main      = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
		typed     = `<Override PartName="/%s" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.%s+xml"/>`
		related   = `<Relationship Id="rId%d" Type="` + relations + `/%s" Target="%s"/>`
		relating  = `<Relationships xmlns="` + schemas + `package/2006/relationships">%s</Relationships>`
		style     = `<xf numFmtId="%d" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>`
		// Lower numbers are those of the formats that are built in.
		firstFormat = 164
	)
	formats, styles := "", fmt.Sprintf(style, 0)
	for i, k := range styledKinds {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstFormat+i, k.numberFormat())
		styles += fmt.Sprintf(style, firstFormat+i)
	}
	return []part{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` + fmt.Sprintf(typed, "xl/workbook.xml", "sheet.main") +
			fmt.Sprintf(typed, sheetPart, "worksheet") + fmt.Sprintf(typed, "xl/styles.xml", "styles") + `</Types>`},
		{"_rels/.rels", fmt.Sprintf(relating, fmt.Sprintf(related, 1, "officeDocument", "xl/workbook.xml"))},
		{"xl/_rels/workbook.xml.rels", fmt.Sprintf(relating,
			fmt.Sprintf(related, 1, "worksheet", "worksheets/sheet1.xml")+fmt.Sprintf(related, 2, "styles", "styles.xml"))},
		{"xl/styles.xml", `<styleSheet` + main + `><numFmts>` + formats + `</numFmts>` +
			`<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
			`<fills><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
			`<borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs>` + styles + `</cellXfs>` +
			`<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`},
		{"xl/workbook.xml", `<workbook` + main + ` xmlns:r="` + relations + `"><bookViews><workbookView/></bookViews>` +
			`<sheets><sheet name="` + html.EscapeString(sheetName) + `" sheetId="1" r:id="rId1"/></sheets></workbook>`},
	}
}

// numberFormat is empty for cells that need none.
func (k kind) numberFormat() string {
	return map[kind]string{dateCells: "yyyy-mm-dd", timestampCells: "yyyy-mm-dd hh:mm:ss", timeCells: "hh:mm:ss"}[k]
}

func (f *frame) addHeader() (err error) {
	if len(f.columns) == 0 {
		return core.Unsupported("a sheet cannot hold a table that has no columns")
	}
	xml := []byte(`<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n" +
		`<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><cols>`)
	for i, c := range f.columns {
		// Excel shows ##### for a date that is wider than its column.
		width := max(10, len(c.kind.numberFormat()), min(utf8.RuneCountInString(c.name), 40)) + 2
		xml = fmt.Appendf(xml, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	xml = append(xml, `</cols><sheetData><row r="1">`...)
	for _, c := range f.columns {
		if xml, err = appendString(append(append(xml, c.opening...), '1'), []byte(c.name)); err != nil {
			return &core.DataError{Column: c.name, Err: err}
		}
	}
	f.opening = slices.Concat(xml, []byte("</row>"))
	return nil
}
