package cached

import (
	"slices"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// A column gets a dictionary if that has at most this many entries and bytes, and half as many as it has rows.
const (
	maxDictionaryEntries = 1 << 20
	maxDictionaryBytes   = 1 << 28
)

// dictionary is the values of a column, and the table that numbers them.
type dictionary struct {
	table  *hashtable.Table
	values *vector.Vector
}

// shareDictionaries gives each text column of few values one dictionary for all the blocks that are vectors, and makes
// the other columns flat. Blocks may be evicted meanwhile.
func (s *Store) shareDictionaries(env *runenv.Env, working *memory.Reservation) error {
	var texts []int
	for c, t := range s.types {
		if t.Storage() == types.StoreBytes {
			texts = append(texts, c)
		}
	}
	dictionaries := make([]*dictionary, len(s.types))
	err := env.Each(len(texts), func(i int) error {
		d, err := s.survey(env, texts[i], min(maxDictionaryBytes, env.WorkingSet))
		if d != nil {
			if working.TryGrow(d.table.Size()) && s.reserveShared(d.values.Size()) {
				dictionaries[texts[i]] = d
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return env.Parallel(len(s.blocks), func() (func(int) error, error) {
		finders := make([]*hashtable.Finder, len(dictionaries))
		for c, d := range dictionaries {
			if d != nil {
				finders[c] = d.table.NewFinder()
			}
		}
		return func(i int) error {
			s.recode(s.blocks[i], dictionaries, finders)
			return nil
		}, nil
	})
}

// survey returns the dictionary of a column, or nil if it would be empty or too large.
func (s *Store) survey(env *runenv.Env, column int, maxBytes int64) (*dictionary, error) {
	table, maxEntries := hashtable.New(s.types[column:column+1]), int(min(maxDictionaryEntries, (s.rows+1)/2))
	var codes []int32
	for _, b := range s.blocks {
		if vectors := b.contents.Load().vectors; vectors != nil {
			codes = slices.Grow(codes[:0], b.rows)[:b.rows]
			table.Insert(vectors[column:column+1], codes)
		}
		if err := env.Err(); err != nil || table.Len() > maxEntries || table.Size() > maxBytes {
			return nil, err
		}
	}
	if table.Len() == 0 {
		return nil, nil
	}
	return &dictionary{table, table.Dictionary()}, nil
}

func (s *Store) reserveShared(bytes int64) bool {
	s.evict(s.pool.budget.Used() + bytes - memory.CacheLimit(s.limit))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.resident) == 0 || !s.pool.budget.TryCache(bytes, s.limit) {
		return false
	}
	s.shared += bytes
	return true
}

// recode leaves a block as it is if it has been evicted, or would grow by more than is free.
func (s *Store) recode(b *block, dictionaries []*dictionary, finders []*hashtable.Finder) {
	old := b.contents.Load()
	if old.vectors == nil {
		return
	}
	var fresh *vector.Arena
	c := &contents{vectors: make([]*vector.Vector, len(old.vectors))}
	for i, v := range old.vectors {
		if d := dictionaries[i]; d == nil {
			v = fresh.Flatten(v)
		} else {
			v = fresh.NewCodes(d.values, b.rows)
			finders[i].Find(old.vectors[i:i+1], v.Codes())
			v.AddNulls(fresh.AnyNull(old.vectors[i : i+1]))
		}
		c.vectors[i], c.reserved = v.Freeze(), c.reserved+v.Size()
	}

	s.mutex.Lock()
	defer s.mutex.Unlock()
	growth := c.reserved - old.reserved
	if b.contents.Load() != old || growth > 0 && !s.pool.budget.TryCache(growth, s.limit) {
		return
	}
	s.pool.budget.Uncache(max(-growth, 0))
	b.contents.Store(c)
	for i, v := range c.vectors {
		s.sizes[i] += v.Size() - old.vectors[i].Size()
	}
}
