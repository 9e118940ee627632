package textfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// Open returns a file's text: the file itself, or a copy that lasts as long as the action.
func (r Reading) Open(env *runenv.Env, listed store.File) (*File, error) {
	text, err := plainText(env, listed, r.charset)
	return &File{listed, text}, listed.Failed(err)
}

// plainText takes a charset of nil for UTF-8. A byte order mark overrides it.
func plainText(env *runenv.Env, listed store.File, charset encoding.Encoding) (store.File, error) {
	in, err := listed.Open()
	if err != nil {
		return listed, err
	}
	defer func() { _ = in.Close() }()
	var stream io.Reader = io.NewSectionReader(in, 0, listed.Size)
	switch extension := strings.ToLower(filepath.Ext(listed.Path)); extension {
	case gzipExtension:
		if stream, err = gzip.NewReader(stream); err != nil {
			return listed, fmt.Errorf("it does not start as gzip does: %w", err)
		}
	case zstdExtension:
		decoder, err := zstd.NewReader(stream, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return listed, err
		}
		defer decoder.Close()
		stream = decoder
	case ".bz2", ".xz", ".zip", ".lz4", ".snappy", ".deflate":
		return listed, fmt.Errorf("text may be compressed as .gz or .zst, but not as %s: unpack it first", extension)
	default:
		var mark [2]byte
		_, _ = in.ReadAt(mark[:], 0) // A file too short for a mark has none.
		if charset == nil && mark != [2]byte{0xff, 0xfe} && mark != [2]byte{0xfe, 0xff} {
			return listed, nil
		}
	}
	if charset == nil {
		charset = encoding.Nop
	}
	return spool(env, transform.NewReader(stream, unicode.BOMOverride(charset.NewDecoder())))
}

// spool copies text to a temporary file. Unlike a store.Spool it is not kept open, as a dataset may have thousands.
func spool(env *runenv.Env, text io.Reader) (store.File, error) {
	out, err := store.CreateTemp(env)
	if err != nil {
		return store.File{}, err
	}
	env.OnClose(func() error { return os.Remove(out.Name()) })
	const betweenChecks = 4 << 20
	for size := int64(betweenChecks); size == betweenChecks && err == nil; {
		size, err = io.Copy(out, io.LimitReader(text, betweenChecks))
		err = errors.Join(err, env.Err())
	}
	if err = errors.Join(err, out.Close()); err != nil {
		return store.File{}, err
	}
	return store.Local(out.Name())
}
