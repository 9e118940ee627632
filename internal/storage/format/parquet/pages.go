package parquet

import (
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

const (
	headerGuess    = 1 << 10
	maxHeaderBytes = 64 << 20
	minRead        = 64 << 10
	// A page up to this size is believed without asking its chunk.
	plausiblePage = 4 << 20
)

var errPageHeader = errors.New("a page header is malformed")

// pageReader reads the pages of a chunk, holding about one at a time.
type pageReader struct {
	in      io.ReaderAt
	chunk   *meta.Chunk
	codecs  *decompressor
	offset  int64 // of the first byte after unread
	dataEnd int64 // Old writers understate a chunk's size, so only the footer is a firm end.
	unread  []byte

	window, decompressed []byte
}

func (p *pageReader) open(in io.ReaderAt, chunk *meta.Chunk, dataEnd int64) {
	p.in, p.chunk, p.offset, p.dataEnd, p.unread = in, chunk, startOf(chunk), dataEnd, nil
}

// fill makes n bytes unread, or as many as the file has. It ends the life of the previous page.
func (p *pageReader) fill(n int) error {
	kept := len(p.unread)
	if kept >= n {
		return nil
	}
	ahead := min(max(int64(n-kept+headerGuess), minRead), startOf(p.chunk)+p.chunk.CompressedSize-p.offset)
	size := int(min(max(int64(n-kept), ahead), p.dataEnd-p.offset))
	p.window = slices.Grow(append(p.window[:0], p.unread...), size)[:kept+size]
	p.unread = p.window
	_, err := p.in.ReadAt(p.window[kept:], p.offset)
	p.offset += int64(size)
	return err
}

func (p *pageReader) header() (meta.PageHeader, error) {
	for want := 1; ; want = max(4*len(p.unread), headerGuess) {
		var header meta.PageHeader
		if err := p.fill(want); err != nil {
			return header, err
		}
		size, err := meta.Decode(p.unread, &header)
		if errors.Is(err, meta.ErrShort) && p.offset < p.dataEnd && len(p.unread) < maxHeaderBytes {
			continue
		}
		if err != nil {
			return header, errPageHeader
		}
		p.unread = p.unread[size:]
		switch {
		case header.Size < 0 || header.CompressedSize < 0 || int64(header.CompressedSize) > int64(len(p.unread))+p.dataEnd-p.offset,
			int64(header.Size) > max(p.chunk.Size, plausiblePage):
			err = errPageHeader
		case max(header.Size, header.CompressedSize) > encoding.MaxPageBytes:
			err = encoding.ErrPageSize
		}
		return header, err
	}
}

// bytesWith returns the size of the buffers once they have a page.
func (p *pageReader) bytesWith(header *meta.PageHeader) int64 {
	decompressed := cap(p.decompressed)
	if p.chunk.Codec != meta.Uncompressed {
		decompressed = max(decompressed, int(header.Size))
	}
	return int64(max(cap(p.window), int(header.CompressedSize)) + decompressed)
}

// skip passes over the page whose header was just read.
func (p *pageReader) skip(header *meta.PageHeader) {
	held := min(int(header.CompressedSize), len(p.unread))
	p.unread = p.unread[held:]
	p.offset += int64(int(header.CompressedSize) - held)
}

// body returns the page whose header was just read. Its first bare bytes are not compressed, and are returned apart.
func (p *pageReader) body(header *meta.PageHeader, bare int) (head, rest []byte, err error) {
	if err := p.fill(int(header.CompressedSize)); err != nil {
		return nil, nil, err
	}
	page := p.unread[:header.CompressedSize]
	p.skip(header)
	if header.CRC != nil && crc32.ChecksumIEEE(page) != uint32(*header.CRC) {
		return nil, nil, errors.New("a page fails its checksum")
	}
	if bare > len(page) || bare > int(header.Size) {
		return nil, nil, errPageHeader
	}
	head, rest = page[:bare], page[bare:]
	switch v2 := header.DataV2; {
	case p.chunk.Codec == meta.Uncompressed, v2 != nil && v2.Compressed != nil && !*v2.Compressed:
		return head, rest, nil
	case bare == int(header.Size):
		return head, nil, nil
	}
	p.decompressed = resize(p.decompressed, int(header.Size)-bare)
	return head, p.decompressed, p.codecs.decompress(p.chunk.Codec, p.decompressed, rest)
}
