package csv

import (
	"errors"
	"fmt"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// file is a CSV file as one action sees it.
type file struct {
	*textfile.File
	dialect
	layout
	chunks      []chunk
	firstMorsel int // that of the first chunk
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
	f.chunks = make([]chunk, (f.Size()-f.start+chunkBytes-1)/chunkBytes)
	for i := range f.chunks {
		from := f.start + int64(i)*chunkBytes
		f.chunks[i].from, f.chunks[i].to = from, min(from+chunkBytes, f.Size())
	}
}

// load returns a tokenizer of the bytes from one offset to another, or to the end of the file.
func (f *file) load(w *textfile.Window, from, to int64) (tokenizer, error) {
	data, err := w.Load(f.File, from, to)
	return tokenizer{dialect: f.dialect, data: data, atEnd: to >= f.Size()}, err
}

// endOf returns where the records of chunk i end. Only the chunks before it can tell whether a line break is inside
// quotes. So a worker first supposes that its chunk's first one is not, and scans again if they prove it wrong.
func (f *file) endOf(i int, w *textfile.Window) (int64, error) {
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
			c.end, c.err = f.findEndOf(i, w, start)
		}
	})
	return c.end, c.err
}

// suppose returns a start of -1 if it finds no records that the chunk could have.
func (f *file) suppose(c *chunk, w *textfile.Window) (start, end int64) {
	base := max(c.from-1, 0)
	t, err := f.load(w, base, c.to+textfile.TailBytes)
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

// findEndOf waits for memory only as chunk i would, since the workers of all later chunks need its answer.
func (f *file) findEndOf(i int, w *textfile.Window, start int64) (int64, error) {
	own := w.Morsel
	defer func() { w.Morsel = own }()
	w.Morsel = f.firstMorsel + i
	end, err := f.findEnd(w, start, f.chunks[i].to)
	if err == nil && w.Morsel != own {
		err = w.Trim()
	}
	return end, err
}

// findEnd goes from the start of a record to the first such start that is not before goal.
func (f *file) findEnd(w *textfile.Window, start, goal int64) (int64, error) {
	if start >= goal {
		return start, nil
	}
	for tail := int64(textfile.TailBytes); ; tail = textfile.Longer(tail) {
		t, err := f.load(w, start, goal+tail)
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
	place := ""
	if column >= 0 {
		place = fmt.Sprintf(", column %d", column+1)
		if column < len(f.names) {
			place += fmt.Sprintf(" (%s)", f.names[column])
		}
	}
	return f.MalformedLine(offset, place, cause)
}
