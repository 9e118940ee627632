package csv

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/format/files"
)

// tailBytes is read beyond a chunk, in the hope that its last record ends there.
const tailBytes = 16 << 10

// file is a CSV file as one action sees it.
type file struct {
	listed files.File
	text   files.File // the same, or a copy in plain UTF-8
	layout
	chunks []chunk
	// positions has, for each column of the table, its place in a record, or -1.
	positions []int
}

// chunk is the records that start in a range of bytes.
type chunk struct {
	from, to int64

	once sync.Once
	end  int64 // of its last record
	err  error
}

func (f *file) split(chunkBytes int64) {
	f.chunks = make([]chunk, (f.text.Size-f.start+chunkBytes-1)/chunkBytes)
	for i := range f.chunks {
		from := f.start + int64(i)*chunkBytes
		f.chunks[i].from, f.chunks[i].to = from, min(from+chunkBytes, f.text.Size)
	}
}

// window holds some bytes of a file for one worker.
type window struct {
	file   *file
	offset int64
	buffer []byte
}

// load returns a tokenizer of the bytes from one offset to another, or to the end of the file.
func (w *window) load(f *file, from, to int64) (tokenizer, error) {
	to = min(to, f.text.Size)
	if w.file != f || from < w.offset || to > w.offset+int64(len(w.buffer)) {
		w.file, w.offset, w.buffer = nil, from, slices.Grow(w.buffer[:0], int(to-from))[:to-from]
		if err := f.read(func(in io.ReaderAt) error {
			_, err := in.ReadAt(w.buffer, from)
			return err
		}); err != nil {
			return tokenizer{}, err
		}
		w.file = f
	}
	return tokenizer{data: w.buffer[from-w.offset : to-w.offset], sep: f.sep, atEnd: to == f.text.Size}, nil
}

func (f *file) read(use func(io.ReaderAt) error) error {
	in, err := f.text.Open()
	if err == nil {
		err = errors.Join(use(in), in.Close())
	}
	return f.listed.Failed(err)
}

// endOf returns where the records of chunk i end. Only the chunks before it can tell whether a line break is inside
// quotes. So a worker first supposes that its chunk's first one is not, and scans again if they prove it wrong.
func (f *file) endOf(i int, w *window) (int64, error) {
	if i < 0 {
		return f.start, nil
	}
	c := &f.chunks[i]
	c.once.Do(func() {
		defer errs.Recover(&c.err)
		supposedStart, supposedEnd := f.suppose(c, w)
		start, err := f.endOf(i-1, w)
		switch {
		case err != nil:
			c.err = err
		case start == supposedStart:
			c.end = supposedEnd
		default:
			c.end, c.err = f.findEnd(w, start, c.to)
		}
	})
	return c.end, c.err
}

// suppose returns a start of -1 if it finds no records that the chunk could have.
func (f *file) suppose(c *chunk, w *window) (start, end int64) {
	base := max(c.from-1, 0)
	t, err := w.load(f, base, c.to+tailBytes)
	var first, next int
	if err == nil && c.from > 0 {
		first, err = t.nextLine(0)
	}
	if err == nil {
		_, next, err = t.skipTo(first, int(c.to-base))
	}
	if err != nil {
		return -1, 0
	}
	return base + int64(first), base + int64(next)
}

// findEnd goes from the start of a record to the first such start that is not before goal.
func (f *file) findEnd(w *window, start, goal int64) (int64, error) {
	if start >= goal {
		return start, nil
	}
	for tail := int64(tailBytes); ; tail *= 4 {
		t, err := w.load(f, start, goal+tail)
		if err != nil {
			return 0, err
		}
		cells, next, err := t.skipTo(0, int(goal-start))
		switch {
		case err == nil:
			return start + int64(next), nil
		case !errors.Is(err, errMore) || tail >= maxRecordBytes:
			return 0, f.malformed(start+int64(next), len(cells), err)
		}
	}
}

// malformed returns an error that names the line of an offset, and a column unless that is negative.
func (f *file) malformed(offset int64, column int, cause error) error {
	counter := lineCounter{line: 1}
	if err := f.read(func(in io.ReaderAt) error {
		_, err := io.Copy(&counter, io.NewSectionReader(in, 0, offset))
		return err
	}); err != nil {
		return err
	}
	place := ""
	if column >= 0 {
		place = fmt.Sprintf(", column %d", column+1)
		if column < len(f.names) {
			place += fmt.Sprintf(" (%s)", f.names[column])
		}
	}
	return errs.New("MALFORMED_RECORD_IN_PARSING", "%s, line %d%s: %w", f.listed.Path, counter.line, place, cause)
}

// lineCounter finds line numbers only when an error needs one, so that reading need not keep them.
type lineCounter struct {
	line     int
	previous byte
}

func (c *lineCounter) Write(data []byte) (int, error) {
	for _, b := range data {
		if b == '\r' || b == '\n' && c.previous != '\r' {
			c.line++
		}
		c.previous = b
	}
	return len(data), nil
}
