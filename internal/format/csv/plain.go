package csv

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/format/files"
)

const gzipExtension, zstdExtension = ".gz", ".zst"

// plainText returns a file that can be read at any offset as UTF-8: the one given, or a copy that lasts as long as
// the action. charset is nil for UTF-8; a byte order mark overrides it.
func plainText(env *action.Env, listed files.File, charset encoding.Encoding) (files.File, error) {
	in, err := listed.Open()
	if err != nil {
		return listed, err
	}
	defer func() { _ = in.Close() }()
	var stream io.Reader = io.NewSectionReader(in, 0, listed.Size)
	switch strings.ToLower(filepath.Ext(listed.Path)) {
	case gzipExtension:
		if stream, err = gzip.NewReader(stream); err != nil {
			return listed, err
		}
	case zstdExtension:
		decoder, err := zstd.NewReader(stream, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return listed, err
		}
		defer decoder.Close()
		stream = decoder
	default:
		var mark [2]byte
		_, _ = in.ReadAt(mark[:], 0) // A file too short for a mark has none.
		if charset == nil && !bytes.Equal(mark[:], []byte{0xff, 0xfe}) && !bytes.Equal(mark[:], []byte{0xfe, 0xff}) {
			return listed, nil
		}
	}
	if charset == nil {
		charset = encoding.Nop
	}
	return spool(env, transform.NewReader(stream, unicode.BOMOverride(charset.NewDecoder())))
}

func spool(env *action.Env, text io.Reader) (files.File, error) {
	out, err := os.CreateTemp(env.LocalDir, "gleed-csv-")
	if err != nil {
		return files.File{}, err
	}
	env.OnClose(func() error { return os.Remove(out.Name()) })
	const betweenChecks = 4 << 20
	for size := int64(betweenChecks); size == betweenChecks && err == nil; {
		size, err = io.Copy(out, io.LimitReader(text, betweenChecks))
		err = errors.Join(err, env.Err())
	}
	if err = errors.Join(err, out.Close()); err != nil {
		return files.File{}, err
	}
	return files.Local(out.Name())
}
