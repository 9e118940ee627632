package ipc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/gleed/gleed/internal/storage/store"
)

const (
	codecLZ4, codecZstd = 0, 1
	// storedPlain stands in the place of the size of a buffer that compression would not have made smaller.
	storedPlain = -1
	// A buffer is believed to be this many times its compressed size, and grows beyond that as the bytes come.
	plausibleRatio = 64
	maxZstdWindow  = 1 << 27
	maxBufferBytes = math.MaxInt32
)

var errBufferSize = errors.New("a buffer is larger than the limit of 2 GiB")

// part returns bytes from to to of s, as far as it has them.
func part(s store.Span, from, to int64) store.Span {
	from = min(max(from, 0), s.Size)
	return store.Span{Offset: s.Offset + from, Size: min(max(to, from), s.Size) - from}
}

// decompressor serves one worker. It starts no goroutine, and so needs no closing.
type decompressor struct {
	lz4  *lz4.Reader
	zstd *zstd.Decoder
}

// decompress expands a buffer that starts with its size. hold is told of memory before it is taken.
func (d *decompressor) decompress(codec byte, encoded []byte, hold func(int64) error) ([]byte, error) {
	size, frame := longAt(encoded, 0), encoded[sizePrefixBytes:]
	switch {
	case size == storedPlain:
		return frame, nil
	case size == 0:
		return nil, nil
	case size < 0 || size > maxBufferBytes:
		return nil, errBufferSize
	}
	stream, err := d.open(codec, bytes.NewReader(frame))
	var out []byte
	for int64(len(out)) < size && err == nil {
		more := min(size-int64(len(out)), int64(max(len(frame)*plausibleRatio, 3*len(out))))
		if more == 0 {
			return nil, errMalformed
		}
		if err := hold(more); err != nil {
			return nil, err
		}
		out = slices.Grow(out, int(more))[:len(out)+int(more)]
		_, err = io.ReadFull(stream, out[len(out)-int(more):])
	}
	if err == nil {
		// The end of the frame has its checksum.
		if _, err = io.ReadFull(stream, make([]byte, 1)); errors.Is(err, io.EOF) {
			return out, nil
		} else if err == nil {
			err = errors.New("it has more")
		}
	}
	return nil, fmt.Errorf("%w: a compressed buffer does not give its %d bytes: %w", errMalformed, size, err)
}

func (d *decompressor) open(codec byte, frame io.Reader) (_ io.Reader, err error) {
	switch codec {
	case codecLZ4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(frame)
		return d.lz4, nil
	case codecZstd:
		if d.zstd == nil {
			if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow)); err != nil {
				return nil, err
			}
		}
		return d.zstd, d.zstd.Reset(frame)
	}
	return nil, fmt.Errorf("codec %d is unknown", codec)
}
