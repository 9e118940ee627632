package window

import (
	"iter"
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// heldRows is a range of a partition's sorted rows, in frozen batches.
type heldRows struct {
	types   []types.Type
	batches []*vector.Batch
	// start and end are the positions in the partition of the first row, and of the one after the last.
	start, end int
	size       int64
}

func (h *heldRows) add(b *vector.Batch) {
	h.batches = append(h.batches, b.Freeze())
	h.end += b.Rows
	h.size += b.Size()
}

// dropBefore drops the batches that end at or before a position.
func (h *heldRows) dropBefore(position int) {
	dropped := 0
	for ; dropped < len(h.batches) && h.start+h.batches[dropped].Rows <= position; dropped++ {
		h.start += h.batches[dropped].Rows
		h.size -= h.batches[dropped].Size()
	}
	h.batches = slices.Delete(h.batches, 0, dropped)
}

// pieces gives views of the rows between two positions, each with the position of its first row.
func (h *heldRows) pieces(from, to int) iter.Seq2[int, *vector.Batch] {
	return func(yield func(int, *vector.Batch) bool) {
		start := h.start
		for _, b := range h.batches {
			first, end := max(from, start), min(to, start+b.Rows)
			if first < end && !yield(first, b.Slice(first-start, end-start)) {
				return
			}
			start += b.Rows
		}
	}
}

// between returns the rows between two positions as one batch.
func (h *heldRows) between(arena *vector.Arena, from, to int) *vector.Batch {
	var parts []*vector.Batch
	for _, part := range h.pieces(from, to) {
		parts = append(parts, part)
	}
	return arena.ConcatBatches(h.types, parts)
}
