package csv

import (
	"fmt"
	"slices"

	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// cellBytes is about the size of a cell, and of the value that it becomes.
const cellBytes = 8

// rows reads a chunk's records for one worker, a block at a time.
type rows struct {
	tokenizer
	window textfile.Window
	file   *file
	start  int64 // of data in the file
	at     int
	// keepsRagged says that a row with the wrong fields is in the block, as far as it goes.
	keepsRagged bool

	cells   []cell // the block, row by row
	lines   []line // of each row, if the dialect is lenient
	count   int
	skipped int // rows that had separators, but no values

	faults  textfile.Faults
	faultAt int // of the first
}

// line is where a row lies, with its line ending.
type line struct {
	cell
	malformed bool
}

func (r *rows) open(f *file, chunk int) error {
	r.file, r.at, r.faults = f, 0, textfile.Faults{}
	end, err := f.endOf(chunk, &r.window)
	if err != nil {
		return err
	}
	if r.start, err = f.endOf(chunk-1, &r.window); err != nil {
		return err
	}
	if r.tokenizer, err = f.load(&r.window, r.start, end); err != nil {
		return err
	}
	r.atEnd = true
	return f.CheckUTF8(r.data, r.start)
}

// leave ends a morsel, and reports whether the worker may keep what it has made for that.
func (r *rows) leave() (mayKeep bool) {
	r.data = nil
	return r.window.Leave()
}

// next reads a block of up to limit rows, and fewer if their cells or their text pass so many bytes. At the end of the
// chunk it has none.
func (r *rows) next(limit int, bytes int64) (err error) {
	f, cells, width := r.file, r.cells[:0], len(r.file.names)
	limit = min(limit, max(int(bytes)/cellBytes/width, 1))
	full := r.at + int(bytes)
	for r.count, r.lines = 0, r.lines[:0]; r.count < limit && r.at < len(r.data) && (r.at < full || r.count == 0); {
		first, from := len(cells), r.at
		cells, r.at, err = r.record(cells, from)
		row := cells[first:]
		if err == nil && r.isEmpty(row) && (len(row) != width || !f.keepsEmptyRows) {
			r.skipped += min(max(len(row)-1, 0), 1)
			cells = cells[:first]
			continue
		}
		malformed := err != nil || len(row) != width && !r.fits(row)
		if malformed {
			if err := r.ragged(row, from, err); err != nil {
				return err
			}
			if r.faults.Rows++; !r.keepsRagged {
				cells = cells[:first]
				continue
			}
		}
		if len(row) != width {
			cells = append(cells, make([]cell, max(width-len(row), 0))...)[:first+width]
		}
		if r.count++; r.lenient {
			r.lines = append(r.lines, line{cell{int32(from), int32(r.at)}, malformed})
		}
	}
	r.cells = cells
	return nil
}

// fits forgives a row that differs from the header only in separators at its end.
func (r *rows) fits(row []cell) bool {
	if width := len(r.file.names); len(row) > width {
		return r.isEmpty(row[width:])
	}
	return !slices.Contains(r.file.named[len(row):], true)
}

// ragged deals with a row that has the wrong number of fields, or whose next field gave an error.
func (r *rows) ragged(row []cell, from int, cause error) error {
	width, at := len(r.file.names), r.at
	switch {
	case cause == nil:
		return r.fault(from, min(len(row), width), func() error {
			return fmt.Errorf("the row has %d fields, not %d: %.60q", len(row), width, valuetext.Trim(r.data[from:at]))
		})
	case !r.canResume(cause):
		return r.file.malformed(r.start+int64(at), len(row), cause)
	}
	r.at, _ = r.nextLine(at) // The data ends with a line.
	return r.fault(at, len(row), func() error { return cause })
}

// fault returns an error, unless the dialect is lenient. Then it remembers the chunk's first.
func (r *rows) fault(at, column int, describe func() error) error {
	if r.faults.First == nil || at < r.faultAt {
		f, offset, cause := r.file, r.start+int64(at), describe()
		r.faultAt, r.faults.First = at, func() error { return f.malformed(offset, column, cause) }
	}
	if r.lenient {
		return nil
	}
	return r.faults.First()
}

func (r *rows) cell(row, column int) cell { return r.cells[row*len(r.file.names)+column] }

// blankNulls empties the cells of a column that are one of the texts for null. In a text column, quotes make that text.
func (r *rows) blankNulls(column int, isText bool) {
	for _, null := range r.nulls {
		for i := column; i < len(r.cells); i += len(r.file.names) {
			if c := r.cells[i]; string(valuetext.Trim(r.text(c))) == null && (!isText || !r.isQuoted(c)) {
				r.cells[i] = cell{}
			}
		}
	}
}
