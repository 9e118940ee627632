package ipc

import (
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/storage/store"
)

// sizePrefixBytes start a compressed buffer.
const sizePrefixBytes = 8

// plainSize returns the bytes that the buffers of some arrays, which are not nested, claim to take in memory.
func (s *scanner) plainSize(m message, nodes []*node) (size int64, err error) {
	for _, n := range lo.Compact(nodes) {
		for _, span := range n.buffers {
			if m.isCompressed() && span.Size >= sizePrefixBytes {
				claimed, err := s.claimedSize(span)
				if err != nil {
					return 0, err
				}
				span.Size = max(span.Size, min(claimed, maxBufferBytes))
			}
			size += span.Size
		}
	}
	return size, nil
}

func (s *scanner) claimedSize(compressed store.Span) (int64, error) {
	var prefix [sizePrefixBytes]byte
	_, err := s.in.ReadAt(prefix[:], compressed.Offset)
	return longAt(prefix[:], 0), err
}

// emitInPieces loads a batch that is too large to be held whole a few rows at a time. If it is compressed, it is first
// expanded into a temporary file.
func (s *scanner) emitInPieces(b located, emit expr.Emit) error {
	body := s.in
	if b.isCompressed() {
		expanded := store.Spool{File: s.env.NewTempFile()}
		defer s.env.CleanUp(func() { _ = expanded.File.Close() }) // Nobody will read it.
		if err := s.expand(b, expanded); err != nil {
			return s.failedAt(b.block, err)
		}
		body = expanded
	}
	rowBytes := b.size/int64(max(b.rows, 1)) + 1
	step := int(max(s.share/4/rowBytes, 1))
	for from := b.from; from < b.to; from += step {
		to := min(from+step, b.to)
		load := func(n node) (*array.Data, error) { return s.rows(body, b.message, n, int64(from), int64(to)) }
		if err := s.emitLoaded(b, to-from, load, emit); err != nil {
			return err
		}
	}
	return nil
}

// expand moves the buffers of a batch to a temporary file.
func (s *scanner) expand(b located, out store.Spool) (err error) {
	defer guard(&err)
	scratch := make([]byte, 256<<10)
	for _, n := range lo.Compact(b.nodes) {
		n.buffers = slices.Clone(n.buffers) // A column may be wanted twice.
		for i := range n.buffers {
			start := out.Size()
			if n.buffers[i].Size > 0 {
				if err := s.expandBuffer(b.codec(), n.buffers[i], out, scratch); err != nil {
					return err
				}
			}
			n.buffers[i] = store.Span{Offset: start, Size: out.Size() - start}
		}
	}
	return nil
}

func (s *scanner) expandBuffer(codec byte, span store.Span, out io.Writer, scratch []byte) error {
	size, err := s.claimedSize(span)
	if err != nil || size == 0 {
		return err
	}
	var stream io.Reader = io.NewSectionReader(s.in, span.Offset+sizePrefixBytes, span.Size-sizePrefixBytes)
	switch {
	case span.Size < sizePrefixBytes:
		return errMalformed
	case size == storedPlain:
		size = span.Size - sizePrefixBytes
	case size < 0 || size > maxBufferBytes:
		return errBufferSize
	default:
		if stream, err = s.codecs.open(codec, stream); err != nil {
			return err
		}
	}
	// One byte more reads the end of the frame, which has its checksum.
	written, err := io.CopyBuffer(out, store.UntilStopped(s.env, io.LimitReader(stream, size+1)), scratch)
	if err == nil && written != size {
		err = fmt.Errorf("%w: a compressed buffer does not give its %d bytes", errMalformed, size)
	}
	return err
}

// needsPieces reports whether a batch is more than a scan should hold, or a morsel only some of its rows.
func (s *scanner) needsPieces(b located) bool {
	return b.size > s.share || b.to-b.from < b.rows
}
