package textfile

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/format"
)

const gzipExtension, zstdExtension = ".gz", ".zst"

var codecExtensions = map[string]string{"none": "", "uncompressed": "", "gzip": gzipExtension, "zstd": zstdExtension}

// CodecOf returns the extension of a write's codec. A reader goes by that, so a single file's name must have it.
func CodecOf(path string, options format.Options) (string, error) {
	name := format.Or(options.Compression, "none")
	extension, known := codecExtensions[strings.ToLower(name)]
	if !known {
		return "", errs.New("CODEC_NOT_AVAILABLE", "text files have no codec %q: use gzip, zstd or none", name)
	}
	if !options.SingleFile {
		return extension, nil
	}
	named := strings.ToLower(filepath.Ext(path))
	if named != gzipExtension && named != zstdExtension {
		named = ""
	}
	if options.Compression != nil && named != extension {
		return "", errs.New("INVALID_OPTIONS", "the name %s does not fit Compression(%q): it must end in .gz for gzip, in .zst for zstd, and otherwise in neither", path, name)
	}
	return named, nil
}

// Compressor makes gzip members or zstd frames. A file may have any number of those, so workers need not share one.
type Compressor struct {
	// Codec is what CodecOf returned.
	Codec string

	stream interface {
		io.WriteCloser
		Reset(io.Writer)
	}
	packed bytes.Buffer
}

// Compress returns text as it is to be stored, valid until the next call.
func (c *Compressor) Compress(text []byte) (_ []byte, err error) {
	switch {
	case c.Codec == "":
		return text, nil
	case c.stream != nil:
	case c.Codec == gzipExtension:
		c.stream = gzip.NewWriter(nil)
	default:
		c.stream, err = zstd.NewWriter(nil,
			zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true), zstd.WithWindowSize(format.ZstdWindow))
		if err != nil {
			return nil, err
		}
	}
	c.packed.Reset()
	c.stream.Reset(&c.packed)
	_, err = c.stream.Write(text)
	err = errors.Join(err, c.stream.Close())
	return c.packed.Bytes(), err
}
