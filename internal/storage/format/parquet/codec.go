package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/format/parquet/snappy"
)

var errDecompressedSize = errors.New("a page does not have the size that its header gives")

// decompressor belongs to one worker, so that no codec state is shared. It starts no goroutine.
type decompressor struct {
	zstd *zstd.Decoder
	gzip gzip.Reader
}

// decompress fills out exactly.
func (d *decompressor) decompress(codec meta.Codec, out, in []byte) error {
	var got []byte
	var err error
	switch codec {
	case meta.Snappy:
		got, err = out, snappy.Decode(out, in)
	case meta.Zstd:
		if d.zstd == nil {
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return err
			}
		}
		got, err = d.zstd.DecodeAll(in, out[:0])
	case meta.Gzip:
		if err = d.gzip.Reset(bytes.NewReader(in)); err == nil {
			got, err = readExactly(&d.gzip, out)
		}
	case meta.Brotli:
		got, err = readExactly(brotli.NewReader(bytes.NewReader(in)), out)
	case meta.LZ4Hadoop:
		if decompressHadoopBlocks(out, in) {
			return nil
		}
		fallthrough // Some writers put a bare block under this codec's number.
	case meta.LZ4Raw:
		var size int
		size, err = lz4.UncompressBlock(in, out)
		got = out[:max(size, 0)]
	default:
		return fmt.Errorf("codec %d is not supported: use snappy, zstd, gzip, lz4 or brotli", codec)
	}
	if err != nil {
		return fmt.Errorf("a page does not decompress: %w", err)
	}
	if len(got) != len(out) {
		return errDecompressedSize
	}
	return nil
}

// readExactly also reads the end of the stream, where its checksum is.
func readExactly(stream io.Reader, out []byte) ([]byte, error) {
	if _, err := io.ReadFull(stream, out); err != nil {
		return nil, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	if extra > 0 {
		err = errDecompressedSize
	}
	return out, err
}

// decompressHadoopBlocks reads Hadoop's framing. A block is its size, and then chunks that each start with their
// compressed size, until it is full. An empty block may end the stream.
func decompressHadoopBlocks(out, in []byte) bool {
	for len(in) >= 4 {
		size := int(binary.BigEndian.Uint32(in))
		if size > len(out) {
			return false
		}
		block := out[:size]
		out, in = out[size:], in[4:]
		for len(block) > 0 {
			if len(in) < 4 || int(binary.BigEndian.Uint32(in)) > len(in)-4 {
				return false
			}
			end := 4 + int(binary.BigEndian.Uint32(in))
			filled, err := lz4.UncompressBlock(in[4:end], block)
			if err != nil {
				return false
			}
			block, in = block[filled:], in[end:]
		}
	}
	return len(in) == 0 && len(out) == 0
}

// compressor belongs to one worker.
type compressor struct {
	codec meta.Codec
	zstd  *zstd.Encoder
	gzip  *gzip.Writer
	lz4   *lz4.Compressor
}

const brotliQuality = 4

// compress returns the compressed form of in, for which it may use buffer.
func (c *compressor) compress(buffer, in []byte) (out []byte, err error) {
	switch c.codec {
	case meta.Snappy:
		return s2.EncodeSnappy(buffer[:cap(buffer)], in), nil
	case meta.Zstd:
		if c.zstd == nil {
			c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
				zstd.WithZeroFrames(true), zstd.WithWindowSize(format.ZstdWindow))
			if err != nil {
				return nil, err
			}
		}
		return c.zstd.EncodeAll(in, buffer[:0]), nil
	case meta.LZ4Raw:
		if c.lz4 == nil {
			c.lz4 = new(lz4.Compressor)
		}
		out = resize(buffer, lz4.CompressBlockBound(len(in)))
		size, err := c.lz4.CompressBlock(in, out)
		return out[:size], err
	case meta.Gzip:
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(nil)
		}
		return compressStream(c.gzip, buffer, in)
	case meta.Brotli:
		return compressStream(brotli.NewWriterLevel(nil, brotliQuality), buffer, in)
	}
	return append(buffer[:0], in...), nil
}

type resettableStream interface {
	io.WriteCloser
	Reset(io.Writer)
}

func compressStream(stream resettableStream, buffer, in []byte) ([]byte, error) {
	out := bytes.NewBuffer(buffer[:0])
	stream.Reset(out)
	_, err := stream.Write(in)
	err = errors.Join(err, stream.Close())
	return out.Bytes(), err
}

// resize returns n arbitrary elements, in buffer if they fit.
func resize[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }
