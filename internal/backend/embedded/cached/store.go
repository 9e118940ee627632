package cached

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Store is the rows of one frame. It lasts while it is kept or an action holds it, and is safe for concurrent use.
type Store struct {
	pool       *Pool
	level      backend.StorageLevel
	limit      int64
	types      []types.Type
	file       *spill.File
	partitions int

	mutex  sync.Mutex
	blocks []*block
	rows   int64
	sizes  []int64 // of each column, as vectors
	// resident is the blocks in memory. The last goes first, since it may use a dictionary that an earlier one pays for.
	resident   []*block
	shared     int64 // reserved for the dictionaries of whole columns
	holders    int
	kept       bool
	freed      bool
	overflowed bool

	statistics sync.Map // by column
}

// block is a morsel of rows from one partition.
type block struct {
	rows, partition int
	contents        atomic.Pointer[contents]
	// bounds has the least and the greatest value of each column that HasBounds, or no rows if all are null.
	bounds []atomic.Pointer[vector.Vector]
}

// contents has a block's columns in one of three forms. They are compressed apart, so that a scan decodes only its own.
type contents struct {
	vectors  []*vector.Vector
	packed   [][]byte
	places   []spill.Place
	reserved int64
}

// Hold keeps the rows readable until an action ends. It reports false if they are gone.
func (s *Store) Hold(env *runenv.Env) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.freed {
		return false
	}
	s.holders++
	s.pool.list(s, true)
	env.OnClose(func() error { return s.change(func() { s.holders-- }) })
	return true
}

// Overflowed reports whether a store that was just filled did not fit its level, and so is not to be kept.
func (s *Store) Overflowed() bool { return s.overflowed }

// Keep makes a store that is held outlast its holders.
func (s *Store) Keep() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.kept = true
}

// Discard undoes Keep.
func (s *Store) Discard() error { return s.change(func() { s.kept = false }) }

// change frees the store if nobody needs it after an edit.
func (s *Store) change(edit func()) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if edit(); s.kept || s.holders > 0 {
		return nil
	}
	s.free()
	return s.file.Close()
}

func (s *Store) free() (bytes int64) {
	bytes = s.shared
	for _, b := range s.resident {
		bytes += b.contents.Load().reserved
	}
	s.pool.budget.Uncache(bytes)
	s.pool.list(s, false)
	s.blocks, s.resident, s.shared, s.freed = nil, nil, 0, true
	return bytes
}

// evict gives back about so many bytes, and returns how many. Blocks that the disk does not take stay in memory.
func (s *Store) evict(bytes int64) (freed int64) {
	if bytes <= 0 {
		return 0
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.level == backend.MemoryOnly {
		if s.holders > 0 {
			return 0
		}
		return s.free()
	}
	var encoder spill.Encoder
	for freed < bytes && len(s.resident) > 0 {
		last := s.resident[len(s.resident)-1]
		old := last.contents.Load()
		written, err := s.write(&encoder, old)
		if err != nil {
			break
		}
		last.contents.Store(written)
		freed += old.reserved
		if s.resident = s.resident[:len(s.resident)-1]; len(s.resident) == 0 {
			freed, s.shared = freed+s.shared, 0
		}
	}
	s.pool.budget.Uncache(freed)
	return freed
}

func encode(encoder *spill.Encoder, v *vector.Vector) []byte {
	return encoder.Encode(&vector.Batch{Columns: []*vector.Vector{v}, Rows: v.Len})
}

// pack returns the columns compressed.
func pack(encoder *spill.Encoder, columns []*vector.Vector) *contents {
	c := &contents{packed: make([][]byte, len(columns))}
	for i, v := range columns {
		c.packed[i] = slices.Clone(encode(encoder, v))
		c.reserved += int64(cap(c.packed[i]))
	}
	return c
}

// write puts contents that are in memory in the file.
func (s *Store) write(encoder *spill.Encoder, c *contents) (_ *contents, err error) {
	places := make([]spill.Place, len(s.types))
	for i := range places {
		if c.packed != nil {
			places[i], err = s.file.Write(c.packed[i])
		} else {
			places[i], err = s.file.Write(encode(encoder, c.vectors[i]))
		}
		if err != nil {
			return nil, err
		}
	}
	return &contents{places: places}, nil
}

func (s *Store) read(c *contents, column int) (_ *vector.Vector, err error) {
	var b *vector.Batch
	switch columnType := s.types[column : column+1]; {
	case c.vectors != nil:
		return c.vectors[column], nil
	case c.packed != nil:
		b, err = spill.Decode(c.packed[column], columnType)
	default:
		b, err = s.file.Read(c.places[column], columnType)
	}
	if err != nil {
		return nil, err
	}
	return b.Columns[0], nil
}
