package xlsx

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rugo/rugo/core"
)

// workbook is what the small parts of a file say.
type workbook struct {
	// parts are keyed in lower case, as their names are compared.
	parts  map[string]*zip.File
	sheets []sheet
	// styles and sharedStrings name parts, which may be missing.
	styles, sharedStrings string
	is1904                bool
	// isStale says that the program that wrote the formulas left them for another to compute.
	isStale bool
}

type sheet struct {
	name, part string
	hidden     bool
}

// maxSmallPart bounds the parts that are decoded whole.
const maxSmallPart = 128 << 20

func openWorkbook(src core.Source) (*workbook, error) {
	size, err := src.Size()
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(src, size)
	if errors.Is(err, zip.ErrFormat) {
		return nil, errors.New("not an xlsx workbook; it may be cut short, protected by a password, or in the older .xls format")
	}
	if err != nil {
		return nil, err
	}
	w := &workbook{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		w.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	if w.parts["_rels/.rels"] == nil {
		return nil, errors.New("a zip archive, but not an xlsx workbook; unpack it first")
	}
	root, err := w.relationships("")
	if err != nil {
		return nil, err
	}
	return w, w.readSheets(root.ofType("officeDocument"))
}

func (w *workbook) readSheets(main string) error {
	if path.Ext(main) == ".bin" {
		return core.Unsupported("a workbook in the binary .xlsb format cannot be read; save it as .xlsx")
	}
	var book struct {
		Properties struct {
			Is1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := w.decode(main, &book); err != nil {
		return err
	}
	related, err := w.relationships(main)
	if err != nil {
		return err
	}
	w.is1904, w.isStale = book.Properties.Is1904, book.Calculation.OnLoad
	w.styles, w.sharedStrings = w.findPart(related, "styles", main), w.findPart(related, "sharedStrings", main)
	for _, one := range book.Sheets {
		// The others are charts and dialogs.
		if link := related[one.ID]; path.Base(link.Type) == "worksheet" {
			name := string(decodeUnits([]byte(one.Name)))
			w.sheets = append(w.sheets, sheet{name: name, part: link.Target, hidden: one.State != "" && one.State != "visible"})
		}
	}
	if len(w.sheets) == 0 {
		return errors.New("not a workbook with a sheet of cells")
	}
	return nil
}

// findPart looks in the usual place for a part whose link is missing, or leads nowhere.
func (w *workbook) findPart(related relationships, kind, main string) string {
	if linked := related.ofType(kind); w.has(linked) {
		return linked
	}
	return path.Join(path.Dir(main), kind+".xml")
}

func (w *workbook) has(name string) bool { return w.parts[strings.ToLower(name)] != nil }

func relationshipsOf(part string) string {
	dir, name := path.Split(part)
	return dir + "_rels/" + name + ".rels"
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:",attr"`
	Target string `xml:",attr"`
}

// relationships are keyed by ID, and their targets are the names of parts.
type relationships map[string]relationship

func (r relationships) ofType(kind string) string {
	for _, link := range r {
		if path.Base(link.Type) == kind {
			return link.Target
		}
	}
	return ""
}

// relationships returns those of a part, or of the package for "".
func (w *workbook) relationships(part string) (relationships, error) {
	var list struct{ Relationship []relationship }
	dir, _ := path.Split(part)
	if err := w.decode(relationshipsOf(part), &list); err != nil {
		return nil, err
	}
	related := relationships{}
	for _, link := range list.Relationship {
		if !path.IsAbs(link.Target) {
			link.Target = dir + link.Target
		}
		link.Target = strings.TrimPrefix(path.Clean(link.Target), "/")
		related[link.ID] = link
	}
	return related, nil
}

// open gives UTF-8. XML in UTF-16 has a byte order mark.
func (w *workbook) open(name string) (io.ReadCloser, error) {
	part := w.parts[strings.ToLower(name)]
	if part == nil {
		return nil, fmt.Errorf("not a whole xlsx workbook: it has no part %q", name)
	}
	stored, err := part.Open()
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(stored, unicode.BOMOverride(transform.Nop)), stored}, nil
}

func (w *workbook) decode(name string, into any) error {
	part, err := w.open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	content, err := io.ReadAll(io.LimitReader(part, maxSmallPart))
	if len(content) == maxSmallPart {
		err = fmt.Errorf("its size is %w", core.ErrLimit)
	}
	if err == nil {
		decoder := xml.NewDecoder(bytes.NewReader(content))
		decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
		err = decoder.Decode(into)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", name, err)
	}
	return nil
}
