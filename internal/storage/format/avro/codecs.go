package avro

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/format"
)

const nullCodec = "null"

// CodecAliases has Spark's names for the codecs that other formats name otherwise.
var CodecAliases = map[string]string{"none": "uncompressed", "zstd": "zstandard"}

// compressors are by Spark's names. The library takes a nil codec for none.
var compressors = map[string]func() ocf.Codec{
	"uncompressed": func() ocf.Codec { return nil },
	"snappy":       ocf.SnappyCodec,
	"deflate":      func() ocf.Codec { return ocf.DeflateCodec(flate.DefaultCompression) },
	"zstandard": func() ocf.Codec {
		return ocf.MustZstdCodec([]zstd.EOption{zstd.WithWindowSize(format.ZstdWindow), zstd.WithZeroFrames(true)}, nil)
	},
}

// decompressors are by the names in a header. Each fails rather than return more than the limit.
var decompressors = map[string]func(*inflater, []byte) ([]byte, error){
	nullCodec: nil, "snappy": (*inflater).snappy, "deflate": (*inflater).deflate, "zstandard": (*inflater).zstandard,
	"bzip2": (*inflater).bzip2,
}

func unknownCodec(name, known string) error {
	return errs.New("CODEC_NOT_AVAILABLE", "the Avro codec %.40q is not supported: Gleed %s", name, known)
}

// inflater decompresses blocks for one worker.
type inflater struct {
	limit int64
	zstd  ocf.Codec // made when it is first needed
}

// inflate calls hold with a guess at the size of the result, and then with its size.
func (f *inflater) inflate(codec string, block []byte, hold func(size int64) error) ([]byte, error) {
	const usualRatio = 4
	if err := hold(min(usualRatio*int64(len(block)), f.limit/2)); err != nil {
		return nil, err
	}
	data, err := decompressors[codec](f, block)
	if err != nil {
		return nil, fmt.Errorf("it is damaged, or has more than the %d MiB that the memory limit allows a block: %s: %w",
			f.limit>>20, codec, err)
	}
	return data, hold(int64(len(data)))
}

func bounded(codec ocf.Codec, block []byte, limit int64) ([]byte, error) {
	return codec.(ocf.BoundedDecompressor).DecompressBounded(block, limit)
}

func (f *inflater) snappy(block []byte) ([]byte, error) {
	const maxRatio = 22 // Three bytes copy 64.
	return bounded(ocf.SnappyCodec(), block, min(f.limit, 1+maxRatio*int64(len(block))))
}

func (f *inflater) deflate(block []byte) ([]byte, error) {
	return bounded(ocf.DeflateCodec(flate.DefaultCompression), block, f.limit)
}

func (f *inflater) zstandard(block []byte) ([]byte, error) {
	const maxRatio = 32 << 10 // Four bytes repeat one 128 KiB times.
	var frame zstd.Header
	if frame.Decode(block) == nil && frame.FrameContentSize > maxRatio*uint64(len(block)) {
		return nil, fmt.Errorf("%d bytes cannot hold the %d that they claim", len(block), frame.FrameContentSize)
	}
	if f.zstd == nil {
		f.zstd = ocf.MustZstdCodec(nil, nil)
	}
	return bounded(f.zstd, block, f.limit)
}

func (f *inflater) bzip2(block []byte) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(block)), f.limit+1))
	if int64(len(data)) > f.limit {
		return nil, errors.New("the block is too large")
	}
	return data, err
}
