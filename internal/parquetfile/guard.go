package parquetfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// The limits on a page. Writers make pages of about 1 MiB.
const (
	maxPageBytes  = 256 << 20
	maxPageValues = 32 << 20
)

// checkPages reads the headers of a column chunk's pages, since parquet-go allocates whatever they claim.
func checkPages(file *parquet.File, chunk *format.ColumnMetaData) error {
	start := chunk.DataPageOffset
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	if start < 0 || chunk.TotalCompressedSize < 0 || chunk.TotalCompressedSize > file.Size()-start {
		return damaged("a column runs past the end")
	}
	buffer := bufio.NewReaderSize(nil, 512)
	for end := start + chunk.TotalCompressedSize; start < end; {
		section := io.NewSectionReader(file, start, end-start)
		buffer.Reset(section)
		var header format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffer)).Decode(&header); err != nil {
			return damaged(err)
		}
		read, _ := section.Seek(0, io.SeekCurrent)
		start += read - int64(buffer.Buffered())
		packed := int64(header.CompressedPageSize)
		if packed < 0 || packed > end-start {
			return errPageSize
		}
		if err := checkPage(&header, chunk, io.NewSectionReader(file, start, packed)); err != nil {
			return err
		}
		start += packed
	}
	return nil
}

var errPageSize = damaged("a page misstates its size")

func checkPage(header *format.PageHeader, chunk *format.ColumnMetaData, body *io.SectionReader) error {
	const trusted = 16 << 20 // a claim that costs little if it is false
	size, v2 := int64(header.UncompressedPageSize), &header.DataPageHeaderV2.V
	values := int64(max(header.DataPageHeader.V.NumValues, v2.NumValues))
	entries := int64(header.DictionaryPageHeader.V.NumValues)
	switch {
	case values > chunk.NumValues, entries > 8*size+1, size > max(chunk.TotalUncompressedSize, trusted):
		return errPageSize
	case max(size, body.Size()) > maxPageBytes || max(values, entries) > maxPageValues:
		return fmt.Errorf("a page of the Parquet file claims more than the limit of %d MiB or %d values; "+
			"write it again with smaller pages", maxPageBytes>>20, maxPageValues)
	case size <= trusted || header.DataPageHeaderV2.Valid && v2.IsCompressed.Valid && !v2.IsCompressed.V:
		return nil
	}
	levels := int64(v2.DefinitionLevelsByteLength) + int64(v2.RepetitionLevelsByteLength)
	if levels+mostUnpacked(chunk.Codec, io.NewSectionReader(body, levels, body.Size()-levels), size) < size {
		return errPageSize
	}
	return nil
}

// mostUnpacked bounds the size to which data unpacks, in little memory. It counts no further than enough.
func mostUnpacked(codec format.CompressionCodec, packed *io.SectionReader, enough int64) int64 {
	const snappyRatio, lz4Ratio = 32, 256
	switch codec {
	case format.Uncompressed:
		return enough
	case format.Snappy:
		return snappyRatio * packed.Size()
	case format.Gzip, format.Brotli, format.Zstd:
		r, err := unpacking(codec, packed)
		if err != nil {
			return 0
		}
		defer r.Close()
		n, _ := io.CopyN(io.Discard, r, enough)
		return n
	}
	return lz4Ratio * packed.Size()
}

func unpacking(codec format.CompressionCodec, packed io.Reader) (io.ReadCloser, error) {
	switch codec {
	case format.Gzip:
		return gzip.NewReader(packed)
	case format.Brotli:
		return io.NopCloser(brotli.NewReader(packed)), nil
	}
	r, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxPageBytes))
	if err != nil {
		return nil, err
	}
	return r.IOReadCloser(), nil
}

// bounded is a codec that unpacks no more than the page's header claims, which is the length of dst.
type bounded struct{ compress.Codec }

var boundedCodecs = []compress.Codec{
	bounded{&parquet.Snappy}, bounded{&parquet.Gzip}, bounded{&parquet.Brotli}, bounded{&parquet.Zstd},
	bounded{&parquet.Lz4Raw},
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0))
})

var errLongPage = errors.New("a page misstates its size")

func (c bounded) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 {
		return dst[:0], nil // a version 2 page with no values
	}
	switch codec := c.CompressionCodec(); codec {
	case format.Snappy:
		if size, err := snappy.DecodedLen(src); err != nil || size > len(dst) {
			return nil, errLongPage
		}
	case format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(src, dst[:0])
	case format.Gzip, format.Brotli:
		return unpackInto(dst, codec, src)
	}
	return c.Codec.Decode(dst, src)
}

func unpackInto(dst []byte, codec format.CompressionCodec, src []byte) ([]byte, error) {
	r, err := unpacking(codec, bytes.NewReader(src))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	n, err := io.ReadFull(r, dst)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return nil, err
	}
	more, err := io.CopyN(io.Discard, r, 1)
	if more > 0 {
		return nil, errLongPage
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return dst[:n], nil
}
