package json

import (
	"bytes"
	"errors"

	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// ending is why a chunk's data ends where it does.
type ending uint8

const (
	endOfChunk ending = iota // perhaps between the elements of an array
	endOfFile
	endOfRoom // within a record
)

// place is where in the file's grammar the last record ended.
type place uint8

const (
	atTop place = iota
	afterElement
)

// records finds a chunk's records for one worker.
type records struct {
	scanner
	window textfile.Window
	file   *file
	offset int64 // of data in the file
	ending ending
	place  place

	start, at int // of the current record; the caller moves at to its end
}

func (r *records) reset(f *file, data []byte, offset int64, e ending) {
	r.scanner = scanner{data: data, multiline: f.multiline, buffer: r.buffer}
	r.file, r.offset, r.ending, r.place, r.start, r.at = f, offset, e, atTop, 0, 0
}

// leave ends a morsel, and reports whether the worker may keep what it has made for that.
func (r *records) leave() (mayKeep bool) {
	if mayKeep = r.window.Leave(); !mayKeep {
		r.data, r.buffer = nil, nil
	}
	return mayKeep
}

// next moves to the start of a record, or to a fault between records. At the end of the chunk it returns false.
func (r *records) next() bool {
	for {
		c, at := r.token(r.at)
		r.start, r.at = at, at
		switch {
		case at == len(r.data) && (r.ending == endOfChunk || r.ending == endOfFile && r.place == atTop):
			return false
		case r.place == afterElement && c == ',':
			_, r.at = r.token(at + 1)
			r.start = r.at
			return true
		case r.place == afterElement && c == ']':
			r.at, r.place = at+1, atTop
		case r.place == afterElement:
			r.at = r.fail(at, expected("a comma or ]"))
			return true
		case isLineEnd(c) || c == ',': // Some programs end each line with a comma.
			r.at++
		case c == '[':
			if c, r.at = r.token(at + 1); c != ']' {
				r.start, r.place = r.at, afterElement
				return true
			}
			r.at++
		case c != '{' && r.has(at, textfile.ByteOrderMark):
			r.at += len(textfile.ByteOrderMark)
		case r.file.recordDepth > 0:
			r.at = r.fail(at, expected("the end of the file after the array"))
			return true
		default:
			return true
		}
	}
}

// fault returns what describes the syntax error that has been met.
func (r *records) fault() func() error {
	if r.ending == endOfRoom && errors.Is(r.err, errEnd) {
		return r.faultAt(r.start, errLong)
	}
	return r.faultAt(r.errAt, r.cause())
}

func (r *records) faultAt(at int, cause error) func() error {
	f, offset := r.file, r.offset+int64(at)
	return func() error { return f.MalformedAt(offset, cause) }
}

// canResume reports whether there is a sure place to go on from after the syntax error.
func (r *records) canResume() bool {
	_, isLimit := errors.AsType[limitError](r.err)
	return !r.multiline && !isLimit && (r.ending != endOfRoom || r.errAt < len(r.data))
}

// resume makes the rest of the line the current record.
func (r *records) resume() {
	if length := bytes.IndexAny(r.data[r.start:], "\r\n"); length >= 0 {
		r.at = r.start + length
	} else if r.at = len(r.data); r.ending == endOfRoom {
		r.err, r.errAt = errLong, r.start
		return
	}
	r.err, r.depth, r.place = nil, 0, atTop
}

// check reads a chunk only for its syntax.
func (r *records) check(f *file, chunk int) error {
	if err := r.open(f, chunk); err != nil {
		return err
	}
	for r.next() {
		if r.at = r.skip(r.at); r.err != nil {
			return r.fault()()
		}
	}
	return nil
}
