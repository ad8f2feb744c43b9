// Package geotiff writes a map as a GeoTIFF: 64-bit floats, uncompressed, with the bands of each pixel together.
package geotiff

import (
	"bytes"
	"encoding/binary"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Map is a picture of square pixels, with north at the top.
type Map struct {
	Width, Height int
	// West and South are its outer edges, and Size is the side of a pixel.
	West, South, Size float64
	// Bands names each.
	Bands []string
	// EPSG is the code of the coordinate system, or 0 for none.
	EPSG uint16
}

// ParseEPSG reads a coordinate system's code, such as "EPSG:28992".
func ParseEPSG(text string) (uint16, error) {
	const least, greatest = 1024, 32766 // what the format can hold
	code, err := strconv.ParseUint(strings.TrimPrefix(strings.ToUpper(text), "EPSG:"), 10, 16)
	if err != nil || code < least || code > greatest {
		return 0, fmt.Errorf("write an EPSG code from %d to %d, such as EPSG:28992", least, greatest)
	}
	return uint16(code), nil
}

// Writer takes a map's pixels a row after another, from the northwest.
type Writer struct {
	out         io.Writer
	bands, left int
}

// NewWriter writes all that comes before the pixels.
func NewWriter(out io.Writer, m Map) (*Writer, error) {
	if len(m.Bands) > math.MaxUint16 {
		return nil, fmt.Errorf("a GeoTIFF holds at most %d bands, and this needs %d", math.MaxUint16, len(m.Bands))
	}
	start := len(m.header(0))
	if size := int64(start) + m.rowBytes()*int64(m.Height); size > math.MaxUint32 {
		return nil, fmt.Errorf("a GeoTIFF holds at most 4 GB, and this needs %.1f; use larger cells", float64(size)/1e9)
	}
	_, err := out.Write(m.header(uint32(start)))
	return &Writer{out, len(m.Bands), m.Width * m.Height}, err
}

// Write takes the next pixels, as a list for each band. NaN is a pixel with no data.
func (w *Writer) Write(bands [][]float64) error {
	pixel := make([]byte, 0, 8*w.bands)
	for i := range bands[0] {
		pixel = pixel[:0]
		for _, band := range bands {
			pixel = binary.LittleEndian.AppendUint64(pixel, math.Float64bits(band[i]))
		}
		if _, err := w.out.Write(pixel); err != nil {
			return err
		}
	}
	w.left -= len(bands[0])
	return nil
}

// Close checks that the map is whole.
func (w *Writer) Close() error {
	if w.left != 0 {
		return fmt.Errorf("geotiff: the map is off by %d pixels", w.left)
	}
	return nil
}

func (m Map) rowBytes() int64 { return 8 * int64(m.Width) * int64(len(m.Bands)) }

// field is an entry of the image's directory.
type field struct {
	tag, kind uint16
	count     int
	data      []byte
}

func newField[T byte | uint16 | uint32 | float64](tag, kind uint16, values []T) field {
	data, _ := binary.Append(nil, binary.LittleEndian, values) // Every such type has a fixed size.
	return field{tag, kind, len(values), data}
}

func text(tag uint16, s string) field             { return newField(tag, 2, append([]byte(s), 0)) }
func shorts(tag uint16, values ...uint16) field   { return newField(tag, 3, values) }
func longs(tag uint16, values ...uint32) field    { return newField(tag, 4, values) }
func doubles(tag uint16, values ...float64) field { return newField(tag, 12, values) }

// fields describes pixels that begin at an offset, with a strip for each row. They are in order of tag.
func (m Map) fields(start uint32) []field {
	bands, offsets := len(m.Bands), make([]uint32, m.Height)
	for row := range offsets {
		offsets[row] = start + uint32(int64(row)*m.rowBytes())
	}
	fields := []field{
		longs(256, uint32(m.Width)),
		longs(257, uint32(m.Height)),
		shorts(258, slices.Repeat([]uint16{64}, bands)...), // BitsPerSample
		shorts(259, 1),                                     // Compression: none
		shorts(262, 1),                                     // PhotometricInterpretation: black is least
		longs(273, offsets...),                             // StripOffsets
		shorts(277, uint16(bands)),                         // SamplesPerPixel
		longs(278, 1),                                      // RowsPerStrip
		longs(279, slices.Repeat([]uint32{uint32(m.rowBytes())}, m.Height)...), // StripByteCounts
		shorts(284, 1),                                    // PlanarConfiguration: by pixel
		shorts(338, make([]uint16, bands-1)...),           // ExtraSamples: of no set meaning
		shorts(339, slices.Repeat([]uint16{3}, bands)...), // SampleFormat: floating point
		doubles(33550, m.Size, m.Size, 0),                 // ModelPixelScale
		doubles(33922, 0, 0, 0, m.West, m.north(), 0),     // ModelTiepoint
		shorts(34735, m.geoKeys()...),                     // GeoKeyDirectory
		text(42112, m.bandNames()),                        // GDAL_METADATA
		text(42113, "nan"),                                // GDAL_NODATA
	}
	return slices.DeleteFunc(fields, func(f field) bool { return f.count == 0 })
}

func (m Map) north() float64 { return m.South + float64(m.Height)*m.Size }

// geoKeys states the coordinate system. The format has one key for systems in degrees and another for projected ones,
// and a code does not tell which it is. The map's own coordinates do.
func (m Map) geoKeys() []uint16 {
	const modelType, rasterType, geographicCode, projectedCode = 1024, 1025, 2048, 3072
	const projected, geographic, pixelIsArea = 1, 2, 1
	if m.EPSG == 0 {
		return nil
	}
	var model, key uint16 = projected, projectedCode
	east := m.West + float64(m.Width)*m.Size
	if max(-m.West, east) <= 360+m.Size && max(-m.South, m.north()) <= 90+m.Size && m.Size <= 90 {
		model, key = geographic, geographicCode
	}
	// The version and the number of keys, then each key with its place, its count and its value.
	return []uint16{1, 1, 0, 3, modelType, 0, 1, model, rasterType, 0, 1, pixelIsArea, key, 0, 1, m.EPSG}
}

// bandNames escapes each name twice, since GDAL unescapes it once more after parsing.
func (m Map) bandNames() string {
	escape := func(s string) string {
		var escaped strings.Builder
		xml.Escape(&escaped, []byte(s))
		return escaped.String()
	}
	const item = `<Item name="DESCRIPTION" sample="%d" role="description">%s</Item>`
	var items strings.Builder
	for k, name := range m.Bands {
		fmt.Fprintf(&items, item, k, escape(escape(name)))
	}
	return "<GDALMetadata>" + items.String() + "</GDALMetadata>"
}

// header returns the file's signature, its one directory, and the values too long to stand in that.
func (m Map) header(start uint32) []byte {
	const signature, entry = "II*\x00\x08\x00\x00\x00", 12
	order, fields := binary.LittleEndian, m.fields(start)
	directory, values := order.AppendUint16([]byte(signature), uint16(len(fields))), []byte(nil)
	end := len(directory) + entry*len(fields) + 4
	for _, f := range fields {
		directory = order.AppendUint16(order.AppendUint16(directory, f.tag), f.kind)
		directory = order.AppendUint32(directory, uint32(f.count))
		if len(f.data) <= 4 {
			directory = append(directory, padded(f.data, 4)...)
			continue
		}
		directory, values = order.AppendUint32(directory, uint32(end+len(values))), append(values, padded(f.data, 2)...)
	}
	return padded(append(order.AppendUint32(directory, 0), values...), 8)
}

// padded fills up to a multiple of some bytes with zeros.
func padded(data []byte, unit int) []byte {
	return append(data, bytes.Repeat([]byte{0}, (unit-len(data)%unit)%unit)...)
}
