// Package archive reads and writes the container of a model file: a zip of
// model.json and of float64 arrays in NumPy's format. Nothing in it is compressed,
// so no entry can claim more memory than the file itself takes.
package archive

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/dense"
)

const manifestName = "model.json"

// Arrays holds matrices by name. NumPy sees each one transposed, and one of a single row as a vector.
type Arrays map[string]dense.Matrix

// header is all of a .npy file before its numbers.
func header(rows, cols int) []byte {
	shape := fmt.Sprintf("(%d, %d)", cols, rows)
	if rows == 1 {
		shape = fmt.Sprintf("(%d,)", cols)
	}
	const size = 128
	text := fmt.Sprintf("{'descr': '<f8', 'fortran_order': True, 'shape': %s, }", shape)
	return fmt.Appendf([]byte{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, size - 10, 0}, "%-*s\n", size-11, text)
}

// Write writes a manifest as JSON, and the arrays.
func Write(w io.Writer, manifest any, arrays Arrays) error {
	text, err := json.MarshalIndent(manifest, "", " ")
	if err != nil {
		return err
	}
	container := zip.NewWriter(w)
	create := func(name string, start []byte) (entry io.Writer) {
		if err == nil {
			entry, err = container.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		}
		if err == nil {
			_, err = entry.Write(start)
		}
		return entry
	}
	create(manifestName, text)
	var buffer []byte
	for _, name := range slices.Sorted(maps.Keys(arrays)) {
		m := arrays[name]
		entry := create(name+".npy", header(m.Rows, m.Cols))
		for i := range m.Rows {
			for chunk := range slices.Chunk(m.Row(i), 1<<15) {
				if err == nil {
					buffer, err = binary.Append(buffer[:0], binary.LittleEndian, chunk)
				}
				if err == nil {
					_, err = entry.Write(buffer)
				}
			}
		}
	}
	if err != nil {
		return err
	}
	return container.Close()
}

// Read returns the manifest's JSON and the arrays, whose checksums and sizes it has checked.
func Read(r io.Reader) (manifest []byte, arrays Arrays, err error) {
	start := make([]byte, 4)
	if _, err := io.ReadFull(r, start); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, nil, err
	} else if string(start) != "PK\x03\x04" {
		return nil, nil, errors.New("this is not a model file; kernfit fit -o writes one")
	}
	file, err := io.ReadAll(io.MultiReader(bytes.NewReader(start), r))
	if err != nil {
		return nil, nil, err
	}
	container, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, nil, fmt.Errorf("%w or cut short", fault.ErrDamaged)
	}
	arrays, left := Arrays{}, uint64(len(file))
	for _, entry := range container.File {
		offset, err := entry.DataOffset()
		size := entry.UncompressedSize64
		fits := size <= left && offset >= 0 && uint64(offset)+size <= uint64(len(file))
		if err != nil || entry.Method != zip.Store || !fits {
			return nil, nil, fmt.Errorf("%w: the entry %q is compressed, or does not have the size that it claims",
				fault.ErrDamaged, entry.Name)
		}
		content := file[offset:][:size]
		if left -= size; crc32.ChecksumIEEE(content) != entry.CRC32 {
			return nil, nil, fmt.Errorf("%w: the checksum of %q is wrong", fault.ErrDamaged, entry.Name)
		}
		name, isArray := strings.CutSuffix(entry.Name, ".npy")
		if entry.Name == manifestName {
			manifest = content
		} else if m, ok := decode(content); ok && isArray {
			arrays[name] = m
		}
	}
	if manifest == nil {
		return nil, nil, fmt.Errorf("%w, or is another kind of zip: it has no %s", fault.ErrDamaged, manifestName)
	}
	return manifest, arrays, nil
}

// decode reads an array as Write writes it.
func decode(content []byte) (m dense.Matrix, ok bool) {
	size := len(header(0, 0))
	if len(content) < size {
		return m, false
	}
	_, shape, _ := strings.Cut(string(content[:size]), "(")
	rows, cols, count := 1, 0, (len(content)-size)/8
	_, _ = fmt.Sscanf(shape, "%d, %d", &cols, &rows) // a vector has only the first; the header is compared below
	fits := rows >= 0 && cols >= 0 && max(rows, cols) <= math.MaxInt32 && int64(rows)*int64(cols) == int64(count)
	if !fits || !bytes.Equal(content[:size], header(rows, cols)) {
		return m, false
	}
	m = dense.New(rows, cols)
	_, err := binary.Decode(content[size:], binary.LittleEndian, m.Data)
	return m, err == nil
}
