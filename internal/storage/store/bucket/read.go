package bucket

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/gleed/gleed/internal/storage/store"
)

const (
	// Fetching a gap of up to maxGap bytes costs less than another request.
	maxGap = 64 << 10
	// A range of more than requestBytes is fetched in parts, at the same time.
	requestBytes     = 8 << 20
	maxPrefetchBytes = 256 << 20
	// attempts covers the answers that break off, which the SDKs do not try again.
	attempts = 3
)

// object is a key with the size that it was listed with.
type object struct {
	key  string
	size int64
}

// fetch fills a buffer with one request.
func (s *view) fetch(ctx context.Context, o object, buffer []byte, offset int64) (err error) {
	for range attempts {
		answer, openErr := s.client.NewRangeReader(ctx, o.key, offset, int64(len(buffer)), &s.driver.Reading)
		if openErr != nil {
			return s.explain(ctx, o, openErr)
		}
		version := s.driver.Version(answer)
		if first, _ := s.versions.LoadOrStore(o.key, version); first != version || answer.Size() != o.size {
			return errors.Join(store.ErrChanged, s.driver.scrub(answer.Close()))
		}
		_, err = io.ReadFull(answer, buffer)
		if _ = answer.Close(); err == nil {
			break
		}
	}
	return s.driver.scrub(err)
}

// explain tells a failure from an object that is gone, or too short for the range.
func (s *view) explain(ctx context.Context, o object, cause error) error {
	if s.driver.isDenied(cause) {
		return s.driver.scrub(cause)
	}
	if now, err := s.client.Attributes(ctx, o.key); s.driver.isMissing(err) || err == nil && now.Size != o.size {
		return store.ErrChanged
	}
	return s.driver.scrub(cause)
}

func (s *view) Open(name string, listed store.Info) (store.Handle, error) {
	return &handle{view: s, object: object{name, listed.Size}, readAhead: maxRequests}, nil
}

// handle fetches exactly what Prefetch names. Without that, or if it is too much to hold, it reads whole blocks.
type handle struct {
	*view
	object
	pieces    []piece // in order
	held      int64
	readAhead int64
}

type piece struct {
	store.Span
	data []byte
}

// coalesce joins the spans that are near each other, and cuts the result into requests.
func coalesce(spans []store.Span, size int64) (requests []store.Span, total int64) {
	var joined []store.Span
	for _, span := range slices.SortedFunc(slices.Values(spans), func(a, b store.Span) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if span.Size = min(span.Size, size-span.Offset); span.Offset < 0 || span.Size <= 0 {
			continue
		}
		if last := len(joined) - 1; last >= 0 && span.Offset <= joined[last].End()+maxGap {
			joined[last].Size = max(joined[last].End(), span.End()) - joined[last].Offset
		} else {
			joined = append(joined, span)
		}
	}
	for _, span := range joined {
		for offset := span.Offset; offset < span.End(); offset += requestBytes {
			requests = append(requests, store.Span{Offset: offset, Size: min(requestBytes, span.End()-offset)})
		}
		total += span.Size
	}
	return requests, total
}

func (h *handle) Prefetch(spans []store.Span) error {
	if !slices.ContainsFunc(spans, func(span store.Span) bool { return span.Size > 0 && !h.holds(span) }) {
		return nil
	}
	_ = h.Close()
	requests, total := coalesce(spans, h.size)
	if h.readAhead = 1; total > min(maxPrefetchBytes, h.env.MemoryLimit/int64(4*h.env.Threads)) {
		return h.blocks.load(h.view, h.object, requests)
	}
	pieces := make([]piece, len(requests))
	for i, span := range requests {
		pieces[i] = piece{span, make([]byte, span.Size)}
	}
	h.memory.Force(total)
	h.held = total
	err := each(h.env.Ctx, pieces, func(ctx context.Context, p piece) error { return h.fetch(ctx, h.object, p.data, p.Offset) })
	if err == nil {
		h.pieces = pieces
	}
	return err
}

// pieceAt returns nil if no piece has the offset.
func (h *handle) pieceAt(offset int64) *piece {
	i, _ := slices.BinarySearchFunc(h.pieces, offset, func(p piece, offset int64) int { return cmp.Compare(p.End()-1, offset) })
	if i < len(h.pieces) && h.pieces[i].Offset <= offset {
		return &h.pieces[i]
	}
	return nil
}

func (h *handle) holds(span store.Span) bool {
	p := h.pieceAt(span.Offset)
	return p != nil && span.Size <= p.End()-span.Offset
}

func (h *handle) ReadAt(buffer []byte, offset int64) (n int, err error) {
	for n < len(buffer) && err == nil {
		at := offset + int64(n)
		if at >= h.size {
			return n, io.EOF
		}
		rest := buffer[n:min(int64(len(buffer)), h.size-offset)]
		switch p := h.pieceAt(at); {
		case p != nil:
			rest = rest[:copy(rest, p.data[at-p.Offset:])]
		case h.pieces != nil:
			err = h.fetch(h.env.Ctx, h.object, rest, at)
		default:
			rest = rest[:min(int64(len(rest)), blockBytes-at%blockBytes)]
			err = h.blocks.read(h.view, h.object, rest, at, h.readAhead)
		}
		if err == nil {
			n += len(rest)
		}
	}
	return n, err
}

func (h *handle) Close() error {
	h.memory.Shrink(h.held)
	h.pieces, h.held = nil, 0
	return nil
}
