package cached

import (
	"errors"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// blocksPerLimit keeps a block, which is read and evicted whole, a small part of the memory limit.
const blocksPerLimit = 32

// Fill runs a plan into a new store, which the action holds. If the rows do not fit at MemoryOnly it returns nil, unless
// the plan must not run again: the rest of them then go to a file, and the store is Overflowed.
func (p *Pool) Fill(q *exec.Query, root *exec.Node, level backend.StorageLevel, onlyOnce bool) (*Store, error) {
	f := p.newFiller(q.Env, root.Types(), level)
	f.onlyOnce = onlyOnce
	s, err := f.fill(q.Env, func(emit expr.Emit) error { return exec.DrainInOrder(q, root, emit) })
	if s != nil {
		s.partitions = root.Partitions
	}
	return s, err
}

// FillFrom is Fill at MemoryAndDisk, for frozen batches that come one at a time.
func (p *Pool) FillFrom(env *runenv.Env, columnTypes []types.Type, produce func(expr.Emit) error) (*Store, error) {
	return p.newFiller(env, columnTypes, backend.MemoryAndDisk).fill(env, produce)
}

func (p *Pool) newFiller(env *runenv.Env, columnTypes []types.Type, level backend.StorageLevel) *filler {
	s := &Store{
		pool: p, level: level, limit: env.MemoryLimit, types: columnTypes, partitions: 1,
		file: spill.NewFile(env), sizes: make([]int64, len(columnTypes)),
	}
	s.Hold(env)
	return &filler{store: s, maxBytes: min(env.MemoryLimit/blocksPerLimit, 4*env.BatchBytes)}
}

func (f *filler) fill(env *runenv.Env, produce func(expr.Emit) error) (*Store, error) {
	s := f.store
	working := env.Reserve("the cache")
	defer working.Release()
	working.Force(2 * f.maxBytes) // The pending batches, and the block that is made of them.
	err := produce(f.add)
	if err == nil && !f.overflowed {
		err = f.flush()
	}
	if f.overflowed {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.free()
		if errors.Is(err, exec.ErrEnough) {
			err = nil
		}
		return nil, err
	}
	if err != nil {
		return nil, err
	}
	return s, s.shareDictionaries(env, working)
}

// filler joins neighbouring batches into blocks.
type filler struct {
	store    *Store
	onlyOnce bool
	maxBytes int64
	encoder  spill.Encoder

	pending    []*vector.Batch
	rows       int
	bytes      int64
	overflowed bool
}

func (f *filler) add(b *vector.Batch) error {
	size := b.FlatSize()
	if f.rows > 0 && (f.rows+b.Rows > datasource.MorselRows || f.bytes+size > f.maxBytes || b.Partition != f.pending[0].Partition) {
		if err := f.flush(); err != nil {
			return err
		}
	}
	f.pending, f.rows, f.bytes = append(f.pending, b), f.rows+b.Rows, f.bytes+size
	return nil
}

func (f *filler) flush() (err error) {
	if f.rows == 0 {
		return nil
	}
	var fresh *vector.Arena
	s, b := f.store, &block{rows: f.rows, partition: f.pending[0].Partition}
	batch := fresh.ConcatBatches(s.types, f.pending).Freeze()
	f.pending, f.rows, f.bytes = nil, 0, 0
	b.setQuickBounds(batch.Columns)
	c := &contents{vectors: batch.Columns, reserved: batch.Size()}
	if s.level == backend.MemoryAndDiskSer {
		c = pack(&f.encoder, batch.Columns)
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	c.reserved += s.newDictionaryBytes(c.vectors)
	switch {
	case s.level != backend.DiskOnly && s.pool.budget.TryCache(c.reserved, s.limit):
		s.resident = append(s.resident, b)
	case s.level == backend.MemoryOnly && !f.onlyOnce:
		f.overflowed = true
		return exec.ErrEnough
	default:
		s.overflowed = s.level == backend.MemoryOnly
		if c, err = s.write(&f.encoder, c); err != nil {
			return err
		}
	}
	b.contents.Store(c)
	s.partitions = max(s.partitions, b.partition+1)
	s.blocks, s.rows = append(s.blocks, b), s.rows+int64(b.rows)
	for i, v := range batch.Columns {
		s.sizes[i] += v.Size()
	}
	return nil
}

// newDictionaryBytes counts the dictionaries that the last resident block does not keep alive already.
func (s *Store) newDictionaryBytes(columns []*vector.Vector) (size int64) {
	for i, v := range columns {
		if v.Dict != nil && (len(s.resident) == 0 || s.resident[len(s.resident)-1].contents.Load().vectors[i].Dict != v.Dict) {
			size += v.Dict.Size()
		}
	}
	return size
}
