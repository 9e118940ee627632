package state

import (
	"bytes"
	"hash/crc32"
	"slices"
	"sort"

	"github.com/gleed/gleed/internal/base/tempfile"
)

const (
	// blockBytes is about how much a look-up reads, and readAhead how much a cursor or a writer moves at a time.
	blockBytes, readAhead = 1 << 10, 64 << 10
	// filterBits for each key let about one look-up in fifty through for a key that is not there.
	filterBits = 12
)

// Run describes a sorted run, as a checkpoint lists it.
type Run struct {
	// Name is empty until the run is saved.
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Entries  int    `json:"entries"`
	Checksum uint32 `json:"crc32"`
}

// run is entries in the order of their keys, in data or else in a file.
type run struct {
	Run
	data []byte
	file *tempfile.File
	// Block i starts at starts[i], with the key that ends at keyEnds[i] of firstKeys.
	starts    []int64
	keyEnds   []int
	firstKeys []byte
	filter    []uint64 // a Bloom filter that has all the bits of a key in one word
	reserved  int64
	buffer    []byte
}

func (r *run) filterWord(hash uint64) (word *uint64, mask uint64) {
	mask = 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63) | 1<<(hash>>24&63)
	return &r.filter[hash>>32*uint64(len(r.filter))>>32], mask
}

// blockOf returns the last block that starts at or before a key, or -1.
func (r *run) blockOf(key []byte) int {
	startsAfter := func(i int) bool { return bytes.Compare(r.firstKeys[r.keyEnds[i]:r.keyEnds[i+1]], key) > 0 }
	return sort.Search(len(r.starts), startsAfter) - 1
}

// read returns blocks from to to, perhaps in the buffer.
func (r *run) read(from, to int, buffer *[]byte) ([]byte, error) {
	start, end := r.starts[from], r.Size
	if to < len(r.starts) {
		end = r.starts[to]
	}
	if r.file == nil {
		return r.data[start:end], nil
	}
	*buffer = slices.Grow((*buffer)[:0], int(end-start))[:end-start]
	_, err := r.file.ReadAt(*buffer, start)
	return *buffer, err
}

func (r *run) get(key []byte, hash uint64) (value []byte, found bool, err error) {
	if word, mask := r.filterWord(hash); *word&mask != mask {
		return nil, false, nil
	}
	block := r.blockOf(key)
	if block < 0 {
		return nil, false, nil
	}
	entries, err := r.read(block, block+1, &r.buffer)
	for err == nil && len(entries) > 0 {
		var has []byte
		if has, value, entries = cutEntry(entries); bytes.Equal(has, key) {
			return value, true, nil
		}
	}
	return nil, false, err
}

// from returns the entries from a key on, and a few before it.
func (r *run) from(key []byte) cursor {
	var entries, buffer []byte
	block := max(r.blockOf(key), 0)
	return func() (key, value []byte, err error) {
		if len(entries) == 0 && block < len(r.starts) {
			next, _ := slices.BinarySearch(r.starts, r.starts[block]+readAhead)
			entries, err = r.read(block, next, &buffer)
			block = next
		}
		if len(entries) == 0 || err != nil {
			return nil, nil, err
		}
		key, value, entries = cutEntry(entries)
		return key, value, nil
	}
}

type runWriter struct {
	*run
	store   *Store
	pending []byte
}

// newRunWriter takes the most that the run will have.
func (s *Store) newRunWriter(most Run) *runWriter {
	r := &run{filter: make([]uint64, most.Entries*filterBits/64+1), keyEnds: []int{0}}
	if s.inMemory+most.Size <= s.share && s.memory.TryGrow(most.Size) {
		r.data, r.reserved = make([]byte, 0, most.Size), most.Size
		s.inMemory += most.Size
	} else {
		r.file = s.env.NewTempFile()
	}
	return &runWriter{run: r, store: s}
}

func (w *runWriter) add(key, value []byte) error {
	offset := w.Size + int64(len(w.pending))
	if len(w.starts) == 0 || offset >= w.starts[len(w.starts)-1]+blockBytes {
		w.starts, w.firstKeys = append(w.starts, offset), append(w.firstKeys, key...)
		w.keyEnds = append(w.keyEnds, len(w.firstKeys))
	}
	word, mask := w.filterWord(hashOf(key))
	*word |= mask
	w.Entries++
	if w.pending = appendEntry(w.pending, key, value); len(w.pending) < readAhead {
		return nil
	}
	return w.flush()
}

func (w *runWriter) flush() (err error) {
	w.Size, w.Checksum = w.Size+int64(len(w.pending)), crc32.Update(w.Checksum, crc32.IEEETable, w.pending)
	if w.file == nil {
		w.data = append(w.data, w.pending...)
	} else {
		_, err = w.file.Append(w.pending)
	}
	w.pending = w.pending[:0]
	return err
}

func (w *runWriter) finish() error {
	index := int64(8*(cap(w.starts)+cap(w.keyEnds)+len(w.filter)) + cap(w.firstKeys))
	w.store.memory.Force(index)
	w.reserved += index
	return w.flush()
}
