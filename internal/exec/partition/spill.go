package partition

import "github.com/gleed/gleed/internal/columnar/spill"

const (
	blockBytes = 256 << 10
	// Blocks are written together up to this size. The system then caches them in large pages, which it frees much sooner.
	mostWriteBytes = 4 << 20
)

// spiller writes a writer's chunks to its file.
type spiller struct {
	*Writer
	writeBytes int
	// buffer has the blocks that are not yet written, which end at ends.
	buffer []byte
	blocks []*block
	ends   []int
}

// spill moves the writer's chunks to its file.
func (w *Writer) spill() error {
	s := w.store
	if len(w.chunks) == 0 {
		return nil
	}
	if w.file == nil {
		w.file = spill.NewFile(s.env)
		s.mutex.Lock()
		if s.files = append(s.files, w.file); s.segments == nil {
			s.segments = make([][]segment, s.Count)
		}
		s.mutex.Unlock()
	}
	out := spiller{Writer: w, writeBytes: int(min(mostWriteBytes, s.env.BatchBytes))}
	out.buffer = make([]byte, 0, min(int(w.reserved), out.writeBytes+2*blockBytes))
	for p := range s.Count {
		if err := out.addPartition(p); err != nil {
			return err
		}
	}
	s.holder.Shrink(w.reserved)
	w.chunks, w.reserved = nil, 0
	return out.write()
}

func (w *spiller) addPartition(p int) error {
	var segments []segment
	var size int64
	for i, c := range w.chunks {
		if c.starts[p] < c.starts[p+1] {
			added := c.segment(c.starts[p], c.starts[p+1])
			segments, size = append(segments, added), size+int64(added.rows())*int64(added.rowSize)
		}
		if size >= blockBytes || size > 0 && i == len(w.chunks)-1 {
			if err := w.addBlock(p, segments); err != nil {
				return err
			}
			segments, size = segments[:0], 0
		}
	}
	return nil
}

func (w *spiller) addBlock(partition int, segments []segment) error {
	s, added := w.store, &block{file: w.file}
	w.pending.Reset(s.types, 0)
	var moved []segment
	for _, seg := range segments {
		if len(moved) == 0 || moved[len(moved)-1].morsel != seg.morsel {
			moved = append(moved, segment{block: added, from: int32(w.pending.Rows), morsel: seg.morsel})
		}
		w.pending.Add(seg.batch, int(seg.from), int(seg.to))
		moved[len(moved)-1].to = int32(w.pending.Rows)
	}
	w.buffer = append(w.buffer, w.encoder.Encode(w.pending.Batch())...)
	w.blocks, w.ends = append(w.blocks, added), append(w.ends, len(w.buffer))
	for i := range moved {
		moved[i].rowSize = int32(w.encoder.PlainSize()/w.pending.Rows) + 1
	}
	s.mutex.Lock()
	s.segments[partition] = append(s.segments[partition], moved...)
	s.mutex.Unlock()
	if err := s.env.Err(); err != nil || len(w.buffer) < w.writeBytes {
		return err
	}
	return w.write()
}

func (w *spiller) write() error {
	if len(w.buffer) == 0 {
		return nil
	}
	place, err := w.file.Write(w.buffer)
	start := 0
	for i, b := range w.blocks {
		b.place, start = place.Part(start, w.ends[i]), w.ends[i]
	}
	w.buffer, w.blocks, w.ends = w.buffer[:0], w.blocks[:0], w.ends[:0]
	return err
}
