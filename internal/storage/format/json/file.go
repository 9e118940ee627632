package json

import (
	"bytes"
	"sync"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// file is a JSON file as one action sees it.
type file struct {
	*textfile.File
	layout
	chunks []chunk
}

// chunk is the records from the first boundary in a range of bytes to the first after it. A boundary is the start of
// the file, and the end of a line or, if records span lines, of a record.
type chunk struct {
	from, to int64

	once sync.Once
	end  nesting // at to
	err  error
}

func (f *file) split(chunkBytes int64) {
	f.chunks = make([]chunk, (f.Size()+chunkBytes-1)/chunkBytes)
	for i := range f.chunks {
		f.chunks[i].from, f.chunks[i].to = int64(i)*chunkBytes, min(int64(i+1)*chunkBytes, f.Size())
	}
}

// nestingAfter summarizes chunk i before it waits for those before it, so that workers do that at the same time.
func (f *file) nestingAfter(i int, w *textfile.Window) (nesting, error) {
	if i < 0 || !f.multiline || len(f.chunks) == 1 {
		return nesting{}, nil
	}
	c := &f.chunks[i]
	c.once.Do(func() {
		defer errs.Recover(&c.err)
		summarized := func(escaped bool) summary {
			data, err := w.Load(f.File, c.from, c.to+textfile.TailBytes)
			if err != nil {
				c.err = err
				return summary{}
			}
			return summarize(data[:c.to-c.from], escaped)
		}
		s := summarized(false)
		start, err := f.nestingAfter(i-1, w)
		if err != nil {
			c.err = err
		} else if start.escaped {
			s = summarized(true)
		}
		c.end = s.after(start)
	})
	return c.end, c.err
}

// boundary returns the position of the first in data, which starts at the given nesting, or -1.
func (f *file) boundary(data []byte, n nesting) int {
	if !f.multiline {
		if i := bytes.IndexAny(data, "\r\n"); i >= 0 {
			return i + 1
		}
		return -1
	}
	for i, c := range data {
		if n.step(c) && n.depth == f.recordDepth {
			return i + 1
		}
	}
	return -1
}

// open gives r the records of a chunk.
func (r *records) open(f *file, i int) error {
	c := &f.chunks[i]
	after, err := f.nestingAfter(i, &r.window)
	if err != nil {
		return err
	}
	before, _ := f.nestingAfter(i-1, &r.window) // Its error would be the one above.
	length := int(c.to - c.from)
	for tail := int64(textfile.TailBytes); ; tail = textfile.Longer(tail) {
		r.data = nil // The window may need its memory.
		data, err := r.window.Load(f.File, c.from, c.to+tail)
		if err != nil {
			return err
		}
		start, ending := 0, endOfChunk
		if i > 0 {
			if start = f.boundary(data[:length], before); start < 0 {
				r.reset(f, nil, c.from, endOfChunk)
				return nil
			}
		}
		switch end := f.boundary(data[length:], after); {
		case end >= 0:
			data = data[:length+end]
		case c.to+tail >= f.Size():
			ending = endOfFile
		case tail < maxRecordBytes:
			continue
		default:
			data, ending = withoutCutRune(data), endOfRoom
		}
		if !f.multiline {
			ending = max(ending, endOfFile) // An array must end on its line.
		}
		r.reset(f, data[min(start, len(data)):], c.from+int64(start), ending)
		if i > 0 && f.recordDepth > 0 {
			r.place = afterElement
		}
		return f.CheckUTF8(r.data, r.offset)
	}
}

func withoutCutRune(data []byte) []byte {
	for range utf8.UTFMax - 1 {
		if r, _ := utf8.DecodeLastRune(data); r == utf8.RuneError && len(data) > 0 {
			data = data[:len(data)-1]
		}
	}
	return data
}
