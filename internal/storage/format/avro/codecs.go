package avro

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/avro/ocf"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/settings"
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
	switch {
	case err == nil:
		return data, hold(int64(len(data)))
	case isTooLarge(err):
		return nil, errs.New(memory.ErrorClass, "it has more than %s once decompressed: the most is half of %s, up to %s",
			memory.Format(f.limit), settings.MemoryLimit, memory.Format(maxBlockBytes))
	}
	return nil, fmt.Errorf("its %s data is damaged: %w", codec, err)
}

// isTooLarge goes by the text too, as the library's own errors have no types.
func isTooLarge(err error) bool {
	return errors.Is(err, zstd.ErrDecoderSizeExceeded) || strings.Contains(err.Error(), errTooLarge.Error())
}

var errTooLarge = errors.New("exceeds limit")

func impossibleSize(block []byte, claimed uint64) error {
	return fmt.Errorf("%d bytes cannot hold the %d that they claim", len(block), claimed)
}

func bounded(codec ocf.Codec, block []byte, limit int64) ([]byte, error) {
	return codec.(ocf.BoundedDecompressor).DecompressBounded(block, limit)
}

func (f *inflater) snappy(block []byte) ([]byte, error) {
	const maxRatio = 22 // Three bytes copy 64.
	if claimed, _ := binary.Uvarint(block); claimed > maxRatio*uint64(len(block)) {
		return nil, impossibleSize(block, claimed)
	}
	return bounded(ocf.SnappyCodec(), block, f.limit)
}

func (f *inflater) deflate(block []byte) ([]byte, error) {
	return bounded(ocf.DeflateCodec(flate.DefaultCompression), block, f.limit)
}

func (f *inflater) zstandard(block []byte) ([]byte, error) {
	const maxRatio = 32 << 10 // Four bytes repeat one 128 KiB times.
	var frame zstd.Header
	if frame.Decode(block) == nil && frame.FrameContentSize > maxRatio*uint64(len(block)) {
		return nil, impossibleSize(block, frame.FrameContentSize)
	}
	if f.zstd == nil {
		f.zstd = ocf.MustZstdCodec(nil, nil)
	}
	return bounded(f.zstd, block, f.limit)
}

func (f *inflater) bzip2(block []byte) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(bzip2.NewReader(bytes.NewReader(block)), f.limit+1))
	if int64(len(data)) > f.limit {
		return nil, errTooLarge
	}
	return data, err
}
