// Package textfile holds what CSV and JSON share: compression, encodings, positions in errors, and the parse modes.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

// ByteOrderMark may start a file.
const ByteOrderMark = "\ufeff"

// ErrEncoding is the cause for bytes that are not text.
var ErrEncoding = errors.New(`the text is not UTF-8: name its encoding with the option Encoding, as in Encoding("windows-1252")`)

// File is a file's text, which can be read at any offset as UTF-8.
type File struct {
	Listed store.File
	env    *runenv.Env
	copy   *io.SectionReader // nil if the file itself is plain
}

// Size returns the bytes of the text.
func (f *File) Size() int64 {
	if f.copy != nil {
		return f.copy.Size()
	}
	return f.Listed.Size
}

func (f *File) read(use func(io.ReaderAt) error) error {
	if f.copy != nil {
		return f.Listed.Failed(use(f.copy))
	}
	in, err := f.Listed.Open()
	if err == nil {
		err = errors.Join(use(in), in.Close())
	}
	return f.Listed.Failed(err)
}

// CheckUTF8 fails if data, which is at an offset of the file, is not UTF-8.
func (f *File) CheckUTF8(data []byte, offset int64) error {
	if utf8.Valid(data) {
		return nil
	}
	for {
		c, size := utf8.DecodeRune(data)
		if c == utf8.RuneError && size == 1 {
			return f.MalformedLine(offset, "", ErrEncoding)
		}
		data, offset = data[size:], offset+int64(size)
	}
}

// MalformedLine returns an error that names the line of an offset, followed by place.
func (f *File) MalformedLine(offset int64, place string, cause error) error {
	return f.malformed(offset, func(int) string { return place }, cause)
}

// MalformedAt returns an error that names the line of an offset, and its column in characters.
func (f *File) MalformedAt(offset int64, cause error) error {
	return f.malformed(offset, func(column int) string { return fmt.Sprintf(", column %d", column) }, cause)
}

func (f *File) malformed(offset int64, place func(column int) string, cause error) error {
	var p position
	if err := f.read(func(in io.ReaderAt) error {
		before := store.UntilStopped(f.env, io.NewSectionReader(in, 0, offset))
		_, err := io.CopyBuffer(&p, before, make([]byte, min(offset+1, 2<<20)))
		return err
	}); err != nil {
		return err
	}
	return errs.New("MALFORMED_RECORD_IN_PARSING", "%s, line %d%s: %w", f.Listed.Path, p.line+1, place(p.column+1), cause)
}

// position counts lines only when a message needs one, so that reading need not keep them.
type position struct {
	line, column int
	previous     byte
}

func (p *position) Write(data []byte) (int, error) {
	for _, b := range data {
		switch {
		case b == '\n' && p.previous == '\r':
		case b == '\n' || b == '\r':
			p.line, p.column = p.line+1, 0
		case utf8.RuneStart(b):
			p.column++
		}
		p.previous = b
	}
	return len(data), nil
}
