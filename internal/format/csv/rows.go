package csv

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"
)

var errEncoding = errors.New(`the text is not UTF-8: name its encoding with the option Encoding, as in Encoding("windows-1252")`)

// rows reads a chunk's records for one worker, a block at a time.
type rows struct {
	window
	tokenizer
	start int64 // of data in the file
	at    int

	cells   []cell // the block, row by row
	count   int
	skipped int // rows that had separators, but no values
}

func (r *rows) open(f *file, chunk int) error {
	end, err := f.endOf(chunk, &r.window)
	if err != nil {
		return err
	}
	if r.start, err = f.endOf(chunk-1, &r.window); err != nil {
		return err
	}
	if r.tokenizer, err = r.load(f, r.start, end); err != nil {
		return err
	}
	r.at, r.atEnd, r.skipped = 0, true, 0
	return f.checkUTF8(r.data, r.start)
}

func (f *file) checkUTF8(data []byte, offset int64) error {
	if utf8.Valid(data) {
		return nil
	}
	for {
		c, size := utf8.DecodeRune(data)
		if c == utf8.RuneError && size == 1 {
			return f.malformed(offset, -1, errEncoding)
		}
		data, offset = data[size:], offset+int64(size)
	}
}

// next reads a block of up to limit rows. At the end of the chunk it has none.
func (r *rows) next(limit int) (err error) {
	f, cells, width := r.file, r.cells[:0], len(r.file.names)
	for r.count = 0; r.count < limit && r.at < len(r.data); {
		first := len(cells)
		if cells, r.at, err = r.record(cells, r.at); err != nil {
			return f.malformed(r.start+int64(r.at), len(cells)-first, err)
		}
		row := cells[first:]
		if r.isEmpty(row) && (len(row) != width || !f.keepsEmptyRows) {
			r.skipped += min(len(row)-1, 1)
			cells = cells[:first]
			continue
		}
		if len(row) != width {
			if cells, err = r.fit(cells, first); err != nil {
				return err
			}
		}
		r.count++
	}
	r.cells = cells
	return nil
}

// fit forgives a row that differs from the header only in separators at its end.
func (r *rows) fit(cells []cell, first int) ([]cell, error) {
	f, row := r.file, cells[first:]
	width := len(f.names)
	if len(row) > width && r.isEmpty(row[width:]) {
		return cells[:first+width], nil
	}
	if len(row) < width && !slices.Contains(f.named[len(row):], true) {
		return append(cells, make([]cell, width-len(row))...), nil
	}
	return nil, f.malformed(r.start+int64(row[0].from), min(len(row), width), fmt.Errorf("the row has %d fields, not %d", len(row), width))
}

func (r *rows) cell(row, column int) cell { return r.cells[row*len(r.file.names)+column] }
