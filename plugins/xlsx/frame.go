package xlsx

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"github.com/rugo/rugo/core"
)

// sheetPart is where excelize puts a workbook's only sheet.
const sheetPart = "xl/worksheets/sheet1.xml"

// frame is all of a new workbook but the rows of its table.
type frame struct {
	parts   []*zip.File
	columns []sheetColumn
	// opening is the sheet's XML up to the end of the header row.
	opening []byte
}

const sheetClosing = "</sheetData></worksheet>"

// sheetColumn has the XML that goes around the row number of each cell.
type sheetColumn struct {
	name                string
	kind                kind
	opening, attributes string
}

func newFrame(schema *arrow.Schema, sheetName string) (*frame, error) {
	if schema.NumFields() > excelize.MaxColumns {
		return nil, fmt.Errorf("%d columns are %w: a sheet holds %d", schema.NumFields(), core.ErrLimit, excelize.MaxColumns)
	}
	book := excelize.NewFile()
	defer book.Close()
	if err := book.SetSheetName(book.GetSheetName(0), sheetName); err != nil {
		return nil, &core.OptionError{Name: "sheet", Err: err}
	}
	f := &frame{}
	if err := f.addColumns(schema, book); err != nil {
		return nil, err
	}
	content, err := book.WriteToBuffer()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(content.Bytes()), int64(content.Len()))
	if err != nil {
		return nil, err
	}
	f.parts = slices.DeleteFunc(archive.File, func(part *zip.File) bool { return part.Name == sheetPart })
	slices.SortFunc(f.parts, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	return f, f.addHeader()
}

// numberFormat is empty for cells that need none.
func (k kind) numberFormat() string {
	return map[kind]string{dateCells: "yyyy-mm-dd", timestampCells: "yyyy-mm-dd hh:mm:ss", timeCells: "hh:mm:ss"}[k]
}

func (f *frame) addColumns(schema *arrow.Schema, book *excelize.File) error {
	attributes := map[kind]string{numberCells: `"><v>`, floatCells: `"><v>`, boolCells: `" t="b"><v>`}
	for _, k := range []kind{dateCells, timestampCells, timeCells} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(k.numberFormat())})
		if err != nil {
			return err
		}
		attributes[k] = fmt.Sprintf(`" s="%d"><v>`, style)
	}
	for i, field := range schema.Fields() {
		letters, err := excelize.ColumnNumberToName(i + 1)
		if err != nil {
			return err
		}
		k := kindOf(field.Type)
		f.columns = append(f.columns, sheetColumn{name: field.Name, kind: k, opening: `<c r="` + letters, attributes: attributes[k]})
	}
	return nil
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
