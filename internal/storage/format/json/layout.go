package json

import (
	"bytes"
	"errors"

	"github.com/gleed/gleed/internal/storage/format/textfile"
)

const headBytes = 64 << 10

// layout is what the head of a file says about the rest.
type layout struct {
	// multiline says that records are told apart by their brackets, and not by lines.
	multiline bool
	// recordDepth is 1 if they are then the elements of an array, and otherwise 0.
	recordDepth int
	rowBytes    int64
}

// readLayout takes the option MultiLine.
func (f *file) readLayout(w *textfile.Window, multiline *bool) error {
	head, err := w.Load(f.File, 0, headBytes)
	if err != nil {
		return err
	}
	if zero := bytes.IndexByte(head, 0); zero == 0 || zero == 1 {
		return f.MalformedLine(0, "", textfile.ErrEncoding)
	}
	text := bytes.TrimLeft(head, textfile.ByteOrderMark+" \t\r\n")
	firstLine := text
	if i := bytes.IndexAny(text, "\r\n"); i >= 0 {
		firstLine = text[:i]
	}
	isArray := bytes.HasPrefix(text, []byte("["))
	asLines, asWhole := f.try(head, false), f.try(head, true)
	switch {
	case multiline != nil:
		f.multiline = *multiline
	case len(firstLine) == len(text):
		f.multiline = int64(len(head)) < f.Size() && (isArray || asLines.rows > 1) // One long line is many chunks.
	case asLines.failed:
		f.multiline = asWhole.rows > asLines.rows || !asWhole.failed && (isArray || asLines.rows == 0) || len(bytes.Trim(firstLine, "[{ \t")) == 0
	}
	if f.multiline && isArray {
		f.recordDepth = 1
	}
	best := max(asLines.rows, asWhole.rows, 1)
	f.rowBytes = int64(max(asLines.end, asWhole.end, best) / best)
	return nil
}

// trial is how far the head could be read.
type trial struct {
	rows, end int
	failed    bool
}

func (f *file) try(head []byte, multiline bool) (t trial) {
	var r records
	if r.reset(f, head, 0, endOfFile); int64(len(head)) < f.Size() {
		r.ending = endOfRoom
	}
	for r.multiline = multiline; r.next(); t.rows++ {
		if r.at = r.skip(r.at); r.err != nil {
			t.failed = r.ending == endOfFile || !errors.Is(r.err, errEnd)
			break
		}
	}
	t.end = r.start
	if r.err == nil {
		t.end = len(head)
	}
	return t
}
