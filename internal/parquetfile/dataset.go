// Package parquetfile reads Parquet files and folders as typed columns, and writes a file.
package parquetfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/kernfit/kernfit/internal/cell"
)

// Field describes a column.
type Field struct {
	Name   string
	Type   cell.Type // Text if the cells are strings, which may hold anything
	Nested bool      // it holds lists or records, which are given as JSON
}

// Dataset is one Parquet file, or the files of a folder, which share their columns.
type Dataset struct {
	Fields []Field

	parts []part
	first *layout // of the first part
	alike []bool  // for each field: every part stores it as the first does
}

// part is a file, with the values that its folders' names, such as year=2025, give to all its rows.
type part struct {
	name      string // empty unless it is in a folder
	open      func() (*io.SectionReader, io.Closer, error)
	keys      []string
	constants []cell.Value
}

// layout is what a part's footer says.
type layout struct {
	file    *parquet.File
	columns []column
	index   map[string]int // of columns, by name
	arrow   *arrowSchema   // nil if there is none
}

// column is a field as one part stores it.
type column struct {
	Field
	node     parquet.Field
	leaves   []int // the indexes of its column chunks
	decode   decoder
	toNumber float64 // a stored int or float divided by this is the value; 0 if it is not that simple
}

// Open opens a file.
func Open(data *io.SectionReader) (*Dataset, error) {
	open := func() (*io.SectionReader, io.Closer, error) { return data, io.NopCloser(nil), nil }
	return newDataset([]part{{open: open}})
}

// errNoParts says that a folder holds no Parquet file.
var errNoParts = errors.New("this is a folder with no Parquet parts; give the path of a table")

// OpenFolder opens the files under a folder as one table, in order of their names. Those whose
// names start with a point or an underscore are a writer's own records, and are passed over.
func OpenFolder(folder string) (*Dataset, error) {
	var parts []part
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.IndexAny(entry.Name(), "._") == 0
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if path := filepath.Join(folder, name); !hidden && !entry.IsDir() && isPart(path) {
			parts = append(parts, newPart(name, path))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(parts) == 0 {
		return nil, errNoParts
	}
	return newDataset(parts)
}

// isPart goes by the name too, so that a part that was cut to nothing is not passed over.
func isPart(path string) bool {
	if ending := strings.ToLower(filepath.Ext(path)); ending == ".parquet" || ending == ".parq" || ending == ".pq" {
		return true
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true // opening it as a part will say why
	}
	defer file.Close()
	var magic [4]byte
	_, _ = io.ReadFull(file, magic[:])
	return string(magic[:]) == "PAR1"
}

func newPart(name, path string) part {
	p := part{name: name}
	p.open = func() (*io.SectionReader, io.Closer, error) {
		info, err := os.Stat(path)
		if err != nil {
			return nil, nil, err
		}
		file, err := os.Open(path)
		return io.NewSectionReader(file, 0, info.Size()), file, err
	}
	folders := strings.Split(name, "/")
	for _, folder := range folders[:len(folders)-1] {
		key, value, found := strings.Cut(folder, "=")
		if !found {
			continue
		}
		if plain, err := url.PathUnescape(value); err == nil {
			value = plain
		}
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		p.keys, p.constants = append(p.keys, key), append(p.constants, cell.Value{Text: []byte(value)})
	}
	return p
}

func newDataset(parts []part) (*Dataset, error) {
	d := &Dataset{parts: parts}
	for i := range parts {
		if err := parts[i].use(func(l *layout) error { return d.add(&parts[i], l) }); err != nil {
			return nil, err
		}
	}
	if len(d.Fields) == 0 {
		return nil, errors.New("the Parquet file has no columns")
	}
	return d, nil
}

// add checks that a part has the columns of the first, in any order.
func (d *Dataset) add(p *part, l *layout) error {
	fields := p.fields(l)
	if d.first == nil {
		d.first, d.Fields, d.alike = l, fields, slices.Repeat([]bool{true}, len(fields))
	}
	for i, field := range d.Fields {
		at := slices.IndexFunc(fields, func(f Field) bool { return f.Name == field.Name })
		if at < 0 && !IsRowNames(field.Name) {
			return fmt.Errorf("there is no column %q, which %s has; the parts must agree", field.Name, d.parts[0].name)
		}
		first, other := d.first.find(field.Name), l.find(field.Name)
		d.alike[i] = d.alike[i] && first != nil && other != nil &&
			parquet.EqualNodes(first.node, other.node) && first.toNumber == other.toNumber
		if at >= 0 && fields[at].Type != field.Type {
			d.Fields[i].Type = cell.Text // the cells will tell
		}
	}
	for _, field := range fields {
		known := slices.ContainsFunc(d.Fields, func(f Field) bool { return f.Name == field.Name })
		if !known && !IsRowNames(field.Name) {
			return fmt.Errorf("column %q is not in %s; the parts must agree", field.Name, d.parts[0].name)
		}
	}
	return nil
}

// IsRowNames reports whether a column is an index that pandas wrote without a name.
func IsRowNames(name string) bool {
	return strings.HasPrefix(name, "__index_level_") || name == "__null_dask_index__"
}

func (p *part) fields(l *layout) (fields []Field) {
	for _, c := range l.columns {
		fields = append(fields, c.Field)
	}
	for _, key := range p.keys {
		if l.find(key) == nil {
			fields = append(fields, Field{Name: key})
		}
	}
	return fields
}

func (l *layout) find(name string) *column {
	if at, ok := l.index[name]; ok {
		return &l.columns[at]
	}
	return nil
}

// use opens the part for as long as a function runs.
func (p *part) use(do func(*layout) error) error {
	data, closer, err := p.open()
	if err != nil {
		return err
	}
	defer closer.Close()
	l, err := readLayout(data)
	if err == nil {
		err = do(l)
	}
	if err != nil && p.name != "" {
		return fmt.Errorf("part %s: %w", p.name, err)
	}
	return err
}

func readLayout(data *io.SectionReader) (l *layout, err error) {
	defer recoverDamage(&err)
	file, err := parquet.OpenFile(data, data.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true),
		parquet.FileCompressionCodecs(boundedCodecs...))
	if err != nil {
		return nil, damaged(err)
	}
	l = &layout{file: file, index: map[string]int{}}
	nodes := file.Schema().Fields()
	if encoded, ok := file.Lookup(arrowKey); ok {
		if l.arrow, err = readArrowSchema(encoded); err != nil {
			return nil, damaged(err)
		}
	}
	leaves := 0
	for i, node := range nodes {
		c := newColumn(node, l.arrow.describe(node.Name()))
		for range countLeaves(node) {
			c.leaves, leaves = append(c.leaves, leaves), leaves+1
		}
		l.columns, l.index[c.Name] = append(l.columns, c), i
	}
	return l, nil
}

func countLeaves(node parquet.Node) (count int) {
	if node.Leaf() {
		return 1
	}
	for _, child := range node.Fields() {
		count += countLeaves(child)
	}
	return count
}

func damaged(cause any) error {
	return fmt.Errorf("the Parquet file is damaged or cut short (%.100v); copy or export it again", cause)
}

// recoverDamage turns a decoder's panic on a damaged file into an error.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}
