package avro

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gleed/gleed/internal/semantics/avrovalue"
	"github.com/gleed/gleed/internal/storage/format"
)

// slackBytes are read past the end of a morsel, so that its last block seldom needs a read of its own.
const slackBytes = 128 << 10

// morsel is the blocks that follow the sync markers which start in a range of bytes. Each block is checked to end with a
// marker, and the next starts there, so a damaged marker is an error and never makes a morsel pass over a block.
type morsel struct {
	file       *file
	projection *projection
	partition  int
	from, to   int64
}

type block struct {
	rows int64
	data []byte // compressed
	next int64  // where the marker after it starts
}

// window is the part of a morsel's file that is in memory.
type window struct {
	morsel
	in     io.ReaderAt
	pass   *format.Pass
	buffer []byte
	offset int64
}

// bytes returns those at an offset, which are fewer than size at the end of the file. They are valid until the next call.
func (w *window) bytes(offset, size int64) ([]byte, error) {
	size = min(size, w.file.Size-offset)
	if offset < w.offset || offset+size > w.offset+int64(len(w.buffer)) {
		ahead := min(w.to+slackBytes-offset, w.file.Size-offset, remoteMorselBytes+slackBytes)
		length := max(size, ahead)
		if err := w.pass.Hold(max(length, int64(cap(w.buffer)))); err != nil {
			return nil, err
		}
		if length > int64(cap(w.buffer)) {
			w.buffer = make([]byte, length)
		}
		w.buffer, w.offset = w.buffer[:length], offset
		if err := readAt(w.in, w.buffer, offset); err != nil {
			return nil, err
		}
	}
	return w.buffer[offset-w.offset:][:size], nil
}

// findMarker returns where the morsel's first marker starts, or its end if it has none.
func (w *window) findMarker() (int64, error) {
	if w.from == w.file.firstMarker {
		return w.from, nil
	}
	data, err := w.bytes(w.from, w.to-w.from+markerBytes-1)
	if index := bytes.Index(data, w.file.marker); index >= 0 {
		return w.from + int64(index), nil
	}
	return w.to, err
}

// blockAt reads the block that starts at an offset.
func (w *window) blockAt(offset int64) (b block, err error) {
	head, err := w.bytes(offset, 2*binary.MaxVarintLen64)
	if err != nil {
		return b, err
	}
	var in avrovalue.Input
	in.Reset(head)
	rows, size := in.Long(), in.Long()
	start := offset + int64(len(head)-in.Left())
	switch {
	case in.Err() != nil:
		return b, in.Err()
	case rows < 0 || rows > math.MaxInt32 || size < 0:
		return b, fmt.Errorf("it claims %d rows in %d bytes", rows, size)
	case size > w.file.Size-start-markerBytes:
		return b, fmt.Errorf("it claims %d bytes, but the file ends before they and a sync marker do", size)
	case size > maxBlockBytes:
		return b, fmt.Errorf("it claims %d bytes, and the most is %d", size, maxBlockBytes)
	case size > remoteMorselBytes:
		// The size is checked by its marker before so much is loaded.
		if _, err := w.untilMarker(start+size, 0); err != nil {
			return b, err
		}
	}
	data, err := w.untilMarker(start, size)
	if err != nil {
		return b, err
	}
	if beyond := max(w.to-start, 0); beyond < size && int64(bytes.Index(data[beyond:], w.file.marker)) != size-beyond {
		return b, errors.New("its data contains the sync marker, so the file cannot be divided")
	}
	return block{rows: rows, data: data[:size], next: start + size}, nil
}

// untilMarker returns so many bytes, and the marker that must follow them.
func (w *window) untilMarker(offset, size int64) ([]byte, error) {
	data, err := w.bytes(offset, size+markerBytes)
	if err == nil && !bytes.Equal(data[size:], w.file.marker) {
		err = errors.New("it does not end with the file's sync marker")
	}
	return data, err
}
