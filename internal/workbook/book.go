// Package workbook reads the sheets of an xlsx workbook as typed cells, and writes one.
//
// Reading decodes the XML itself, because excelize's stream of rows gives no
// types or styles, and ends in silence where a sheet is damaged.
package workbook

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Book is an open workbook.
type Book struct {
	Sheets []Sheet

	parts    map[string]*zip.File // by name in lower case
	texts    []string             // the shared strings, then those written in cells
	shared   int                  // the number of shared strings
	styles   []style
	from1904 bool
}

// Sheet is a worksheet.
type Sheet struct {
	Name   string
	Hidden bool

	part string
}

// ErrNotWorkbook says that an archive holds something else.
var ErrNotWorkbook = errors.New("this archive is not an xlsx workbook")

// Open reads all of a workbook but its cells.
func Open(archive *zip.Reader) (*Book, error) {
	b := &Book{parts: map[string]*zip.File{}}
	for _, part := range archive.File {
		b.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	roots, err := b.relationships("")
	if err != nil {
		return nil, err
	}
	main := roots.ofType("officeDocument", "xl/workbook.xml")
	if b.parts[main] == nil || !strings.Contains(path.Base(main), "workbook") || path.Ext(main) != ".xml" {
		return nil, ErrNotWorkbook
	}
	related, err := b.relationships(main)
	if err != nil {
		return nil, err
	}
	if err := b.readSheetList(main, related); err != nil {
		return nil, err
	}
	if err := b.readStyles(related.ofType("styles", "xl/styles.xml")); err != nil {
		return nil, err
	}
	return b, b.readStrings(related.ofType("sharedStrings", "xl/sharedstrings.xml"))
}

func damaged(cause any) error {
	return fmt.Errorf("the workbook is damaged or cut short (%.100v); copy or export it again", cause)
}

// walk hands visit the start of each element of a part, which need not exist. It
// reads to the end, so that broken XML or a wrong checksum anywhere is an error.
func (b *Book) walk(name string, visit func(*xml.Decoder, xml.StartElement) error) error {
	part := b.parts[name]
	if part == nil {
		return nil
	}
	r, err := part.Open()
	if err != nil {
		return damaged(err)
	}
	defer r.Close()
	decoder := xml.NewDecoder(r)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if start, ok := token.(xml.StartElement); ok {
			err = visit(decoder, start)
		}
		if err != nil {
			return damaged(err)
		}
	}
}

func (b *Book) decode(name string, into any) error {
	return b.walk(name, func(d *xml.Decoder, root xml.StartElement) error { return d.DecodeElement(into, &root) })
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

type relationship struct{ kind, part string }

// relationships are the parts to which a part refers, by id.
type relationships map[string]relationship

func (b *Book) relationships(part string) (relationships, error) {
	folder, name := path.Split(part)
	found := relationships{}
	return found, b.walk(folder+"_rels/"+name+".rels", func(_ *xml.Decoder, e xml.StartElement) error {
		target, absolute := strings.CutPrefix(strings.ToLower(attribute(e, "Target")), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		found[attribute(e, "Id")] = relationship{path.Base(attribute(e, "Type")), target}
		return nil
	})
}

func (r relationships) ofType(kind, usual string) string {
	for _, related := range r {
		if related.kind == kind {
			return related.part
		}
	}
	return usual
}

func (b *Book) readSheetList(main string, related relationships) error {
	return b.walk(main, func(_ *xml.Decoder, e xml.StartElement) error {
		switch e.Name.Local {
		case "workbookPr":
			flag := attribute(e, "date1904")
			b.from1904 = b.from1904 || flag == "1" || flag == "true"
		case "sheet":
			hidden := strings.HasSuffix(strings.ToLower(attribute(e, "state")), "hidden")
			b.Sheets = append(b.Sheets, Sheet{attribute(e, "name"), hidden, related[attribute(e, "id")].part})
		}
		return nil
	})
}

func (b *Book) readStrings(part string) error {
	return b.walk(part, func(d *xml.Decoder, e xml.StartElement) error {
		if e.Name.Local != "si" {
			return nil
		}
		text, err := readContent(d)
		b.texts = append(b.texts, unescape(text))
		b.shared++
		return err
	})
}

// readContent reads to the end of a cell or a shared string, and joins its value
// or its runs of text. A formula and a guide to pronunciation are passed over.
func readContent(d *xml.Decoder) (string, error) {
	var content []byte
	for depth, wanted := 0, false; depth >= 0; {
		token, err := d.Token()
		if err != nil {
			return "", err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if t.Name.Local == "rPh" {
				err = d.Skip()
				break
			}
			depth, wanted = depth+1, t.Name.Local == "v" || t.Name.Local == "t"
		case xml.EndElement:
			depth, wanted = depth-1, false
		case xml.CharData:
			if wanted {
				content = append(content, t...)
			}
		}
		if err != nil {
			return "", err
		}
	}
	return string(content), nil
}

// unescape restores the characters that XML cannot hold, which are written as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })
