package textfile

import (
	"fmt"
	"io"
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

// OpenAll finds the text of each file, which is the file itself or a copy that lasts as long as the action, and calls
// opened with it and a window for its head. The calls are concurrent.
func (r Reading) OpenAll(env *runenv.Env, listed []store.File, opened func(i int, f *File, head *Window) error) error {
	gate := NewGate(env)
	return env.Parallel(len(listed), func() (func(int) error, error) {
		copies := store.NewSpool(env) // A dataset may have more files than a process may keep open.
		return func(i int) error {
			f := &File{Listed: listed[i], env: env}
			if err := f.copyUnlessPlain(copies, r.charset); err != nil {
				return f.Listed.Failed(err)
			}
			var head Window
			head.Enter(gate, i)
			defer head.Leave()
			return opened(i, f, &head)
		}, nil
	})
}

// copyUnlessPlain takes a charset of nil for UTF-8. A byte order mark overrides it.
func (f *File) copyUnlessPlain(copies store.Spool, charset encoding.Encoding) error {
	listed := f.Listed
	in, err := listed.Open()
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	var stream io.Reader = io.NewSectionReader(in, 0, listed.Size)
	switch extension := strings.ToLower(filepath.Ext(listed.Path)); extension {
	case gzipExtension:
		if stream, err = gzip.NewReader(stream); err != nil {
			return fmt.Errorf("it does not start as gzip does: %w", err)
		}
	case zstdExtension:
		decoder, err := zstd.NewReader(stream, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer decoder.Close()
		stream = decoder
	case ".bz2", ".xz", ".zip", ".lz4", ".snappy", ".deflate":
		return fmt.Errorf("text may be compressed as .gz or .zst, but not as %s: unpack it first", extension)
	default:
		var mark [2]byte
		_, _ = in.ReadAt(mark[:], 0) // A file too short for a mark has none.
		if charset == nil && mark != [2]byte{0xff, 0xfe} && mark != [2]byte{0xfe, 0xff} {
			return nil
		}
	}
	if charset == nil {
		charset = encoding.Nop
	}
	start := copies.Size()
	err = copies.Fill(f.env, transform.NewReader(stream, unicode.BOMOverride(charset.NewDecoder())))
	f.copy = io.NewSectionReader(copies, start, copies.Size()-start)
	return err
}
